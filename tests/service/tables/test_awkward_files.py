"""Files in which a row could be lost or a number misread."""

import pytest

from analogizer.errors import AmbiguousTable
from analogizer.limits import DEFAULT_LIMITS
from analogizer.table import Schema
from analogizer.table.relabelling import relabel
from analogizer_service.tables import read_cells
from tests.harness import unique
from tests.service.tables.reading import contents, read, workbook

BODY = "".join(f"{n}.5,{n * 10},{'ab'[n % 2]}\n" for n in range(12))


def later(table, data):
    data = data.encode() if isinstance(data, str) else data
    rows = Schema.of(table).conform(read_cells(data, names=[c.name for c in table.columns]))
    return rows.rows(range(rows.n_rows))


def names(table):
    return [column.name for column in table.columns]


@pytest.mark.parametrize(
    "units", ["mm,g,", "(mm),[g],-", "[mm],,", "m/s²,%,(class)", "---,-,----", "-,-,"]
)
def test_a_row_of_units_is_passed_over_with_a_warning(units):
    table = read(f"length,mass,kind\n{units}\n{BODY}", label="kind")
    assert contents(table) == contents(read("length,mass,kind\n" + BODY, label="kind"))
    assert "Line 2" in table.warnings[0]


@pytest.mark.parametrize(
    ("row", "options"), [("oops,oops,a", {}), ("oops,,", {}), ("mm,g,", {"skip": 0})]
)
def test_other_text_under_the_header_is_refused(row, options):
    with pytest.raises(AmbiguousTable, match="Row 0"):
        read(f"length,mass,kind\n{row}\n{BODY}", label="kind", **options)


@pytest.mark.parametrize("options", [{}, {"header": False}])
def test_a_first_row_with_gaps_is_not_a_title(options):
    table = read("red,,,yes\n" + "red,big,round,no\n" * 5, **options)
    assert (table.n_rows, table.rows([0])) == (6, [["red", None, None]])


def test_a_last_row_with_a_label_is_not_a_total():
    assert read("c,x,label\na,1,a\nb,1,b\nc,1,a\nTotal,9,b\n").n_rows == 4


def test_a_header_is_known_by_its_label_although_a_name_is_also_a_category():
    assert names(read("smoker,sex,label\nsmoker,m,a\nnon,f,b\n")) == ["smoker", "sex"]


def test_evenly_spaced_numbers_beside_a_name_are_a_header():
    rows = "".join(f"{n}.5,{n},7,{'ab'[n % 2]}\n" for n in range(12))
    assert names(read("400,410,420,kind\n" + rows)) == ["400", "410", "420", "kind"]
    assert read("400,410,425,c\n" + rows).n_rows == 13


def test_stray_quotes_in_tsv_swallow_no_rows():
    table = read('d\tx\tlabel\n"a\t1\ta\nb\t2\tb\nc"\t3\ta\n"two\nlines"\t4\tb\n')
    assert contents(table)["rows"] == [['"a', 1], ["b", 2], ['c"', 3], ["two\nlines", 4]]


def test_a_point_among_whole_numbers_between_semicolons_is_refused_until_it_is_named():
    text = "price;label\n950;a\n1.200;b\n"
    with pytest.raises(AmbiguousTable, match=r"Row 1 \(line 3\), column 'price'.*decimal="):
        read(text)
    assert read(text, decimal=",").numbers.ravel().tolist() == [950, 1200]
    assert read(text + "0.5;a\n").numbers.ravel().tolist() == [950, 1.2, 0.5]


def test_a_number_in_a_sheet_is_not_read_with_the_decimal_comma_of_the_first_file():
    table = read("x;label\n1,5;a\n2,5;b\n")
    assert later(table, workbook(Sheet=[["x"], [1.125]])) == [[1.125]]


def test_a_later_file_of_one_column_keeps_its_decimal_commas():
    assert later(read("x;label\n1,5;a\n2,5;b\n"), "x\n1,5\n2,25\n") == [[1.5], [2.25]]


def test_a_later_file_of_categories_has_no_header_if_the_first_had_none():
    table = read("p,r,a\np,s,b\nq,r,a\n")
    assert later(table, "p,r,a\nq,s,b\nq,s,b\n") == [["p", "r"], ["q", "s"], ["q", "s"]]


def test_an_option_can_name_a_column_that_has_a_comma():
    table = read('"Price, USD",x,y,label\n1,2,3,a\n', ignore="y,Price, USD")
    assert [column.kind for column in table.columns] == ["ignored", "number", "ignored"]


