"""Cells from values that have types of their own: JSON tables, arrays and data frames."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from decimal import Decimal
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from analogizer.errors import InvalidInput, InvalidTable
from analogizer.limits import DEFAULT_LIMITS, Limits
from analogizer.table.cells import Cells, check_size
from analogizer.table.columns import Coded, listed, shown
from analogizer.table.options import NO_OPTIONS, Options

_NULL = type(None)
_NUMERIC = frozenset((int, float, _NULL))
_JSON = _NUMERIC | {str, bool, list, dict}
_BESIDE = ("labels", "ids", "weights")
_FIELDS = ("rows", "columns", *_BESIDE)
_EXAMPLE = '{"rows": [[1, 2], [3, 4]]} or {"rows": [{"x": 1, "y": 2}]}'


def json_cells(
    payload: Any, options: Options | None = None, limits: Limits = DEFAULT_LIMITS
) -> Cells:
    """A JSON table, or its bare rows. Options may be among its fields; `options` win."""
    table = payload if isinstance(payload, dict) else {"rows": payload}
    if "rows" not in table:
        raise InvalidTable(
            f"The table has no 'rows'. Send {_EXAMPLE}. For JSON Lines, use format=jsonl.", ["rows"]
        )
    options = _merged_options(table, options or NO_OPTIONS)
    rows, header = table["rows"], _header(table.get("columns"))
    if not isinstance(rows, list | tuple):
        raise InvalidTable(f"'rows' must be a list, not {shown(rows)}. Send {_EXAMPLE}.", ["rows"])
    if options.header and header is None and rows and isinstance(rows[0], list):
        header, rows = _header(rows[0]), rows[1:]
    if not rows:
        raise InvalidTable("The table has no rows. Send at least one.", ["rows"])
    if isinstance(rows[0], dict):
        cells = _object_cells(rows, header, options, limits)
    else:
        cells = _array_cells(rows, header, options, limits)
    for name in _BESIDE:
        if table.get(name) is not None:
            cells.beside[name] = _beside(name, table[name], len(rows))
    return cells


def _merged_options(table: dict[str, Any], options: Options) -> Options:
    given = {key: value for key, value in table.items() if key not in _FIELDS}
    if not given:
        return options
    try:
        return Options.model_validate(given | options.given())
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        if name in Options.model_fields:
            raise InvalidInput(f"The table's {name!r} is wrong: {first['msg']}.", [name]) from None
        known = listed([*_FIELDS, *Options.model_fields], 30)
        raise InvalidInput(f"A table has no field {shown(name)}. Use {known}.", [name]) from None


def _header(columns: Any) -> list[str] | None:
    if columns is None:
        return None
    if not isinstance(columns, list) or not {str, int}.issuperset(map(type, columns)):
        raise InvalidTable("'columns', or a header row, must be a list of names.", ["columns"])
    return list(map(str, columns))


def _beside(name: str, values: Any, n_rows: int) -> Coded:
    if not isinstance(values, list | tuple | np.ndarray):
        raise InvalidTable(f"'{name}' must be a list, with one entry for each row.", [name])
    if len(values) != n_rows:
        raise InvalidTable(
            f"There are {len(values):,} {name} for {n_rows:,} rows. Send one for each row.", [name]
        )
    return _coded(values)


def _check_forms(rows: Sequence[Any], forms: tuple[type, ...]) -> None:
    if all(issubclass(form, forms) for form in set(map(type, rows))):
        return
    row = next(row for row, cells in enumerate(rows) if not isinstance(cells, forms))
    raise InvalidTable(
        f"Row {row} is {shown(rows[row])}. Rows must be all lists or all objects, even when there "
        f"is only one: {_EXAMPLE}.",
        ["rows", row],
    )


def _chained(rows: Sequence[Any]) -> Iterator[Any]:
    # Without the generator, no other thread would run until the last row.
    return chain.from_iterable(row for row in rows)


def _array_cells(
    rows: Sequence[Any], header: list[str] | None, options: Options, limits: Limits
) -> Cells:
    _check_forms(rows, (list, tuple, np.ndarray))
    width = len(rows[0] if header is None else header)
    if set(map(len, rows)) != {width}:
        row = next(row for row, cells in enumerate(rows) if len(cells) != width)
        other = "row 0" if header is None else "'columns'"
        raise InvalidTable(
            f"Row {row} has {len(rows[row])} cells, but {other} has {width}. "
            "Give every row the same number, with null for a missing value.",
            ["rows", row],
        )
    check_size(len(rows), width, limits)
    return _flat_cells(list(_chained(rows)), len(rows), header, options)


def _object_cells(
    rows: Sequence[Any], header: list[str] | None, options: Options, limits: Limits
) -> Cells:
    _check_forms(rows, (dict,))
    keys = header or list(dict.fromkeys(_chained(rows)))
    check_size(len(rows), len(keys), limits)
    flat: list[Any] = []
    absent: dict[str, int] = {}
    complete = set(keys)
    for position, row in enumerate(rows):
        flat += map(row.get, keys)
        if header or len(row) < len(keys):
            lacking = complete.difference(row)
            absent.update(dict.fromkeys(map(str, lacking), position))
            complete -= lacking
    cells = _flat_cells(flat, len(rows), list(map(str, keys)), options)
    cells.absent = absent
    return cells


def _flat_cells(flat: list[Any], n_rows: int, header: list[str] | None, options: Options) -> Cells:
    width = len(flat) // n_rows
    # A wide table of numbers is converted at once, so that its columns cost nothing each.
    types: set[type] = set(map(type, flat)) if width > max(n_rows, 64) else {str}
    if (numbers := _as_numbers(flat, types)) is not None:
        grid = numbers.reshape(n_rows, width)
        integers = np.full(width, float not in types) & ~(np.abs(grid) >= 2**53).any(axis=0)
        unread = np.zeros(width, bool)
        return Cells(grid, unread, integers, lambda at: _coded(flat[at::width]), options, header)
    return _by_column(lambda at: flat[at::width], n_rows, width, header, options)


def _as_numbers(values: Sequence[Any], types: set[type]) -> NDArray[np.float64] | None:
    """None unless every value is a finite number or None."""
    if not types <= _NUMERIC:
        return None
    try:
        numbers = np.array(values, np.float64)
    except OverflowError:
        return None
    not_finite = len(numbers) - np.count_nonzero(np.isfinite(numbers))
    return numbers if not_finite == 0 or not_finite == values.count(None) else None


def _by_column(
    column: Callable[[int], Any],
    n_rows: int,
    width: int,
    header: list[str] | None,
    options: Options,
) -> Cells:
    grid = np.empty((n_rows, width))
    unread, integers = np.zeros(width, bool), np.zeros(width, bool)
    for position in range(width):
        numbers, integers[position] = _column_numbers(column(position))
        grid[:, position] = np.nan if numbers is None else numbers
        unread[position] = numbers is None
    integers &= ~(np.abs(grid) >= 2**53).any(axis=0)
    return Cells(grid, unread, integers, lambda at: _coded(column(at)), options, header)


def _column_numbers(values: Any) -> tuple[Any, bool]:
    """A column's numbers, if it holds nothing else, and whether they are integers."""
    if isinstance(values, np.ndarray):
        if values.ndim == 1 and values.dtype.kind in "fiu" and not np.isinf(values).any():
            return values, values.dtype.kind != "f"
        return None, False
    types = set(map(type, values))
    return _as_numbers(values, types), float not in types


