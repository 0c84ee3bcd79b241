"""Cells that hold a list of numbers, such as an embedding."""

from typing import Any

import numpy as np
import orjson

from analogizer.learner import Floats
from analogizer.limits import Limits
from analogizer.table.cells import Source, check_size
from analogizer.table.numbers import MISSING, NUMBER_OR_NULL


def as_list(level: Any) -> Any:
    """A list cell, which a text file holds as JSON; otherwise None."""
    if isinstance(level, str) and level.startswith("["):
        try:
            return orjson.loads(level)
        except orjson.JSONDecodeError:
            return None
    return level if isinstance(level, list | tuple | np.ndarray) else None


def is_number_list(cell: Any) -> bool:
    if isinstance(cell, np.ndarray):
        return cell.ndim == 1 and cell.dtype.kind in "fiu"
    return cell is not None and NUMBER_OR_NULL.issuperset(map(type, cell))


def read_lists(source: Source, width: int, limits: Limits) -> Floats:
    """A column of list cells as (n_rows, width)."""
    check_size(len(source.coded.codes), width, limits)
    values = np.full((len(source.levels) + 1, width), np.nan)
    for level, given in enumerate(source.levels):
        if isinstance(given, str) and given.strip() in MISSING:
            continue
        cell = as_list(given)
        if not is_number_list(cell):
            raise source.fault(level, f"is not a list of numbers. Send {width} numbers, or null.")
        if len(cell) != width:
            raise source.fault(
                level,
                f"has {len(cell)} numbers where the column has {width}. Give every list the same "
                f"length, or leave the column out with ignore={source.name}.",
            )
        if not _fill(values[level], cell):
            raise source.fault(level, "holds a number that is not finite. Use null if missing.")
    return values[source.coded.codes]


def _fill(row: Floats, cell: Any) -> bool:
    try:
        row[:] = cell
    except OverflowError:
        return False
    if isinstance(cell, np.ndarray):
        return not np.isinf(row).any()
    not_finite = len(row) - np.count_nonzero(np.isfinite(row))
    return not_finite == 0 or not_finite == cell.count(None)
