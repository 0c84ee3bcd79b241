import numpy as np
import pytest

from analogizer.errors import (
    AmbiguousTable,
    InvalidInput,
    InvalidModelFile,
    InvalidTable,
    OverLimit,
)
from analogizer.limits import Limits
from analogizer.table import Options, Table, from_json
from analogizer.table.numbers import parse_number

N = 30


def one_column(values, name="c", **options):
    rows = [[value] for value in values]
    labels = [n % 2 for n in range(len(rows))]
    return from_json({"columns": [name], "rows": rows, "labels": labels}, Options(**options))


def test_arrays_records_and_bare_records_give_the_same_table():
    records = [{"x": 1, "y": 2.5, "kind": "a"}, {"y": 4, "x": 3, "kind": "b"}]
    tables = [
        from_json({"columns": ["x", "y"], "rows": [[1, 2.5], [3, 4]], "labels": ["a", "b"]}),
        from_json({"rows": records, "label": "kind"}),
        from_json(records, Options(label="kind")),
    ]
    for table in tables:
        assert [column.name for column in table.columns] == ["x", "y"]
        assert (table.rows([0, 1]), table.labels.values()) == ([[1, 2.5], [3, 4]], ["a", "b"])


def test_a_label_is_guessed_only_from_its_name():
    guessed = from_json([{"x": 1, "Target": "a"}])
    assert guessed.label == "Target"
    assert "'Target' was taken as the label" in guessed.warnings[0]
    assert from_json([{"x": 1, "kind": "a"}]).labels is None
    assert from_json([[1, 2]]).labels is None


@pytest.mark.parametrize("labels", [[7, 3], [True, False], ["1", "01"], [2.5, 1], ["a ", "NA"]])
def test_labels_keep_their_type_and_classes_are_sorted(labels):
    table = from_json({"rows": [[0], [1]], "labels": labels})
    assert repr(table.labels.values()) == repr(labels)
    assert table.labels.levels == sorted(labels)


@pytest.mark.parametrize(
    ("table", "loc"),
    [
        ({"rows": [[0], [1]], "labels": [1, "1"]}, ["labels", 1]),
        ({"rows": [[0], [1]], "labels": [1, True]}, ["labels", 1]),
        ({"rows": [[0], [1]], "labels": [1, [2]]}, ["labels", 1]),
        ({"rows": [[0], [1]], "labels": [1]}, ["labels"]),
        ({"rows": [[0], [1, 2]]}, ["rows", 1]),
        ({"rows": [[0], {"x": 1}]}, ["rows", 1]),
        ({"rows": [1, 2]}, ["rows", 0]),
        ({"rows": []}, ["rows"]),
        ({"rows": [[0], [float("nan")]]}, ["rows", 1, "x1"]),
        ({"rows": [[0], [10**400]]}, ["rows", 1, "x1"]),
        ({"rows": [[0.5], [True]]}, ["rows", 1, "x1"]),
        ({"rows": [[[1, 2]], [[1, 2, 3]]]}, ["rows", 1, "x1"]),
        ({"rows": [[0], [1]], "weights": [1, -1]}, ["weights", 1]),
        ({"rows": [[0], [1]], "weights": [1, None]}, ["weights", 1]),
        ({"rows": [[0], [1]], "ids": [1, "1"]}, ["ids", 1]),
        ({"rows": [[0], [1]], "ids": [1, None]}, ["ids", 1]),
        ({"rows": [[0], [1]], "lables": [1, 2]}, ["lables"]),
        ({"rows": [{"x": 1, "y": 2}], "label": "z"}, ["label"]),
        ({"rows": [{"x": 1, "y": 2}], "label": "x", "id": "x"}, ["id"]),
        ({"rows": [{"x": 1}], "keep": ["y"]}, ["keep"]),
    ],
)
def test_a_fault_is_pointed_at(table, loc):
    with pytest.raises(InvalidInput) as caught:
        from_json(table)
    assert caught.value.errors[0]["loc"] == loc


@pytest.mark.parametrize(
    ("name", "values", "kind_if_kept"),
    [
        ("PassengerId", range(N), "number"),
        ("", range(N), "number"),
        ("Unnamed: 0", range(N), "number"),
        ("ref", [f"R-{n}" for n in range(N)], "category"),
        ("note", [f"it broke again on day {n}" for n in range(5)], "category"),
        ("seen", [f"2024-03-{n + 1:02}" for n in range(N)], "date"),
    ],
)
def test_ids_free_text_and_dates_are_left_out_until_kept(name, values, kind_if_kept):
    table = one_column(values, name)
    (column,) = table.columns
    assert column.kind == "ignored"
    assert f"keep={column.name}" in table.warnings[0]
    assert table.features().columns == []
    assert table.rows(range(table.n_rows)) == [[value] for value in values]
    assert one_column(values, name, keep=column.name).columns[0].kind == kind_if_kept


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("year", range(N), "number"),
        ("humid", range(N), "number"),
        ("store_id", [1, 2] * N, "number"),
        ("constant", [0] * N, "number"),
        ("quoted", ["1.5", "2", "NA"], "number"),
        ("length", [f"{n}.5 mm" for n in range(N)], "number"),
        ("flag", [True, False, None], "category"),
        ("postcode", ["01234", "98765"] * 3, "category"),
        ("doors", ["2", "3", "4", "5more"] * 5, "category"),
        ("version", ["1.2.10", "1.3.11"] * 3, "category"),
        ("nested", [{"a": 1}, {"a": 2}], "ignored"),
        ("empty", [None, None], "ignored"),
    ],
)
def test_a_columns_kind(name, values, kind):
    assert one_column(values, name).columns[0].kind == kind


