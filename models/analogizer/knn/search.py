"""Finding the nearest rows to a batch of queries."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from analogizer.distances import METRICS, simplest
from analogizer.knn.grid_distances import TILE
from analogizer.knn.nearest import measure_all, pick_from_matrix
from analogizer.knn.planning import QUERIES_TO_REPAY_AN_INDEX, build_index, open_index
from analogizer.knn.settings import KNNSettings
from analogizer.knn.space import Space
from analogizer.learner import Floats, Indices, Share, unshared
from analogizer.monitor import Monitor
from analogizer.parallel import free_cores
from analogizer.parts import frozen, map_blocks

_CYCLES_PER_NEIGHBOUR = 150
_CYCLES_WORTH_A_THREAD = 6e5
_CYCLES_BETWEEN_CHECKS = 5e8
_CELLS_IN_A_BLOCK = 1 << 18


def tie_ranks(labels: Indices, weights: Floats | None) -> Indices:
    """The order of rows at equal distances: the earlier class, the heavier, then the earlier."""
    order = np.lexsort((labels,) if weights is None else (-weights, labels))
    ranks = np.empty(len(labels), np.int64)
    ranks[order] = np.arange(len(labels))
    return ranks


class Search:
    """An index over `rows`, worth its building for `n_queries`, but not for `outgrown_at` or more.

    With a precomputed metric there is none: row i is column `columns[i]` of each query.
    """

    def __init__(
        self,
        rows: Floats,
        columns: Indices,
        ranks: Indices,
        settings: KNNSettings,
        share: Share = unshared,
        n_queries: float = np.inf,
    ) -> None:
        rows, ranks, metric = frozen(rows), frozen(ranks), METRICS[settings.metric]
        self._fill: Callable[[Floats, Floats, Indices], object]
        if metric.precomputed:
            sign = -1.0 if metric.similarity else 1.0
            self._fill = partial(pick_from_matrix, frozen(columns), sign, ranks)
            self._cycles, self.outgrown_at = 3.0 * len(columns), np.inf
        elif n_queries < QUERIES_TO_REPAY_AN_INDEX:
            self._fill = partial(measure_all, *simplest(settings.metric, settings.p), rows, ranks)
            self._cycles, self.outgrown_at = 60.0 * len(rows) + rows.size, QUERIES_TO_REPAY_AN_INDEX
        else:
            space = Space.of(*simplest(settings.metric, settings.p), rows)
            arrays = share(
                "knn-index", partial(build_index, space, rows, ranks, settings.k, n_queries)
            )
            self._fill = open_index(space, rows, ranks, arrays).search
            self._cycles, self.outgrown_at = arrays["forecast"].tolist()

    def nearest(self, X: Floats, k: int, monitor: Monitor | None = None) -> tuple[Floats, Indices]:
        """The remoteness and position of each query's k nearest rows, nearest first."""
        X, keys, found = frozen(X), np.empty((len(X), k)), np.empty((len(X), k), np.int64)
        cycles = self._cycles + _CYCLES_PER_NEIGHBOUR * k
        if monitor is None and (len(X) == 1 or len(X) * cycles < _CYCLES_WORTH_A_THREAD):
            self._fill(X, keys, found)
            return keys, found

        def fill_block(block: slice) -> None:
            if monitor:
                monitor.check()
                monitor.report(block.start / len(X))
            self._fill(X[block], keys[block], found[block])

        map_blocks(fill_block, len(X), _block_size(X, cycles))
        return keys, found


def _block_size(X: Floats, cycles: float) -> int:
    """A few blocks for each core, each long enough to reuse the cache and short enough to stop."""
    cores = free_cores()
    even = max(len(X) / (4 * cores), min(64, len(X) / cores), _CYCLES_WORTH_A_THREAD / 2 / cycles)
    size = min(even, _CYCLES_BETWEEN_CHECKS / cycles, _CELLS_IN_A_BLOCK / X.shape[1])
    return TILE * max(1, math.ceil(size / TILE))
