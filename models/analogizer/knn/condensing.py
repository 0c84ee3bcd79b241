"""Dropping the rows that lie inside their own class, after Hart's condensed nearest neighbour."""

import numpy as np

from analogizer.distances import METRICS
from analogizer.knn.duplicates import fingerprints
from analogizer.knn.search import Search, tie_ranks
from analogizer.knn.settings import KNNSettings
from analogizer.learner import Floats, Indices
from analogizer.monitor import Monitor


def condense(
    X: Floats, y: Indices, weights: Floats | None, settings: KNNSettings, monitor: Monitor
) -> Indices:
    """Ascending positions of rows among which every row of X finds the class it finds in X.

    It starts from one row of each class. In each round, every kept row that misleads others has
    one of them put right, by keeping that one's true nearest row. Rows take turns in an order
    drawn from their contents, so the order in which they came does not matter.
    """
    precomputed = METRICS[settings.metric].precomputed
    turns = np.argsort(fingerprints(X, y if precomputed else np.arange(X.shape[1])), kind="stable")
    ranks = np.empty(len(X), np.int64)
    ranks[turns] = tie_ranks(y[turns], None if weights is None else weights[turns])

    def nearest_among(chosen: Indices, part: Monitor) -> tuple[Floats, Indices]:
        """`chosen` is ascending, so when it holds every row they are in X's order."""
        rows = X if precomputed or len(chosen) == len(X) else X[chosen]
        search = Search(rows, chosen, ranks[chosen], settings, n_queries=len(X))
        keys, found = search.nearest(X, 1, part)
        return keys[:, 0], chosen[found[:, 0]]

    whole, rounds = monitor.split([1, 1])
    truth = nearest_among(np.arange(len(X)), whole)[1]
    keep = np.zeros(len(X), bool)
    keys, nearest = np.full(len(X), np.inf), np.zeros(len(X), np.int64)
    added = np.sort(_first_of_each(y, turns))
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