def test_stray_text_among_numbers_is_refused_with_options_that_each_settle_it():
    values = [1.5, 2.5, "tbd", 3.5]
    with pytest.raises(AmbiguousTable, match=r"numeric=c.*categorical=c.*ignore=c") as caught:
        one_column(values)
    assert caught.value.errors[0]["loc"] == ["rows", 2, "c"]
    assert one_column(values, numeric="c").rows([1, 2]) == [[2.5], [None]]
    assert one_column(values, categorical="c").columns[0].kind == "category"
    assert one_column(values, ignore="c").columns[0].kind == "ignored"


@pytest.mark.parametrize(
    ("text", "mark", "number"),
    [
        ("1,234.5", ".", 1234.5),
        ("1.234,5", ",", 1234.5),
        ("1 234,5", ",", 1234.5),
        ("1'234", ".", 1234),
        ("-$1,200", ".", -1200),
        ("12,50 €", ",", 12.5),
        ("(3)", ".", -3),
        ("−3", ".", -3),
        ("12.3%", ".", 0.123),
        ("1,5", ".", None),
        ("0,123", ".", None),
        ("1_000", ".", None),
        ("0x10", ".", None),
    ],
)
def test_numbers_as_people_write_them(text, mark, number):
    assert parse_number(text, mark) == number


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-25",
        "2024/3/25",
        "25/03/2024",
        "3/25/24",
        "25.03.2024",
        "25-Mar-24",
        "March 25, 2024",
        "2024-03-25T02:00:00+02:00",
        "3/25/2024 12:00 AM",
    ],
)
def test_a_kept_date_is_days_since_1970(text):
    table = one_column([text], keep="c")
    assert table.numbers[0, 0] == np.datetime64("2024-03-25").astype(int)
    assert table.rows([0]) == [["2024-03-25"]]


def test_dates_that_could_be_read_two_ways_need_an_order_only_if_kept():
    values = ["01/02/2024", "03/04/2024"]
    assert one_column(values).columns[0].kind == "ignored"
    with pytest.raises(AmbiguousTable, match=r"Row 0, column 'c'.*dates=dmy"):
        one_column(values, keep="c")
    assert one_column(values, keep="c", dates="dmy").rows([0]) == [["2024-02-01"]]
    assert one_column(values, keep="c", dates="mdy").rows([0]) == [["2024-01-02"]]
    with pytest.raises(InvalidTable, match="Row 1"):
        one_column(["13/01/2024", "01/13/2024"], keep="c")


def test_limits_on_columns_cells_and_classes():
    table = {"rows": [[1, [1, 2, 3]]] * 3, "labels": [1, 2, 3]}
    from_json(table, limits=Limits(max_columns=4, max_cells=12, max_classes=3))
    for limits in (Limits(max_columns=3), Limits(max_cells=11), Limits(max_classes=2)):
        with pytest.raises(OverLimit):
            from_json(table, limits=limits)
    with pytest.raises(InvalidTable, match="measurements"):
        from_json(table | {"labels": [0.37, 1.52, 2.1]}, limits=Limits(max_classes=2))


RICH = {
    "rows": [[1.5, "é", [1, 2], "2024-01-01"], [None, None, None, None], [3, "b", [3, 4], None]],
    "labels": [True, None, False],
    "ids": ["a", 2, "c"],
    "weights": [1, 0, 2.5],
    "keep": ["x4"],
}


def test_state_restores_all_rows_or_only_some():
    table = from_json(RICH)
    assert Table.from_state(*table.state()).rows([0, 1, 2]) == RICH["rows"]
    some = Table.from_state(*table.state(), [2, 1])
    assert some.rows([0, 1]) == RICH["rows"][:0:-1]
    assert (some.labels.values(), some.ids, [*some.weights]) == ([False, None], ["c", 2], [2.5, 0])


@pytest.mark.parametrize("name", ["numbers", "codes", "levels", "level_starts", "weights"])
@pytest.mark.parametrize("harm", [lambda a: a[:-1], lambda a: a + np.inf, lambda a: a.ravel()[:1]])
def test_state_that_does_not_fit_is_refused(name, harm):
    meta, arrays = from_json(RICH).state()
    with pytest.raises(InvalidModelFile):
        Table.from_state(meta, arrays | {name: harm(arrays[name])})


def test_a_code_beyond_the_levels_is_refused():
    meta, arrays = from_json(RICH).state()
    with pytest.raises(InvalidModelFile):
        Table.from_state(meta, arrays | {"codes": arrays["codes"] + 1})
