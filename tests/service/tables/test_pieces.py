import json

import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analogizer_service.tables import pieces

# Text that looks like the places where rows begin and end.
TEXT = st.sampled_from(["a", "],[", "},{", "[[", "[{", '"', "\\", "é"])
CELLS = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=5,
)
ROWS = st.lists(st.lists(CELLS, max_size=3) | st.dictionaries(TEXT, CELLS, max_size=3), min_size=8)
TABLES = (
    ROWS
    | st.fixed_dictionaries({"columns": CELLS, "rows": ROWS, "labels": ROWS})
    | st.fixed_dictionaries({"data": st.fixed_dictionaries({"rows": ROWS}), "C": CELLS})
)


@pytest.fixture(autouse=True, scope="module")
def small_pieces():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pieces, "PIECE_BYTES", 4)
        yield


def outcome(loads, text):
    try:
        return repr(loads(text))
    except orjson.JSONDecodeError as error:
        return error.pos, error.msg


@settings(max_examples=60, derandomize=True, deadline=None)
@given(TABLES, st.sampled_from([None, 1]), st.integers(0))
def test_pieces_give_the_value_or_the_error_of_the_whole(table, indent, place):
    text = json.dumps(table, indent=indent).encode()
    place %= len(text)
    for each in (text, text[:place], text[:place] + text[place + 1 :]):
        assert outcome(pieces.loads, each) == outcome(orjson.loads, each)


def test_rows_that_a_repeated_key_replaces_do_not_come_back():
    text = b'{"rows": [%b], "rows": [[2]]}' % b",".join([b"[1]"] * 50)
    assert pieces.loads(text) == {"rows": [[2]]}


@pytest.mark.parametrize("row", [[1.5, "a"], {"x": [1, 2]}, [[1], [2]], {"x": "},{"}])
@pytest.mark.parametrize("indent", [None, 1])
def test_no_call_is_given_more_than_a_small_part_of_a_table(monkeypatch, row, indent):
    table = {"data": {"columns": ["x", "y"], "rows": [row] * 200}, "C": 1}
    text, sizes, loads = json.dumps(table, indent=indent).encode(), [], orjson.loads
    monkeypatch.setattr(orjson, "loads", lambda part: sizes.append(len(part)) or loads(part))
    assert pieces.loads(text) == table
    assert max(sizes) < len(text) / 4
