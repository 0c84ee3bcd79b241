import csv
import io
import json
from datetime import date, datetime

import numpy as np
import openpyxl
import polars as pl
import pytest
from sklearn.datasets import dump_svmlight_file

from analogizer.errors import AmbiguousTable, InvalidTable, Unreadable
from analogizer.table import Schema
from analogizer_service.tables import csv_reply, read_cells
from tests.service.tables.reading import contents, parquet, read, workbook

RECORDS = [
    {"x": 0.1 + 0.2, "n": 3, "town": "Bern", "day": "2024-03-01", "label": 7},
    {"x": -1.5, "n": None, "town": None, "day": "2024-03-02", "label": None},
    {"x": 1e-9, "n": 5, "town": "Zürich", "day": None, "label": 3},
]
FRAME = pl.DataFrame(RECORDS).with_columns(pl.col("day").str.to_date())


FORMS = {
    "csv": FRAME.write_csv(),
    "records": json.dumps(RECORDS, indent=1),
    "table": json.dumps({"rows": RECORDS}),
    "arrays": json.dumps({"columns": FRAME.columns, "rows": [[*r.values()] for r in RECORDS]}),
    "lines": "\r\n\n".join(map(json.dumps, RECORDS)),
    "utf-16 json": json.dumps(RECORDS, ensure_ascii=False).encode("utf-16"),
    "parquet": parquet(FRAME),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_format_is_told_by_its_content_and_gives_the_same_table(form):
    table = contents(read(FORMS[form], keep="day"))
    assert table["rows"] == [[*record.values()][:-1] for record in RECORDS]
    assert table["labels"] == [7, None, 3]
    assert [column["kind"] for column in table["columns"]] == ["number"] * 2 + ["category", "date"]


def test_the_format_option_beats_the_content_type_which_beats_the_content():
    data = b"[1]\n[2]\n"
    assert read_cells(data).typed
    assert not read_cells(data, content_type="text/csv; charset=utf-8").typed
    assert read_cells(data, "jsonl", "text/csv").typed
    assert read_cells(data, content_type="application/x-www-form-urlencoded").typed


@pytest.mark.parametrize("form", ["json", "parquet list", "parquet array", "csv"])
def test_a_list_cell_is_that_many_features(form):
    lists = [[0.5, 1.0, 2.0], None, [3.0, 4.0, -5.0]]
    frame = pl.DataFrame({"e": lists, "label": ["a", "b", "a"]})
    data = {
        "json": frame.write_json(),
        "parquet list": parquet(frame),
        "parquet array": parquet(frame.cast({"e": pl.Array(pl.Float32, 3)})),
        "csv": 'e,label\n"[0.5, 1, 2]",a\n,b\n"[3, 4, -5]",a\n',
    }[form]
    table = read(data)
    assert table.columns[0].summary() == {"name": "e", "kind": "number", "missing": 1, "width": 3}
    assert table.rows([0, 1, 2]) == [[cell] for cell in lists]


def test_a_broken_json_line_is_named():
    with pytest.raises(Unreadable, match="line 3"):
        read('{"x": 1}\n{"x": 2}\n{"x": NaN}\n')


@pytest.mark.parametrize("zero_based", [False, True])
def test_libsvm_text_reads_as_scikit_learn_wrote_it(zero_based):
    random = np.random.default_rng(0)
    X = random.normal(size=(40, 9)).round(6) * (random.random((40, 9)) < 0.4)
    y = random.choice([-1, 2], 40)
    file = io.BytesIO()
    dump_svmlight_file(X, y, file, zero_based=zero_based, comment="hi", query_id=np.arange(40))
    table = read(file.getvalue())
    np.testing.assert_allclose(table.numbers, X, rtol=1e-15)
    assert table.labels.values() == y.tolist()


def test_a_libsvm_file_may_omit_the_last_features_or_have_more():
    schema = Schema.of(read("+1 1:1 4:2\n-1 2:3\n"))
    assert schema.conform(read_cells(b"1 2:5\n")).rows([0]) == [[0, 5, 0, 0]]
    assert schema.conform(read("1 2:5\n"), labelled=True).rows([0]) == [[0, 5, 0, 0]]
    wider = schema.conform(read_cells(b"3:1 6:9\n"))
    assert wider.rows([0]) == [[0, 0, 1, 0]]
    assert "'x6'" in wider.warnings[0]


@pytest.mark.parametrize("line", ["1 2:x", "1 2:1 2:3", "a 1:1", "1 1:inf", "1 -1:2", "1 7"])
def test_a_wrong_libsvm_line_is_named(line):
    with pytest.raises(InvalidTable, match=r"Row 1 \(line 3\)"):
        read(f"1 1:1\n\n{line}\n")


SHEET = [
    ["x", "code", "day", "label"],
    [1 / 3, "007", date(2024, 3, 1), 1],
    ["2.5", "012", datetime(2024, 3, 2, 12), 2.0],
]


@pytest.mark.parametrize("above", [[], [[], ["A report"], []]])
@pytest.mark.parametrize("indent", [0, 2])
def test_a_sheet_is_read_wherever_the_table_lies(above, indent):
    rows = [[None] * indent + row for row in above + SHEET]
    table = read(workbook(data=rows, empty=[]), keep="day")
    assert table.rows([0, 1]) == [
        [pytest.approx(1 / 3, rel=1e-15), "007", "2024-03-01"],
        [2.5, "012", "2024-03-02T12:00:00"],
    ]
    assert table.labels.levels == [1, 2]


def test_a_fault_in_a_sheet_is_given_by_its_row_number():
    rows = [[], [], ["x", "label"], *[[n, "a"] for n in range(10)], ["oops", "a"]]
    with pytest.raises(AmbiguousTable, match=r"Row 10 \(line 14\)"):
        read(workbook(data=rows))


def test_text_with_decimal_commas_is_read_beside_real_numbers():
    rows = [["a", "b", "c", "label"], ["1,5", "3.750", 1.234, "x"], ["2,25", "950", 2.5, "y"]]
    assert read(workbook(data=rows)).rows([0]) == [[1.5, 3750, 1.234]]


def test_a_merged_cell_counts_in_each_of_its_rows():
    book = openpyxl.Workbook()
    for row in [[], [None, "label", "x"], [None, "a", 1], [None, None, 2], [None, None, 3]]:
        book.active.append(row)
    book.active.merge_cells("B3:B4")
    book.save(file := io.BytesIO())
    assert read(file.getvalue()).labels.values() == ["a", "a", None]


def test_several_sheets_with_data_need_a_choice():
    data = workbook(first=SHEET, second=SHEET[:2])
    with pytest.raises(AmbiguousTable, match=r"'first', 'second'.*sheet="):
        read(data)
    assert read(data, sheet="second").n_rows == 1


@pytest.mark.parametrize("data", [workbook(data=SHEET), FORMS["parquet"]], ids=["xlsx", "parquet"])
def test_a_file_that_is_cut_short_is_unreadable(data):
    with pytest.raises(Unreadable, match="cut short"):
        read(data[:-40])


def test_a_csv_reply_keeps_numbers_exact_and_text_inert():
    texts = ["=1+1", " @cmd", "-2+3", "\tx", "a;=1", 'say "hi",\nbye', "-1", -1, True, None]
    values = np.random.default_rng(0).normal(size=(len(texts), 2))
    reply = csv_reply(["+id", "a", "b"], [texts, values])
    header, *rows = csv.reader(io.StringIO(reply.decode(), newline=""))
    assert header == ["'+id", "a", "b"]
    inert = ["'=1+1", "' @cmd", "'-2+3", "'\tx", "a;=1", 'say "hi",\nbye', "-1", "-1", "true", ""]
    assert [row[0] for row in rows] == inert
    assert b'"a;=1"' in reply
    assert [list(map(float, row[1:])) for row in rows] == values.tolist()
