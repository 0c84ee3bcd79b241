import random

import numpy as np
import pandas as pd
import polars as pl
import pytest

from analogizer.errors import InvalidTable, OverLimit
from analogizer.limits import Limits
from analogizer.table import Schema, column_cells, from_json, json_cells

NAMES = ["z", "a", "colour", "size", "e"]
ROWS = [[1.5, 2, "red", 3, [1, 2]], [None, 0, None, 4, [0.5, 4]]]
RECORDS = [dict(zip(NAMES, row, strict=True)) for row in ROWS]
TRAINED = from_json(
    {
        "rows": [row | {"key": n, "kind": "ab"[n]} for n, row in enumerate(RECORDS)],
        **{"label": "kind", "id": "key", "categorical": ["size"]},
    }
)
SCHEMA = Schema.of(TRAINED)
ARRAYS = {
    "a": np.array([2, 0], np.int32),
    "z": np.array([[1.5], [np.nan]], np.float32),
    "colour": np.array([b"red", None], object),
    "size": np.array([3.0, 4.0]),
    "e": np.array([[1, 2], [0.5, 4]]),
}
FORMS = {
    "arrays": ROWS,
    "objects in another order": [dict(reversed(row.items())) | {"other": {}} for row in RECORDS],
    "another case": [{f" {k.upper()}": v for k, v in row.items()} for row in RECORDS],
    "table": {"columns": NAMES[::-1], "rows": [row[::-1] for row in ROWS]},
    "text": [["1.5", "2", " red", "3.0", "[1, 2]"], ["NA", "0", "", "4", [0.5, 4]]],
    "lists laid flat": [[*row[:-1], *row[-1]] for row in ROWS],
    "named arrays": ARRAYS,
    "named lists": column_cells({name: [row[name] for row in RECORDS] for name in NAMES}),
    "pandas": pd.DataFrame(RECORDS),
    "polars": pl.DataFrame([RECORDS[1], RECORDS[0] | {"e": [1.0, 2.0]}]).reverse(),
    "Table": TRAINED,
    "Table of other kinds": from_json(RECORDS),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_rows_is_read_alike(form):
    table = SCHEMA.conform(FORMS[form])
    assert table.rows([0, 1]) == ROWS
    assert table.categories["size"].values() == ["3", "4"]


def test_an_exact_name_wins():
    assert SCHEMA.conform([RECORDS[0] | {"A": 9}]).rows([0]) == ROWS[:1]
    both = Schema.of(from_json([{"hid": 1, "HID": 2}]))
    with pytest.raises(InvalidTable, match="lacks the feature 'HID'"):
        both.conform([{"hid": 1}])


@pytest.mark.parametrize("n_good", [0, 3])
@pytest.mark.parametrize(
    ("column", "value"),
    [
        *[("a", value) for value in (True, False, "x", "inf", [1], {}, 10**400)],
        *[("a", float(value)) for value in ("nan", "inf", "-inf")],
        *[("e", value) for value in (1, [1], [1, True], [1, "2"], [1, float("nan")], [[1], [2]])],
        *[("colour", value) for value in ([], {}, float("nan"))],
    ],
)
def test_a_wrong_cell_is_refused_with_its_row_and_column(column, value, n_good):
    records = [RECORDS[0]] * n_good + [RECORDS[0] | {column: value}]
    for rows in (records, [list(record.values()) for record in records]):
        with pytest.raises(InvalidTable) as caught:
            SCHEMA.conform(rows)
        assert caught.value.errors[0]["loc"] == ["rows", n_good, column]


def test_an_absent_feature_is_named_but_null_is_missing():
    with pytest.raises(InvalidTable, match=r"Row 1 lacks the feature 'a'.*null") as caught:
        SCHEMA.conform([RECORDS[0], {k: v for k, v in RECORDS[0].items() if k != "a"}])
    assert caught.value.errors[0]["loc"] == ["rows", 1, "a"]


@pytest.mark.parametrize("rows", [[ROWS[0][:2]], [ROWS[0], ROWS[0][:-1]], [], ROWS[0], "x", None])
def test_rows_of_the_wrong_shape_are_refused(rows):
    with pytest.raises(InvalidTable):
        SCHEMA.conform(rows)


def test_ids_come_back_when_the_rows_have_them():
    assert SCHEMA.conform(RECORDS).ids is None
    assert SCHEMA.conform([RECORDS[0] | {"key": "k"}]).ids == ["k"]
    assert SCHEMA.conform([RECORDS[0], RECORDS[0] | {"Key": 7}]).ids == [None, 7]
    assert SCHEMA.conform({"rows": ROWS, "ids": [5, 5]}).ids == [5, 5]


def test_labels_are_read_when_asked_for():
    rows = [record | {"kind": "c"} for record in RECORDS]
    assert SCHEMA.conform(rows, labelled=True).labels.values() == ["c", "c"]
    with pytest.raises(InvalidTable, match=r"no labels.*'kind'"):
        SCHEMA.conform(RECORDS, labelled=True)


def test_a_matrix_is_not_copied_and_nan_in_it_is_missing():
    schema = Schema.of(from_json([[1, 2]]))
    matrix = np.array([[1, np.nan], [3, 4]])
    assert schema.conform(matrix).numbers is matrix
    with pytest.raises(InvalidTable, match="Row 1, column 'x1'"):
        schema.conform(np.array([[1, 2], [np.inf, 4]]))
    for wrong in (np.ones((1, 3)), np.ones(2), np.ones((0, 2)), np.ones((1, 2), bool)):
        with pytest.raises(InvalidTable):
            schema.conform(wrong)
    for rows in (matrix, matrix.tolist()):
        with pytest.raises(OverLimit):
            schema.conform(rows, Limits(max_cells=3))


def test_a_kept_date_is_read_in_the_order_of_the_training_rows():
    schema = Schema.of(from_json({"rows": [{"d": "25/03/2024"}], "keep": ["d"]}))
    assert schema.conform([["01/02/2024"], ["2024-02-01"]]).rows([0, 1]) == [["2024-02-01"]] * 2
    with pytest.raises(InvalidTable, match="not a date"):
        schema.conform([[20240201]])


def outcome(rows):
    try:
        table = SCHEMA.conform(rows)
    except InvalidTable as error:
        return error.errors
    return table.rows(range(table.n_rows)), table.ids


def test_the_quick_path_agrees_with_the_general_one():
    draw = random.Random(0)
    odd = [0, 1, -2.5, None, True, "", "NA", "3", " red", [0, 1], [None, 1], 1e308, 2**40]
    for _ in range(1500):
        rows = [dict(RECORDS[0], key=1) for _ in range(draw.choice([1, 3]))]
        for _ in range(draw.randrange(4)):
            draw.choice(rows)[draw.choice([*NAMES, "key"])] = draw.choice(odd)
        if draw.random() < 0.5:
            rows = [[row[name] for name in NAMES] for row in rows]
        assert outcome(rows) == outcome(json_cells(rows))


@pytest.mark.parametrize("rows", [ROWS, RECORDS, ROWS[:1], [row | {"key": 9} for row in RECORDS]])
@pytest.mark.parametrize("ids", [["a", "b"], [7, 7], [1.5, 2**40], [None, ""]])
def test_ids_beside_the_rows_come_back_as_the_general_reader_gives_them(rows, ids):
    table = {"rows": rows, "ids": ids[: len(rows)]}
    quick, general = SCHEMA.conform(table), SCHEMA.conform(json_cells(table))
    assert quick.ids == general.ids == table["ids"]
    assert quick.rows(range(len(rows))) == ROWS[: len(rows)]


@pytest.mark.parametrize("ids", [[1], [1, 2, 3], "ab", [1, {}]])
def test_ids_that_do_not_suit_the_rows_are_refused(ids):
    with pytest.raises(InvalidTable, match="id"):
        SCHEMA.conform({"rows": ROWS, "ids": ids})
