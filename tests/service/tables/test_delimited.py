import csv
import gzip
import io
import random
import struct

import numpy as np
import pytest

from analogizer.errors import AmbiguousTable, InvalidTable, Unreadable
from analogizer.table import Options, Schema
from analogizer_service.tables import chunks, read_cells
from tests.service.tables.reading import contents, read

HEADER = "length,weight,town,kind"
ROWS = ["1.5,1200,Zürich,a", "2.25,,Bern,b", "-3,950,,a", "4.5,3100,Bern,b", "0.5,20,Zürich,a"]
CLEAN = "\n".join([HEADER, *ROWS, ""])
EXPECTED = [
    [1.5, 1200, "Zürich"],
    [2.25, None, "Bern"],
    [-3, 950, None],
    [4.5, 3100, "Bern"],
    [0.5, 20, "Zürich"],
]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def quoted(text, decimal="."):
    cells = (line.split(",") for line in text.splitlines())
    return "\n".join(",".join(f'"{c.replace(".", decimal)}"' for c in row) for row in cells)


SAVED_AS = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": EUROPEAN,
    "decimal commas and points between thousands": EUROPEAN.replace("1200", "1.200"),
    "commas between thousands": CLEAN.replace("1200", '"1,200"'),
    "currency": CLEAN.replace("1200", "$1200").replace("950", "$950"),
    "quotes": quoted(CLEAN),
    "quoted decimal commas": quoted(CLEAN, ","),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "title": "Survey of towns\n\n" + CLEAN,
    "title with a comma": "Survey, 2024\n" + CLEAN,
    "padded title": "Survey,,,\n,,,\n" + CLEAN,
    "comments": "# exported today, by hand\n# second line\n" + CLEAN,
    "Excel's hint": "sep=;\n" + EUROPEAN,
    "empty rows": "\n" + CLEAN.replace("b\n", "b\n\n,,,\n"),
    "padding": CLEAN.replace(",", " ,  "),
    "padded quotes": quoted(CLEAN).replace('","', '" , "'),
    "NA": CLEAN.replace(",,", ",NA,"),
    "question marks": CLEAN.replace(",,", ", ?,"),
    "spreadsheet error": CLEAN.replace("2.25,,", "2.25,#DIV/0!,"),
    "delimiter at each line's end": CLEAN.replace("\n", ",\n"),
    "delimiter at each row's end": HEADER + "\n" + "".join(row + ",\n" for row in ROWS),
    "totals": CLEAN + "Total,5270,,\n",
    "footnote": CLEAN + "\nSource: a survey\n",
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.fixture(params=["whole", "in pieces"])
def pieces(request, monkeypatch):
    if request.param == "in pieces":
        monkeypatch.setattr(chunks, "CHUNK_BYTES", 16)


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_resaved_file_gives_the_same_table(form, pieces):
    table = contents(read(SAVED_AS[form], label="kind"))
    assert table["rows"] == EXPECTED
    assert table == contents(read(CLEAN, label="kind"))


def test_without_a_header_the_last_column_is_the_label_and_a_warning_says_so():
    table = read("\n".join(ROWS))
    assert contents(table)["rows"] == EXPECTED
    assert table.labels.values() == list("ababa")
    assert "'x4', was taken as the label" in table.warnings[-1]


@pytest.mark.parametrize("text", ["1.5  2 a\n 3   4 b\n", "1.5,2,a,\n3,4,b,\n", "1,5;2;a\n3;4;b\n"])
def test_the_delimiter_is_found_without_a_header(text):
    assert contents(read(text))["rows"] == [[1.5, 2], [3, 4]]


def test_numbers_can_be_names():
    rows = "".join(f"{n}.5,{n},{n},{'ab'[n % 2]}\n" for n in range(12))
    assert read("0,1,2,kind\n" + rows).n_rows == 12
    assert read("2019,2020,2021,kind\n" + rows, label="kind").n_rows == 12
    assert read("2019,2020,2021,a\n" + rows).n_rows == 13


def test_what_is_passed_over_is_reported():
    warnings = read("Survey of towns\n" + CLEAN + ",,,\nTotal,5270,,\n", label="kind").warnings
    assert ["title" in warnings[0], "totals" in warnings[1]] == [True, True]
    assert "all empty" in read(CLEAN + ",,,\n", label="kind").warnings[0]


@pytest.mark.parametrize(
    ("row", "column", "remedy"),
    [("7,8", "town", "ragged=pad"), ("7,8,Bern,a,9", "kind", "ragged=skip")],
)
def test_a_ragged_row_is_refused_with_its_place_and_the_remedy(row, column, remedy, pieces):
    text = "\n".join([HEADER, *ROWS[:3], "", row, *ROWS[3:]])
    with pytest.raises(AmbiguousTable, match=rf"Row 3 \(line 6\).*{remedy}") as caught:
        read(text, label="kind")
    assert caught.value.errors[0]["loc"] == ["rows", 3, column]
    skipped = read(text, label="kind", ragged="skip")
    assert contents(skipped)["rows"] == EXPECTED
    assert "line 6" in skipped.warnings[0]


def test_short_rows_are_padded_on_request():
    table = read(CLEAN + "7,8\n", label="kind", ragged="pad")
    assert table.rows([5]) == [[7, 8, None]]
    assert table.labels.values()[5] is None


def test_a_quote_that_is_never_closed_swallows_no_rows():
    with pytest.raises(InvalidTable, match="line 3 is never closed"):
        read(CLEAN.replace("Bern,b", 'Bern,"b', 1))


