"""Cells from values that have types of their own: lists, arrays and data frames."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analogizer.errors import InvalidTable
from analogizer.limits import DEFAULT_LIMITS, Limits
from analogizer.table.cells import Cells, Flags, check_size, no_rows
from analogizer.table.columns import Coded, shown
from analogizer.table.numbers import EXACT_INTEGERS, NUMBER_OR_NULL
from analogizer.table.options import NO_OPTIONS, Options

_JSON = NUMBER_OR_NULL | {str, bool, list, dict}
_PANDAS_BLANKS = ("NAType", "NaTType")


def flat_cells(flat: list[Any], n_rows: int, header: list[str] | None, options: Options) -> Cells:
    """`flat` has the rows end to end."""
    width = len(flat) // n_rows
    # A wide table of numbers is converted at once, so that its columns cost nothing each.
    types: set[type] = set(map(type, flat)) if width > max(n_rows, 64) else {str}
    if (numbers := _as_numbers(flat, types)) is not None:
        grid = numbers.reshape(n_rows, width)
        integers = np.full(width, float not in types) & _are_exact(grid)
        unread = np.zeros(width, bool)
        return Cells(
            grid, unread, integers, lambda at: coded_values(flat[at::width]), options, header
        )
    return _by_column(lambda at: flat[at::width], n_rows, width, header, options)


def _are_exact(grid: NDArray[np.float64]) -> Flags:
    """For each column, whether a float holds its integers without loss."""
    return ~np.any(np.abs(grid) >= EXACT_INTEGERS, axis=0)


def _as_numbers(values: Sequence[Any], types: set[type]) -> NDArray[np.float64] | None:
    """None unless every value is a finite number or None."""
    if not types <= NUMBER_OR_NULL:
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
    integers &= _are_exact(grid)
    return Cells(grid, unread, integers, lambda at: coded_values(column(at)), options, header)


def _column_numbers(values: Any) -> tuple[Any, bool]:
    """A column's numbers, if it holds nothing else, and whether they are integers."""
    if isinstance(values, np.ndarray):
        if values.ndim == 1 and values.dtype.kind in "fiu" and not np.isinf(values).any():
            return values, values.dtype.kind != "f"
        return None, False
    types = set(map(type, values))
    return _as_numbers(values, types), float not in types


def coded_values(values: Any) -> Coded:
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
        raise no_rows()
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
