"""Closing the KKT gap of a dual problem of any size.

A problem whose kernel rows can be cached goes to SMO. A larger one is decomposed: a working set of
the worst rows is solved, and the other residuals follow. Either way, once most rows have settled
at a bound, the rest are copied together and solved as a smaller problem.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from analogizer.learner import Indices
from analogizer.monitor import Monitor
from analogizer.svm.dual import Dual, Survey
from analogizer.svm.gram import ComputedGram, Gram, RowCache
from analogizer.svm.pivoting import Pivoting
from analogizer.svm.points import padded
from analogizer.svm.smo import take_steps

WORKING_SET = 512
SMALL = 3000  # rows for which one SMO over cached rows beats decomposition, however cheap they are
WIDE = 150  # the cost of an entry from which caching pays at any size
SHRINK_FROM = 192
SHRINK_SHARE = 0.5
INNER = 0.1
BURST = 1.0
PATIENCE = 0.5
MAX_PIVOT_ROWS = 3000


@dataclass
class Descent:
    """`descend` gives up when the dual outgrows either maximum, leaving a consistent state."""

    monitor: Monitor
    cache_bytes: int
    max_total: float = math.inf
    max_mass: float = math.inf
    steps: int = 0

    def allows(self, survey: Survey) -> bool:
        return survey.total <= self.max_total and survey.mass <= self.max_mass

    def cached(self, gram: Gram) -> Gram | RowCache:
        """`gram` behind a cache of its rows, if that would pay and enough of them fit."""
        capacity = min(gram.size, self.cache_bytes // (padded(gram.size) * gram.dtype.itemsize))
        if gram.size <= WORKING_SET:
            return RowCache(gram, gram.size)
        pays = gram.size <= SMALL or (gram.cost >= WIDE and not _is_linear(gram))
        return RowCache(gram, capacity) if pays and 4 * capacity >= gram.size else gram

    def descend(
        self,
        matrix: Gram | RowCache,
        dual: Dual,
        asked: float,
        on_gap: Callable[[float], None] = lambda gap: None,
        spent: int = 0,
    ) -> None:
        """Move `dual` until its gap is within `tol`, or rounding leaves no step to take.

        `spent` is the number of steps that a larger problem has already taken on these rows.
        """
        started, since_shrinking, pivot_after = self.steps - spent, self.steps, 0
        working = np.empty(0, np.int64)
        while True:
            self.monitor.check()
            survey = dual.survey()
            gap, tol = survey.gap, max(asked, survey.resolution)
            if not (gap > tol and self.allows(survey)):
                return
            on_gap(gap)
            before, size = self.steps, len(dual)
            cache = matrix if isinstance(matrix, RowCache) and not matrix.overflowed else None
            burst = int(BURST * size) + 1000
            if size >= SHRINK_FROM and self.steps - since_shrinking >= (burst if cache else 1):
                unsettled = np.flatnonzero(dual.violations(survey) >= 0)
                if len(unsettled) <= SHRINK_SHARE * size:
                    self._solve_part(matrix, dual, unsettled, tol, on_gap, self.steps - started)
                    since_shrinking = self.steps
                    if self.steps > before:
                        continue
            if cache is None:
                working = _next_working_set(dual, working)
                self._solve_part(matrix, dual, working, max(INNER * gap, tol / 2))
            elif self.steps - started > pivot_after and _crawls(dual, self.steps - started):
                self._pivot(cache, dual, tol)
                pivot_after = 4 * (self.steps - started)
            else:
                used = cache.used
                self.steps += take_steps(cache, dual, tol, burst, survey.top - gap / 2)
                if cache.used > used:
                    continue
            if self.steps == before:
                return

    def _solve_part(
        self,
        matrix: Gram | RowCache,
        dual: Dual,
        chosen: Indices,
        tol: float,
        on_gap: Callable[[float], None] = lambda gap: None,
        spent: int = 0,
    ) -> None:
        """Solve for the chosen rows with the others held, then bring every residual up to date."""
        part, before = dual.take(chosen), dual.beta[chosen]
        self.descend(self._take(matrix, chosen), part, tol, on_gap, spent)
        change = part.beta - before
        moved = np.flatnonzero(change)
        if 8 * len(chosen) < len(dual):
            dual.residual -= matrix.product(chosen[moved], change[moved])
        else:
            others = np.delete(np.arange(len(dual)), chosen)
            dual.residual[others] -= matrix.product(chosen[moved], change[moved], others)
        dual.beta[chosen], dual.residual[chosen] = part.beta, part.residual

    def _take(self, matrix: Gram | RowCache, chosen: Indices) -> Gram | RowCache:
        if not isinstance(matrix, RowCache):
            return self.cached(matrix.take(chosen))
        if len(chosen) ** 2 <= matrix.table.size // 3:
            return matrix.take(chosen)
        return matrix.gram.take(chosen)

    def _pivot(self, cache: RowCache, dual: Dual, tol: float) -> None:
        gram = cache.gram.in_float64()
        matrix = np.empty((gram.size, padded(gram.size)))
        gram.fill(np.arange(gram.size), matrix)
        pivoting = Pivoting(matrix, dual)
        while pivoting.advance(tol) and self.allows(dual.survey()):
            self.monitor.check()
        self.steps += 1


def _is_linear(gram: Gram) -> bool:
    return isinstance(gram, ComputedGram) and gram.kernel.is_linear


def _crawls(dual: Dual, steps: int) -> bool:
    """Whether SMO has already spent what pivoting would be expected to."""
    if len(dual) > MAX_PIVOT_ROWS or steps < 10 * len(dual):
        return False
    return steps >= 10 * len(dual) + PATIENCE * int(dual.is_free().sum()) ** 2


def _next_working_set(dual: Dual, last: Indices) -> Indices:
    """The worst rows, and in up to half the places the newest free rows of the last set."""
    kept = last[dual.take(last).is_free()][: WORKING_SET // 2]
    barred = np.zeros(len(dual), bool)
    barred[kept] = True
    return np.concatenate([dual.worst(WORKING_SET - len(kept), barred), kept])