def test_a_comma_that_could_be_either_mark_is_refused_until_it_is_named():
    text = "a;label\n1,234;x\n2,500;y\n"
    with pytest.raises(AmbiguousTable, match=r"Row 0 \(line 2\), column 'a'.*decimal="):
        read(text)
    assert read(text, decimal=",").numbers.ravel().tolist() == [1.234, 2.5]
    assert read(text, decimal=".").numbers.ravel().tolist() == [1234, 2500]


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ("3 -7 3", [-7, 3]),
        ("01 1 1", ["01", "1"]),
        ("hid hId hid", ["hId", "hid"]),
        ("1.0 1 1.10", ["1", "1.0", "1.10"]),
        ("+1 -1 1", ["+1", "-1", "1"]),
        ("100 1e2 -0", ["-0", "100", "1e2"]),
        ("TRUE true None", ["None", "TRUE", "true"]),
        ("9007199254740993 9007199254740992 1", [1, 9007199254740992, 9007199254740993]),
    ],
)
def test_labels_are_never_retyped_or_merged(labels, classes, pieces):
    text = "x,label\n" + "".join(f"0.5,{label}\n" for label in labels.split())
    assert read(text).labels.levels == classes


def test_the_texts_that_mean_missing_can_be_chosen():
    text = "x,region\n1,NA\n-999,EU\n3,EU\n"
    assert read(text, label="region").labels.values() == [None, "EU", "EU"]
    table = read(text, label="region", missing="-999")
    assert (table.labels.levels, table.rows([1])) == (["EU", "NA"], [[None]])
    for later in (read_cells(b"x\n-999\n"), [[-999]], [{"x": "-999"}], np.array([[-999.0]])):
        assert np.isnan(Schema.of(table).conform(later).numbers).all()


def test_every_number_is_read_as_python_reads_it(pieces):
    draw = random.Random(0)
    doubles = [struct.unpack("d", draw.randbytes(8))[0] for _ in range(100)]
    texts = [repr(x) for x in doubles if np.isfinite(x)] + ["5.", ".5", "+1E+3", "-0.0", "1e-400"]
    for form in ("{:.3f}", "{:.9f}", "{:.6e}", "{:.14e}", "{:.18e}", "{!r}"):
        texts += [form.format(draw.gauss() * 10 ** draw.randint(-25, 25)) for _ in range(100)]
    texts += ["9007199254740993", "123456789012345678901234567890"]
    for some in (texts, [*texts, "+.12345678901234567"]):
        cells = read_cells("\n".join(["x", *some]).encode())
        assert cells.numbers.ravel().tolist() == list(map(float, some))


@pytest.mark.parametrize("seed", range(30))
def test_whatever_the_csv_module_writes_comes_back(seed, pieces):
    draw = random.Random(seed)
    alphabet = ["a", "é", " ", ",", ";", "7", "\x1e", *draw.choice([[], ['"', "\n", "\r\n", "\r"]])]
    rows = [[f"x{''.join(draw.choices(alphabet, k=3))}x" for _ in "abc"] for _ in range(20)]
    text = io.StringIO()
    csv.writer(text, quoting=draw.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])).writerows(
        [["a", "b", "c"], *rows]
    )
    assert contents(read(text.getvalue(), ignore="a,b,c"))["rows"] == rows


def test_stray_text_far_down_is_found(pieces):
    lines = [f"{n}.5,{n % 2}" for n in range(300)]
    lines[250] = "oops,1"
    with pytest.raises(AmbiguousTable, match=r"Row 250 \(line 252\), column 'x': 'oops'"):
        read("\n".join(["x,label", *lines]))


@pytest.mark.parametrize(
    "later",
    [
        " TOWN ;Weight;extra;Length\nBern;1.200;?;1,5\n",
        "1.5,1200,Bern\n",
        "1.5,1200,Bern,a\n",
        "length;weight;town\n1,500;1200;Bern",
    ],
)
def test_a_later_file_is_read_with_the_columns_of_the_first(later):
    table = read(EUROPEAN, label="kind")
    cells = read_cells(later.encode(), names=[column.name for column in table.columns])
    assert Schema.of(table).conform(cells).rows([0]) == [[1.5, 1200, "Bern"]]


def test_an_exact_header_wins_and_a_doubled_one_is_refused():
    schema = Schema.of(read("a,label\n1,x\n"))
    assert schema.conform(read_cells(b"A, a,a\n1,2,3\n")).rows([0]) == [[3]]
    for text in (b"a,a\n1,2\n", b"A,A \n1,2\n"):
        with pytest.raises(AmbiguousTable):
            schema.conform(read_cells(text))


@pytest.mark.parametrize(
    "data", [b"", b" \n", b"\x89PNG\0\0", gzip.compress(b"a,b\n1,2\n", mtime=0)[:-3]]
)
def test_what_is_not_a_whole_text_is_unreadable(data):
    with pytest.raises(Unreadable):
        read_cells(data, options=Options())


@pytest.mark.parametrize("form", ["semicolons", "quotes", "CRLF", "BOM", "padding"])
def test_files_joined_end_to_end_lose_their_later_headers(form, pieces):
    once = SAVED_AS[form] if form == "BOM" else (SAVED_AS[form].rstrip("\n") + "\n").encode()
    table = read(once * 3, label="kind")
    assert contents(table)["rows"] == EXPECTED * 3
    assert table.warnings == ["Rows that repeat the header were passed over: 2, from line 7."]
