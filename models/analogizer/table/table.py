"""A table of typed columns."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from analogizer.learner import Arrays, Floats
from analogizer.table import state
from analogizer.table.categories import category_value
from analogizer.table.columns import Coded, Column, Positions
from analogizer.table.dates import date_text
from analogizer.table.numbers import EXACT_INTEGERS


@dataclass(slots=True)
class Table:
    """Treat it as immutable: tables share their columns and arrays.

    columns: all but the label, id and weight columns.
    numbers: the number and date columns side by side, in column order; NaN is missing.
    categories: the category and ignored columns, whose levels are text.
    labels: levels are the sorted classes, in their JSON type.
    layout: every column of the upload in its order, for later files that have no header.
    sparse: the upload omitted zeros, so features that it never mentions are zero.
    spellings: for columns that could become the label, the labels that they would give where
        their values do not tell, or None if that is lost.
    """

    columns: list[Column]
    numbers: Floats
    categories: dict[str, Coded]
    label: str | None = None
    labels: Coded | None = None
    id_column: str | None = None
    ids: list[Any] | None = None
    weight_column: str | None = None
    weights: Floats | None = None
    warnings: list[str] = field(default_factory=list)
    layout: list[str] | None = None
    sparse: bool = False
    spellings: dict[str, Coded | None] = field(default_factory=dict)

    @property
    def n_rows(self) -> int:
        return len(self.numbers)

    def spans(self) -> Iterator[tuple[Column, int]]:
        """Each column, with where it starts in `numbers` if it is there."""
        start = 0
        for column in self.columns:
            yield column, start
            start += column.width if column.is_numeric else 0

    def span(self, name: str) -> tuple[Column, int]:
        return next(span for span in self.spans() if span[0].name == name)

    def take(self, positions: Positions) -> "Table":
        """These rows. Levels, classes and each column's `missing` stay those of the whole."""
        rows = np.asarray(positions, dtype=np.intp)
        return replace(
            self,
            numbers=self.numbers[rows],
            categories={name: coded.take(rows) for name, coded in self.categories.items()},
            labels=self.labels and self.labels.take(rows),
            ids=None if self.ids is None else [self.ids[row] for row in rows.tolist()],
            weights=None if self.weights is None else self.weights[rows],
            spellings={name: coded and coded.take(rows) for name, coded in self.spellings.items()},
        )

    def features(self) -> "Table":
        """The table with only the columns in use."""
        columns = [column for column in self.columns if column.kind != "ignored"]
        categories = {c.name: self.categories[c.name] for c in columns if c.kind == "category"}
        return replace(self, columns=columns, categories=categories, spellings={})

    def missing_counts(self) -> list[int]:
        """For each column, the rows that have no value in it."""
        gaps = np.zeros(self.numbers.shape[1], np.int64)
        step = max(1, (1 << 18) // max(1, len(gaps)))
        for first in range(0, self.n_rows, step):
            if (block := np.isnan(self.numbers[first : first + step])).any():
                gaps += block.sum(axis=0)
        counts = gaps.tolist()
        return [
            counts[start] if column.is_numeric else self.categories[column.name].n_missing()
            for column, start in self.spans()
        ]

    def rows(self, positions: Positions) -> list[list[Any]]:
        """These rows in the order of `columns` and in the user's units, with None for missing."""
        rows = np.asarray(positions, dtype=np.intp)
        numbers = self.numbers[rows]
        if len(self.columns) == numbers.shape[1] and all(map(_is_scalar, self.columns)):
            return _json_numbers(numbers).tolist()
        values = _json_numbers(numbers)
        cells = [self._cells(column, start, rows, values) for column, start in self.spans()]
        return list(map(list, zip(*cells, strict=True)))

    def _cells(self, column: Column, start: int, rows: Positions, values: Any) -> list[Any]:
        if column.kind == "date":
            return list(map(date_text, self.numbers[rows, start].tolist()))
        if column.holds == "list":
            lists = values[:, start : start + column.width].tolist()
            return [None if cell.count(None) == column.width else cell for cell in lists]
        if column.kind == "number":
            return values[:, start].tolist()
        texts = self.categories[column.name].take(rows).values()
        return [category_value(text, column) for text in texts]

    def state(self) -> tuple[dict[str, Any], Arrays]:
        """JSON values and plain arrays that define the table."""
        return state.pack(self)

    @classmethod
    def from_state(
        cls, meta: dict[str, Any], arrays: Arrays, positions: Positions | None = None
    ) -> "Table":
        """Undo `state`, for all rows or only some. Raises InvalidModelFile if it does not fit."""
        return cls(**state.unpack(meta, arrays, positions))


def _is_scalar(column: Column) -> bool:
    return column.kind == "number" and column.holds != "list"


def _json_numbers(numbers: Floats) -> Any:
    """An array whose `tolist` gives whole numbers as integers and NaN as None."""
    whole = (numbers == np.rint(numbers)) & (np.abs(numbers) < EXACT_INTEGERS)
    if whole.all():
        return numbers.astype(np.int64)
    values = numbers.astype(object)
    values[whole] = numbers[whole].astype(np.int64)
    values[np.isnan(numbers)] = None
    return values
