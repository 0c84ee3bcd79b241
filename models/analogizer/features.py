"""Typed columns to the learner's matrix: fill in, scale, one-hot.

The matrix holds the numbers first, in the order of their columns, then the categories.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal, Self, get_args

import numpy as np
from numpy.typing import NDArray

from analogizer.compiled import compiled
from analogizer.errors import InvalidModelFile, InvalidTable, OverLimit
from analogizer.learner import Arrays, Floats, Indices
from analogizer.limits import Limits
from analogizer.parts import frozen
from analogizer.replies import Scaling
from analogizer.table import Coded, Column, Table
from analogizer.table.categories import category_value
from analogizer.table.columns import listed

Method = Literal["standard", "minmax", "none"]

# The lines of `Encoder.stats`, which has one column for each number, in the user's units.
FILL, CENTER, SCALE, LOW, HIGH = range(5)
# Beyond this, sums of squares can overflow.
LARGEST = 1e100
# A value is far out when it lies this many times the training range beyond either end.
_FAR_RANGES = 2.0
_MOST_NAMED = 5


class Encoder:
    """`levels` lists each category column's texts, commonest first; None stands for missing.

    `used` is set for a precomputed matrix: the columns that belong to the rows trained on.
    """

    def __init__(
        self,
        columns: Sequence[Column],
        method: Method,
        stats: Floats,
        levels: dict[str, list[Any]],
        one_hot: bool = True,
        used: Indices | None = None,
    ) -> None:
        self.columns, self.method, self.stats = columns, method, stats
        self.levels, self.one_hot, self.used = levels, one_hot, used
        self.n_numbers = self.width = stats.shape[1]
        self.starts: dict[str, int] = {}
        self._positions: dict[str, dict[Any, int]] = {}
        for name, values in levels.items():
            self.starts[name] = self.width
            self._positions[name] = {value: position for position, value in enumerate(values)}
            self.width += len(values) if one_hot else 1
        span = stats[HIGH] - stats[LOW]
        reach = _FAR_RANGES * np.where(span > 0, span, np.maximum(np.abs(stats[LOW]), 1.0))
        self._rule = np.array([*stats[:LOW], stats[LOW] - reach, stats[HIGH] + reach])
        if used is not None:
            self._rule[FILL], self._rule[LOW], self._rule[HIGH] = np.nan, -LARGEST, LARGEST

    def encode(
        self, table: Table, limits: Limits, rows: Indices | None = None
    ) -> tuple[Floats, list[str]]:
        """The matrix of all rows, or of the ascending `rows`, and warnings.

        Warnings quote no training value, because anyone who may predict sees them.
        """
        n_rows = len(table.numbers if rows is None else rows)
        check_cells(n_rows, self.width, "features, once categories are expanded,", limits)
        numbers = table.numbers
        if rows is not None and n_rows < len(numbers):
            numbers = numbers.take(rows, axis=0)
        if self.used is not None:
            numbers = numbers.take(self.used, axis=1)
        X = (np.zeros if self.levels else np.empty)((n_rows, self.width))
        far = _scale_numbers(frozen(numbers), self._rule, X)
        warnings = self._far_warnings(numbers, X, rows) if far else []
        for name, positions in self._positions.items():
            coded = table.categories[name]
            codes = frozen(coded.codes if rows is None else coded.codes[rows])
            lookup = np.array([positions.get(level, -1) for level in (*coded.levels, None)])
            if _mark_levels(codes, lookup, self.starts[name], self.one_hot, X):
                warnings.append(_unseen_warning(name, Coded(codes, coded.levels), lookup))
        return X, warnings

    @cached_property
    def number_names(self) -> list[str]:
        names = [
            column.name if column.holds != "list" else f"{column.name}[{position}]"
            for column in self.columns
            if column.name not in self.levels
            for position in range(column.width)
        ]
        return names if self.used is None else [names[position] for position in self.used]

    def column_order(self) -> Indices:
        """The matrix's columns, rearranged to follow the table's."""
        if not self.levels:
            return np.arange(self.width)
        order: list[int] = []
        numbers = iter(range(self.n_numbers))
        for column in self.columns:
            if column.name in self.levels:
                size = len(self.levels[column.name]) if self.one_hot else 1
                order += range(self.starts[column.name], self.starts[column.name] + size)
            else:
                order += [next(numbers) for _ in range(column.width)]
        return np.array(order)

    def center_and_scale(self) -> tuple[Floats, Floats]:
        """For every column of the matrix: categories are left as they are."""
        padding = (0, self.width - self.n_numbers)
        center, scale = self.stats[CENTER], self.stats[SCALE]
        return np.pad(center, padding), np.pad(scale, padding, constant_values=1.0)

    def categories(self) -> dict[str, list[Any]]:
        """`levels`, in the JSON types that they came in."""
        return {
            column.name: [category_value(text, column) for text in self.levels[column.name]]
            for column in self.columns
            if column.name in self.levels
        }

    def describe(self) -> Scaling:
        names = list(self.number_names)
        for name, values in self.levels.items():
            names += [f"{name}={text or ''}" for text in values] if self.one_hot else [name]
        fills = self.stats[FILL].tolist() if self.used is None else []
        fills += [None] * (self.width - len(fills))
        order = self.column_order()
        center, scale = self.center_and_scale()
        return Scaling(
            method=self.method,
            features=[names[position] for position in order.tolist()],
            center=center[order].tolist(),
            scale=scale[order].tolist(),
            fill=[fills[position] for position in order.tolist()],
            categories=self.categories(),
            one_hot=self.one_hot,
        )

    def state(self) -> tuple[dict[str, Any], Arrays]:
        meta = {"method": self.method, "levels": self.levels, "one_hot": self.one_hot}
        return meta, {"stats": self.stats} | ({} if self.used is None else {"used": self.used})

    @classmethod
    def from_state(cls, meta: dict[str, Any], arrays: Arrays, kept: Table) -> Self:
        stats, used, n_numbers = arrays["stats"], arrays.get("used"), kept.numbers.shape[1]
        if used is not None and not are_positions(used, n_numbers):
            raise InvalidModelFile("the columns in use are not columns of its rows")
        method, shape = meta["method"], (5, n_numbers if used is None else len(used))
        if (stats.shape, stats.dtype) != (shape, np.float64) or method not in get_args(Method):
            raise InvalidModelFile("its scaling does not match its columns")
        if not (np.abs(stats) <= LARGEST).all() or not (stats[SCALE] > 0).all():
            raise InvalidModelFile("its scaling is out of range")
        levels = meta["levels"]
        if list(levels) != list(kept.categories) or not all(map(_are_levels, levels.values())):
            raise InvalidModelFile("its categories do not match its columns")
        return cls(kept.columns, method, stats, levels, bool(meta["one_hot"]), used)

    def _far_warnings(self, numbers: Floats, X: Floats, rows: Indices | None) -> list[str]:
        names = self.number_names
        for row, position in np.argwhere(~(np.abs(X[:, : self.n_numbers]) <= LARGEST))[:1].tolist():
            value, row = numbers[row, position], row if rows is None else int(rows[row])
            why = "is missing, and a precomputed matrix is never filled in. Give a number"
            if not np.isnan(value):
                why = f"is {value:g}, too large to compute with. Check its units"
            raise InvalidTable(
                f"Row {row}, column {names[position]!r} {why}.", ["rows", row, names[position]]
            )
        far = (numbers < self._rule[LOW]) | (numbers > self._rule[HIGH])
        return [
            f"Values far outside the training range in {some_of(_named(names, far.any(axis=0)))}, "
            f"first in row {far.any(axis=1).argmax()}. Check the units; such answers are guesses."
        ]


def check_cells(n_rows: int, width: int, what: str, limits: Limits) -> None:
    if n_rows * width > limits.max_cells:
        raise OverLimit(
            f"{n_rows:,} rows of {width:,} {what} are over the limit of {limits.max_cells:,} "
            "cells. Use fewer rows at a time, or fewer columns."
        )


def are_positions(positions: NDArray[Any], size: int) -> bool:
    """Whether these are ascending, distinct positions in a sequence of `size` items."""
    if positions.dtype != np.int64 or positions.ndim != 1:
        return False
    within = (positions >= 0).all() and (positions < size).all()
    return bool(within and (np.diff(positions) > 0).all())


def some_of(values: Sequence[Any]) -> str:
    """The first few values, for a message."""
    return listed(values, _MOST_NAMED)


def _are_levels(values: Any) -> bool:
    texts = type(values) is list and all(isinstance(value, str | None) for value in values)
    return texts and 0 < len(set(values)) == len(values)


def _named(names: list[str], chosen: NDArray[np.bool_]) -> list[str]:
    return [names[position] for position in np.flatnonzero(chosen)]


def _unseen_warning(name: str, coded: Coded, lookup: Indices) -> str:
    codes = np.unique(coded.codes[coded.codes >= 0])
    unseen = [coded.levels[code] for code in codes[lookup[codes] < 0]]
    return (
        f"Column {name!r} has categories not seen in training: {some_of(unseen)}. "
        "They match none of the known ones."
    )


@compiled()
def _scale_numbers(numbers: Floats, rule: Floats, X: Floats) -> bool:
    """Write the first columns of X. True if a value is far out, or missing with no fill."""
    far = False
    for i in range(numbers.shape[0]):
        for j in range(numbers.shape[1]):
            given, fill = numbers[i, j], rule[FILL, j]
            value = given if given == given else fill
            X[i, j] = (value - rule[CENTER, j]) / rule[SCALE, j]
            far |= not ((value >= rule[LOW, j]) & (value <= rule[HIGH, j]))
    return far


@compiled()
def _mark_levels(
    codes: NDArray[np.int32], lookup: Indices, start: int, one_hot: bool, X: Floats
) -> bool:
    """Write one category's columns of X, which hold zeros. True if a level is unseen.

    Code -1, missing, reads the last entry of `lookup`.
    """
    unseen = False
    for i in range(len(codes)):
        position = lookup[codes[i]]
        unseen |= (position < 0) & (codes[i] >= 0)
        if not one_hot:
            X[i, start] = position
        elif position >= 0:
            X[i, start + position] = 1.0
    return unseen