def _coded(values: Any) -> Coded:
    if isinstance(values, np.ndarray):
        if values.ndim > 1:
            return Coded(np.arange(len(values), dtype=np.int32), list(values))
        if values.dtype.kind == "M":
            values = values.astype("datetime64[us]")
        # In an array, NaN is the way to say that a value is missing.
        values = [None if _is_blank(value) else value for value in values.tolist()]
    if not _JSON.issuperset(map(type, values)):
        values = list(map(_plain, values))
    return Coded.of(values)


def _is_blank(value: Any) -> bool:
    return value != value if isinstance(value, float) else type(value).__name__ in _PANDAS_BLANKS


_PANDAS_BLANKS = ("NAType", "NaTType")


def _plain(value: Any) -> Any:
    """A value of numpy, pandas or the standard library as the nearest in JSON."""
    if isinstance(value, np.generic):
        value = value.item()
    if type(value) in _JSON or isinstance(value, np.ndarray):
        return value
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return list(value) if isinstance(value, tuple) else str(value)


def column_cells(
    columns: Mapping[Any, Any], options: Options | None = None, limits: Limits = DEFAULT_LIMITS
) -> Cells:
    """Named columns: lists or arrays of one length. An (n, k) array is a column of lists."""
    values = [_one_column(column) for column in columns.values()]
    names = list(map(str, columns))
    n_rows = len(values[0]) if values else 0
    for name, column in zip(names, values, strict=True):
        if len(column) != n_rows:
            raise InvalidTable(
                f"Column {shown(name)} has {len(column):,} values, but {shown(names[0])} has "
                f"{n_rows:,}. Give every column the same length.",
                ["columns", name],
            )
    if n_rows == 0:
        raise InvalidTable("The table has no rows. Send at least one.", ["rows"])
    check_size(n_rows, len(names), limits)
    return _by_column(values.__getitem__, n_rows, len(names), names, options or NO_OPTIONS)


def _one_column(column: Any) -> Any:
    if isinstance(column, list | tuple):
        return column
    array = np.atleast_1d(column)
    return array[:, 0] if array.shape[1:] == (1,) else array


def matrix_cells(matrix: NDArray[Any], limits: Limits) -> Cells:
    if matrix.ndim != 2 or len(matrix) == 0:
        raise InvalidTable(
            f"The rows have the shape {list(matrix.shape)}. Send a matrix of at least one row: "
            "[rows, features].",
            ["rows"],
        )
    n_rows, width = matrix.shape
    check_size(n_rows, width, limits)
    return _by_column(lambda at: matrix[:, at], n_rows, width, None, NO_OPTIONS)
