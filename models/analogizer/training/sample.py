"""The rows that a fit learns from: which they are, how they fall into folds, what they weigh."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from analogizer.errors import InvalidTable
from analogizer.learner import Floats, Indices
from analogizer.spec import Params
from analogizer.table import Table, label_text
from analogizer.table.columns import listed

_HASHED_CELLS = 1 << 16


@dataclass(frozen=True)
class Sample:
    """`rows` are ascending positions in `table`; `y` indexes `classes`, which all occur."""

    table: Table
    rows: Indices
    y: Indices
    classes: list[Any]
    weights: Floats | None

    @classmethod
    def of(cls, table: Table) -> Self:
        """The rows that have a label and weigh something."""
        if table.labels is None:
            names = listed((column.name for column in table.columns), 50)
            raise InvalidTable(
                f"The table has no labels. Set label to one of its columns: {names}.", ["label"]
            )
        codes = table.labels.codes.astype(np.int64)
        usable = codes >= 0 if table.weights is None else (codes >= 0) & (table.weights > 0)
        rows = np.arange(table.n_rows)
        return cls(table.features(), rows, codes, table.labels.levels, table.weights).take(usable)

    def take(self, chosen: np.ndarray) -> Self:
        """The rows where `chosen` is true, less the classes that then have none."""
        present = np.bincount(self.y[chosen], minlength=len(self.classes)) > 0
        return replace(
            self,
            rows=self.rows[chosen],
            y=(present.cumsum() - 1)[self.y[chosen]],
            classes=[label for label, kept in zip(self.classes, present, strict=True) if kept],
            weights=None if self.weights is None else self.weights[chosen],
        )

    @cached_property
    def counts(self) -> Indices:
        return np.bincount(self.y)

    @property
    def is_weighted(self) -> bool:
        return self.weights is not None and bool(self.weights.min() < self.weights.max())

    def folds(self, n_folds: int, seed: int) -> Indices:
        """Each row's fold: every class is shuffled and dealt out in turn."""
        folds = np.empty(len(self.y), dtype=np.int64)
        folds[self._shuffled_by_class(seed)] = np.arange(len(self.y)) % n_folds
        return folds

    def weighted(self, params: Params) -> Self:
        """The rows after resampling, with class weights and copies folded into their weights."""
        sample = self._resampled(params["resample"], params["seed"]) if params["resample"] else self
        return sample.reweighted(params["class_weight"])

    def reweighted(self, class_weight: Any) -> Self:
        if class_weight is None:
            return self
        if class_weight == "balanced":
            totals = np.bincount(self.y, self.weights)
            factors = totals.mean() / totals
        else:
            factors = np.array([class_weight.get(label_text(name), 1.0) for name in self.classes])
        return self._times(factors[self.y])

    def _times(self, factors: np.ndarray) -> Self:
        return replace(self, weights=factors * (1.0 if self.weights is None else self.weights))

    def _resampled(self, direction: str, seed: int) -> Self:
        """Draw without replacement, going round a class again when it runs out."""
        counts, rank = self.counts, np.empty(len(self.y), dtype=np.int64)
        starts = np.repeat(counts.cumsum() - counts, counts)
        rank[self._shuffled_by_class(seed)] = np.arange(len(self.y)) - starts
        if direction == "under":
            return self.take(rank < counts.min())
        rounds, extra = np.divmod(counts.max(), counts[self.y])
        return self._times(rounds + (rank < extra))

    def _shuffled_by_class(self, seed: int) -> Indices:
        # Starting from an order set by content, the draw does not depend on the uploaded order.
        order = np.random.default_rng(seed).permutation(np.lexsort((self.y, self._hashes())))
        return order[self.y[order].argsort(kind="stable")]

    def _hashes(self) -> np.ndarray:
        step = max(1, _HASHED_CELLS // max(1, self.table.numbers.shape[1]))
        chunks = [self.rows[start : start + step] for start in range(0, len(self.rows), step)]
        parts = [np.concatenate([_hash_rows(self.table.numbers[chunk]) for chunk in chunks])]
        for coded in self.table.categories.values():
            ranks = np.array(coded.levels, dtype=object).argsort().argsort()
            parts.append(np.append(ranks + 1, 0).astype(np.uint64)[coded.codes[self.rows]])
        if self.weights is not None:
            parts.append(self.weights.view(np.uint64))
        return _hash_rows(np.column_stack(parts))


def _hash_rows(cells: np.ndarray) -> np.ndarray:
    """Mix the 64 bits of each cell with its column, and add up each row."""
    bits = cells.view(np.uint64)
    odd = np.arange(1, 2 * bits.shape[1], 2, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (bits ^ (bits >> np.uint64(32))) * odd
    return (mixed ^ (mixed >> np.uint64(29))).sum(axis=1, dtype=np.uint64)