def test_the_two_unicode_forms_of_a_category_are_one():
    table = read("town,label\nZ\u00fcrich,a\nZu\u0308rich,b\n")
    assert table.categories["town"].levels == ["Z\u00fcrich"]
    assert Schema.of(table).conform([["Zu\u0308rich"]]).rows([0]) == [["Z\u00fcrich"]]


def test_json_arrays_can_begin_with_a_header():
    table = read('[["x", "kind"], [1, "a"], [2, "b"]]', header=True, label="kind")
    assert contents(table) == contents(read("x,kind\n1,a\n2,b\n", label="kind"))


def test_the_last_of_many_decimal_columns_can_become_the_label():
    header = ",".join(f"f{n}" for n in range(20)) + ",y\n"
    rows = "".join(f"{n % 2}.0," * 20 + f"{n % 40}.0\n" for n in range(200))
    labels = relabel(read(header + rows), "y", DEFAULT_LIMITS).labels
    assert labels.values() == [f"{n % 40}.0" for n in range(200)]


def test_one_json_line_and_json_with_a_bom_serve_wherever_rows_do(api):
    name, line = unique(), '{"length": 1.5, "mass": 10, "kind": "b"}\n'
    dataset, model = f"/api/v1/datasets/{name}", f"/api/v1/models/{name}"
    api.put(dataset + "?label=kind", content="length,mass,kind\n" + BODY)
    assert api.post(dataset + "/rows", content=line).json()["n_rows"] == 13
    api.post(model + "/fit", json={"dataset": name})
    assert len(api.post(model + "/predict", content=line).json()["labels"]) == 1
    assert api.post(model + "/evaluate", content=line).json()["n_rows"] == 1
    marked = '{"rows": [[1.5, 10]], "include": ["machines"]}'.encode("utf-8-sig")
    assert "machine_values" in api.post(model + "/predict", content=marked).json()


@pytest.mark.parametrize(
    ("header", "first", "kind"),
    [
        ("order_date", 20240101, "ignored"),
        ("OrderDate", 45300, "ignored"),
        ("timestamp", 1_700_000_000, "ignored"),
        ("days_since_date", 3, "number"),
        ("candidates", 45300, "number"),
    ],
)
def test_a_plain_number_is_a_date_if_its_header_and_size_both_say_so(header, first, kind):
    text = f"{header},x,kind\n" + "".join(f"{first + n},{n}.5,{'ab'[n % 2]}\n" for n in range(12))
    table = read(text, label="kind")
    assert table.columns[0].kind == kind
    assert (f"keep={header}" in "".join(table.warnings)) == (kind == "ignored")
    assert read(text, label="kind", keep=[header]).numbers[0].tolist() == [first, 0.5]


@pytest.mark.parametrize("options", [{}, {"label": "kind"}])
def test_a_header_repeated_among_text_is_not_a_row(options):
    header, rows = "colour,kind\n", "red,a\nblue,b\n" * 3
    table = read((header + rows) * 2, **options)
    assert contents(table) == contents(read(header + rows * 2, **options))
    assert "repeat the header" in table.warnings[0]


def test_a_row_may_equal_the_header_where_names_are_also_values():
    table = read("milk,eggs,label\nmilk,no,a\nno,eggs,b\n")
    rows = [["milk", "no"], ["milk", "eggs"]]
    assert later(table, "milk,eggs\nmilk,no\nmilk,eggs\n") == rows
    assert later(table, "milk,eggs\nmilk,eggs\n") == rows[1:]


def test_points_with_two_readings_between_semicolons_earn_a_warning_until_one_is_named():
    text = "price;label\n1.234;a\n2.500;b\n"
    table = read(text, label="label")
    assert table.numbers.ravel().tolist() == [1.234, 2.5]
    assert "'price'. Use decimal=," in table.warnings[0]
    assert read(text, label="label", decimal=".").warnings == []
    assert read(text + "0.5;a\n", label="label").warnings == []


def test_a_column_that_mixes_currencies_earns_a_warning():
    (warning,) = read("cost,fee,kind\n$1,$1,a\n2 €,$2,b\n", label="kind").warnings
    assert "currency signs were read as if they had one: 'cost'." in warning


@pytest.mark.parametrize("mark", ";|")
def test_a_mark_in_every_cell_of_a_column_is_not_the_delimiter(mark):
    table = read("x,tags,label\n" + f"1.5,p{mark}q,a\n2.5,q{mark}r,b\n" * 15)
    assert (table.n_rows, table.rows([0])) == (30, [[1.5, f"p{mark}q"]])
