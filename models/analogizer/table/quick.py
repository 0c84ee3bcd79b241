"""The usual prediction request, read with the least work.

Whatever is unusual or wrong is declined with None, and goes the general way, which names faults.
"""

import struct
from collections.abc import Callable, Sequence
from itertools import chain, starmap
from math import isfinite, nan
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analogizer.learner import Floats
from analogizer.table.categories import category_text
from analogizer.table.columns import Coded, Column
from analogizer.table.names import folded
from analogizer.table.numbers import NUMBER_TYPES
from analogizer.table.table import Table

_FIRST, _MISSING = (np.broadcast_to(np.int32(code), 1) for code in (0, -1))
_DECLINED = (LookupError, TypeError, ValueError, OverflowError, struct.error)
_all_numbers = NUMBER_TYPES.issuperset


class VouchedRows(list[Any]):
    """Rows known to hold no true, false, NaN or infinity, which spares a look at each cell."""


def _picker(keys: Sequence[Any]) -> Callable[[Any], Sequence[Any]]:
    """Like itemgetter, but always gives a sequence."""
    return itemgetter(*keys) if len(keys) > 1 else lambda row: [row[key] for key in keys]


def _with_nan_for_null(values: Sequence[Any]) -> Sequence[Any]:
    """Raises ValueError unless the rest are finite numbers."""
    present = [value for value in values if value is not None] if None in values else values
    if not (_all_numbers(map(type, present)) and isfinite(sum(present))):
        raise ValueError(values)
    return values if present is values else [nan if value is None else value for value in values]


def _has_booleans(values: list[Any], numbers: Floats) -> bool:
    """struct takes true and false for 1 and 0, so only rows with those need their types seen."""
    suspects = ((numbers == 0) | (numbers == 1)).any(axis=1).nonzero()[0].tolist()
    return not _all_numbers(map(type, chain.from_iterable(map(values.__getitem__, suspects))))


class QuickReader:
    def __init__(self, columns: list[Column], id_column: str | None) -> None:
        self._columns = columns
        self._id_column = id_column
        self._names = frozenset(column.name for column in columns)
        numeric = [(at, column) for at, column in enumerate(columns) if column.is_numeric]
        self._categories = [(at, c) for at, c in enumerate(columns) if not c.is_numeric]
        self._has_dates = any(column.kind == "date" for column in columns)
        self._lists = [
            (at, column.width) for at, (_, column) in enumerate(numeric) if column.holds == "list"
        ][::-1]
        self._width = sum(column.width for _, column in numeric)
        self._pack = struct.Struct(f"{self._width}d").pack
        self._from_object = _picker([column.name for _, column in numeric])
        self._from_array = _picker([at for at, _ in numeric]) if self._categories else None

    def matrix(self, matrix: NDArray[Any]) -> Table | None:
        """A numeric matrix, in which list cells are laid out flat and NaN is missing."""
        if self._categories or self._has_dates or matrix.dtype.kind not in "fiu":
            return None
        if matrix.shape[1:] != (self._width,) or len(matrix) == 0 or np.isinf(matrix).any():
            return None
        return Table(self._columns, np.ascontiguousarray(matrix, np.float64), {})

    def rows(self, rows: list[Any], ids: Any) -> Table | None:
        """`ids` are those sent beside the rows, if any."""
        if self._has_dates:
            return None
        try:
            table = self._one(rows[0]) if len(rows) == 1 else self._many(rows)
            if table is None or (ids is None and not (self._id_column and type(rows[0]) is dict)):
                return table
            return self._with_ids(table, rows, ids)
        except _DECLINED:
            return None

    def _one(self, row: Any) -> Table | None:
        named = type(row) is dict
        if named:
            values = self._from_object(row)
        elif type(row) is list and len(row) == len(self._columns):
            values = self._from_array(row) if self._from_array else row
        else:
            return None
        if self._lists:
            values = self._flat(values)
        if not _all_numbers(map(type, values)):
            values = _with_nan_for_null(values)
        elif not isfinite(sum(values)):
            return None
        categories = {}
        for position, column in self._categories:
            text = category_text(row[column.name if named else position], column)
            categories[column.name] = Coded(_MISSING, []) if text is None else Coded(_FIRST, [text])
        numbers = np.ndarray((1, self._width), np.float64, bytearray(self._pack(*values)))
        return Table(self._columns, numbers, categories)

    def _many(self, rows: list[Any]) -> Table | None:
        forms = set(map(type, rows))
        named = forms == {dict}
        if named:
            # A parser reuses its key objects, and a dict finds those without comparing text.
            keys = {key: key for key in rows[0]}
            values = list(map(_picker(self._from_object(keys)), rows))
        elif forms == {list} and set(map(len, rows)) == {len(self._columns)}:
            values = list(map(self._from_array, rows)) if self._from_array else rows
        else:
            return None
        if self._lists:
            values = list(map(self._flat, values))
        numbers = self._numbers(values, vouched=type(rows) is VouchedRows)
        if numbers is None:
            return None
        categories = {}
        for position, column in self._categories:
            coded = Coded.of(list(map(itemgetter(column.name if named else position), rows)))
            texts = [category_text(level, column) for level in coded.levels]
            categories[column.name] = coded if texts == coded.levels else coded.renamed(texts)
        return Table(self._columns, numbers, categories)

    def _numbers(self, values: list[Any], vouched: bool) -> Floats | None:
        shape = (len(values), self._width)
        try:
            packed = bytearray().join(starmap(self._pack, values))
        except struct.error:
            packed = bytearray().join(starmap(self._pack, map(_with_nan_for_null, values)))
            return np.ndarray(shape, np.float64, packed)
        numbers: Floats = np.ndarray(shape, np.float64, packed)
        plain = vouched or (np.isfinite(numbers).all() and not _has_booleans(values, numbers))
        return numbers if plain else None

    def _flat(self, values: Sequence[Any]) -> list[Any]:
        flat = list(values)
        for position, width in self._lists:
            if type(flat[position]) is not list or len(flat[position]) != width:
                raise ValueError(position)
            flat[position : position + 1] = flat[position]
        return flat

    def _with_ids(self, table: Table, rows: list[Any], ids: Any) -> Table | None:
        name = self._id_column or ""
        if ids is None and name in rows[0]:
            ids = [row[name] for row in rows]
        if ids is not None:
            table.ids, table.id_column = ids, self._id_column
            usual = (type(v) is str or (type(v) is int and abs(v) < 2**63) for v in ids)
            return table if type(ids) is list and len(ids) == len(rows) and all(usual) else None
        if sum(map(len, rows)) == len(rows) * len(self._columns):
            return table
        others = set().union(*rows) - self._names
        return None if folded(name) in map(folded, others) else table
