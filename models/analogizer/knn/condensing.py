"""Dropping the rows that lie inside their own class, after Hart's condensed nearest neighbour."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from analogizer.distances import METRICS
from analogizer.knn.search import Search, tie_ranks
from analogizer.knn.settings import KNNSettings
from analogizer.learner import Floats, Indices
from analogizer.monitor import Monitor

_CELLS_AT_ONCE = 1 << 16


def condense(
    X: Floats, y: Indices, weights: Floats | None, settings: KNNSettings, monitor: Monitor
) -> Indices:
    """Ascending positions of rows among which every row of X finds the class it finds in X.

    It starts from one row of each class. In each round, every kept row that misleads others has
    one of them put right, by keeping that one's true nearest row. Rows take turns in an order
    drawn from their contents, so the order in which they came does not matter.
    """
    precomputed = METRICS[settings.metric].precomputed
    turns = np.argsort(_fingerprints(X, y if precomputed else np.arange(X.shape[1])), kind="stable")
    ranks = np.empty(len(X), np.int64)
    ranks[turns] = tie_ranks(y[turns], None if weights is None else weights[turns])

    def nearest_among(chosen: Indices, part: Monitor) -> tuple[Floats, Indices]:
        rows = X if precomputed or len(chosen) == len(X) else X[chosen]
        search = Search(rows, chosen, ranks[chosen], settings, n_queries=len(X))
        keys, found = search.nearest(X, 1, part)
        return keys[:, 0], chosen[found[:, 0]]

    whole, rounds = monitor.split([1, 1])
    truth = nearest_among(np.arange(len(X)), whole)[1]
    keep = np.zeros(len(X), bool)
    keys, nearest = np.full(len(X), np.inf), np.zeros(len(X), np.int64)
    added = _first_of_each(y, turns)
    while len(added):
        keep[added] = True
        new_keys, new = nearest_among(added, rounds.split([0, 1])[0])
        nearer = (new_keys < keys) | ((new_keys == keys) & (ranks[new] < ranks[nearest]))
        keys[nearer], nearest[nearer] = new_keys[nearer], new[nearer]
        misled = turns[(y[nearest] != y[truth])[turns]]
        added = np.unique(truth[_first_of_each(nearest, misled)])
        rounds.report(1 - len(misled) / len(X))
    return np.flatnonzero(keep)


def _first_of_each(groups: Indices, rows: Indices) -> Indices:
    return rows[np.unique(groups[rows], return_index=True)[1]]


def _fingerprints(X: Floats, column_kinds: Indices) -> NDArray[np.uint64]:
    """A hash of each row, to which columns of the same kind contribute alike."""
    salts = _scrambled(column_kinds.astype(np.uint64) + np.uint64(1))
    step = max(1, _CELLS_AT_ONCE // X.shape[1])
    parts = (X[at : at + step] + 0.0 for at in range(0, len(X), step))  # -0.0 becomes 0.0
    return np.concatenate([_scrambled(part.view(np.uint64) ^ salts).sum(axis=1) for part in parts])


def _scrambled(bits: NDArray[Any]) -> NDArray[np.uint64]:
    for _ in range(2):
        bits = (bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    return bits ^ (bits >> np.uint64(32))
