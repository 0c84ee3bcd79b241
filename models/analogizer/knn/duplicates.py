"""Searching among distinct rows only. Otherwise every copy of a near row would be measured."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from analogizer.knn.nearest import clear, offer, sort
from analogizer.learner import Arrays, Floats, Indices
from analogizer.parts import frozen
from analogizer.simd.loops import loop

_CELLS_AT_ONCE = 1 << 16


class Index(Protocol):
    def search(self, X: Floats, keys: Floats, found: Indices) -> object:
        """Fill `keys` and `found` with each query's nearest rows, nearest first."""


class WithCopies:
    """Given an index over the distinct rows, an index over them all."""

    def __init__(self, distinct: Index, ranks: Indices, arrays: Arrays) -> None:
        self._distinct, self._n_distinct = distinct, len(arrays["starts"]) - 1
        self._fixed = (frozen(arrays["copies"]), frozen(arrays["starts"]), ranks)

    @staticmethod
    def build(rows: Floats, ranks: Indices) -> Arrays:
        """`copies[starts[i]:starts[i + 1]]` equal distinct row i, and the best rank is first."""
        hashes = fingerprints(rows, np.arange(rows.shape[1]))
        copies = np.lexsort((ranks, hashes))
        repeats = np.flatnonzero(np.diff(hashes[copies]) == 0)
        is_start = np.ones(len(rows) + 1, bool)
        for part in np.array_split(repeats, 1 + len(repeats) * rows.shape[1] // _CELLS_AT_ONCE):
            is_start[part + 1] = (rows[copies[part]] != rows[copies[part + 1]]).any(axis=1)
        starts = np.flatnonzero(is_start)
        firsts = copies[starts[:-1]]
        return {"copies": copies, "starts": starts, "rows": rows[firsts], "ranks": ranks[firsts]}

    def search(self, X: Floats, keys: Floats, found: Indices) -> None:
        shape = len(X), min(keys.shape[1], self._n_distinct)
        distinct_keys, distinct = np.empty(shape), np.empty(shape, np.int64)
        self._distinct.search(X, distinct_keys, distinct)
        _expand(*self._fixed, distinct_keys, distinct, keys, found)


@loop
def _expand(
    copies: Indices,
    starts: Indices,
    ranks: Indices,
    distinct_keys: Floats,
    distinct: Indices,
    keys: Floats,
    found: Indices,
) -> None:
    for q in range(len(keys)):
        clear(keys[q], found[q])
        for i in range(distinct.shape[1]):
            for at in range(starts[distinct[q, i]], starts[distinct[q, i] + 1]):
                if not offer(keys[q], found[q], distinct_keys[q, i], copies[at], ranks):
                    break
        sort(keys[q], found[q], ranks)


def share_of_copies(rows: Floats) -> float:
    return 1 - len(np.unique(fingerprints(rows, np.arange(rows.shape[1])))) / len(rows)


def fingerprints(X: Floats, column_kinds: Indices) -> NDArray[np.uint64]:
    """A hash of each row, to which columns of the same kind contribute alike."""
    salts = scrambled(column_kinds.astype(np.float64) + 1)
    step = max(1, _CELLS_AT_ONCE // X.shape[1])
    parts = (scrambled(X[at : at + step], salts) for at in range(0, len(X), step))
    return np.concatenate([part.sum(axis=1) for part in parts])


def scrambled(values: Floats, salts: Any = 0) -> NDArray[np.uint64]:
    """A hash of each value."""
    bits = (values + 0.0).view(np.uint64) ^ salts  # adding zero turns -0.0 into 0.0
    for _ in range(2):
        bits ^= bits >> 32
        bits *= 0x9E3779B97F4A7C15
    return bits
