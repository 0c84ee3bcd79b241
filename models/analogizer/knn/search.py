"""Finding the nearest rows to a batch of queries."""

import numpy as np

from analogizer.distances import METRICS, simplest
from analogizer.knn.nearest import frozen, measure_all, pick_from_matrix
from analogizer.knn.settings import KNNSettings
from analogizer.learner import Floats, Indices, Share, unshared
from analogizer.monitor import Monitor


def tie_ranks(labels: Indices, weights: Floats | None) -> Indices:
    """The order of rows at equal distances: the earlier class, the heavier, then the earlier."""
    order = np.lexsort((labels,) if weights is None else (-weights, labels))
    ranks = np.empty(len(labels), np.int64)
    ranks[order] = np.arange(len(labels))
    return ranks


class Search:
    def __init__(
        self,
        rows: Floats,
        columns: Indices,
        ranks: Indices,
        settings: KNNSettings,
        share: Share = unshared,
        n_queries: float = np.inf,
    ) -> None:
        self.rows, self.columns, self.ranks = frozen(rows), frozen(columns), frozen(ranks)
        self.settings = settings

    def nearest(self, X: Floats, k: int, monitor: Monitor | None = None) -> tuple[Floats, Indices]:
        keys, found = np.empty((len(X), k)), np.empty((len(X), k), np.int64)
        metric = METRICS[self.settings.metric]
        if metric.precomputed:
            sign = -1.0 if metric.similarity else 1.0
            pick_from_matrix(frozen(X), self.columns, sign, self.ranks, keys, found)
        else:
            code, p = simplest(self.settings.metric, self.settings.p)
            measure_all(code, p, self.rows, self.ranks, frozen(X), keys, found)
        return keys, found
