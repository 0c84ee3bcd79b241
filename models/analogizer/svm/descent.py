"""Closing the KKT gap of a dual problem of any size.

A problem whose kernel rows can be cached goes to SMO, and to pivoting if SMO crawls. A larger one
is decomposed: a working set of the worst rows is solved, and the other residuals follow. Either
way, once many rows have settled at a bound, the rest are copied together and solved as a smaller
problem. Every choice counts steps, never seconds, so a fit is repeatable.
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

Matrix = Gram | RowCache
OnGap = Callable[[float], None]

_ALWAYS_CACHED = 512  # rows; also the least working set
# A cache beats decomposition up to this many rows, and more for each multiply-add in an entry.
_SMALL, _MORE_FOR_COST = 3200, 250
_SHRINK_FROM = 192
_SHRINK_SHARE = 0.5
_PART_GAP = 0.1  # the share of the gap that a part is solved to
_MOST_PIVOT_ROWS = 3200
_FOCUS_FROM, _FOCUS_SHARE, _FOCUS_GAP = 10_000, 0.3, 0.25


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

    def cached(self, gram: Gram) -> Matrix:
        """`gram` behind a cache of its rows, if that would pay and enough of them fit."""
        if gram.size <= _ALWAYS_CACHED:
            return RowCache(gram, gram.size)
        capacity = min(gram.size, self.cache_bytes // (padded(gram.size) * gram.dtype.itemsize))
        saves = isinstance(gram, ComputedGram) and not gram.is_linear
        pays = gram.size <= _SMALL + saves * _MORE_FOR_COST * gram.cost
        return RowCache(gram, capacity) if pays and 4 * capacity >= gram.size else gram

    def descend(
        self, matrix: Matrix, dual: Dual, asked: float, on_gap: OnGap | None = None, spent: int = 0
    ) -> Survey:
        """Move `dual` until its gap is within `asked`, or rounding leaves no step to take.

        `spent` is the number of steps that a larger problem has already taken on these rows.
        """
        started, shrunk_at, pivot_after = self.steps - spent, self.steps, 0
        working, burst = np.empty(0, np.int64), _burst(len(dual))
        while True:
            self.monitor.check()
            survey = dual.survey()
            tol, before = max(asked, survey.resolution), self.steps
            if not (survey.gap > tol and self.allows(survey)):
                return survey
            if on_gap:
                on_gap(survey.gap)
            cache = matrix if isinstance(matrix, RowCache) and not matrix.overflowed else None
            if len(dual) >= _SHRINK_FROM and before - shrunk_at >= (burst if cache else 1):
                unsettled = np.flatnonzero(dual.violations(survey) >= 0)
                if len(unsettled) <= _SHRINK_SHARE * len(dual):
                    self._solve_part(matrix, dual, unsettled, tol, on_gap, before - started)
                    shrunk_at = self.steps
                    if self.steps > before:
                        continue
            if cache is None and (focus := _focus(dual, survey)) is not None:
                self._solve_part(matrix, dual, focus, max(_FOCUS_GAP * survey.gap, tol), on_gap)
            elif cache is None:
                working = _next_working_set(dual, working, self._working_size(len(dual)))
                self._solve_part(matrix, dual, working, max(_PART_GAP * survey.gap, tol / 2))
            elif before - started > pivot_after and _crawls(dual, before - started):
                self._pivot(cache.gram, dual, tol)
                pivot_after = 4 * (self.steps - started)
            elif self._step(cache, dual, survey, tol, burst):
                continue
            if self.steps == before:
                return survey

    def _step(self, cache: RowCache, dual: Dual, survey: Survey, tol: float, burst: int) -> bool:
        """A burst of SMO. True if it brought new rows into the cache."""
        used = cache.used
        if not cache.is_lazy and used < len(dual):
            _fetch_worst(cache, dual, survey, tol)
            tol = tol if cache.used == len(dual) else max(tol, _PART_GAP * survey.gap)
        self.steps += take_steps(cache, dual, tol, burst, survey.top - survey.gap / 2)
        return cache.used > used

    def _working_size(self, size: int) -> int:
        """Larger sets need fewer passes over all the rows, but one core solves them."""
        wanted = min(size // 8, max(1024, size // 32), 2048, math.isqrt(self.cache_bytes // 32))
        return max(_ALWAYS_CACHED, wanted // 64 * 64)

    def _solve_part(
        self,
        matrix: Matrix,
        dual: Dual,
        chosen: Indices,
        tol: float,
        on_gap: OnGap | None = None,
        spent: int = 0,
    ) -> None:
        """Solve for the chosen rows with the others held, then bring every residual up to date."""
        part, before = dual.take(chosen), dual.beta[chosen]
        self.descend(self._take(matrix, chosen), part, tol, on_gap, spent)
        change = part.beta - before
        moved = np.flatnonzero(change)
        if 4 * len(chosen) < len(dual):
            dual.residual -= matrix.product(chosen[moved], change[moved])
        else:
            others = np.delete(np.arange(len(dual)), chosen)
            dual.residual[others] -= matrix.product(chosen[moved], change[moved], others)
        dual.beta[chosen], dual.residual[chosen] = part.beta, part.residual

    def _take(self, matrix: Matrix, chosen: Indices) -> Matrix:
        if not isinstance(matrix, RowCache):
            return self.cached(matrix.take(chosen))
        if matrix.is_lazy:
            return self.cached(matrix.gram.take(chosen))
        if len(chosen) <= _ALWAYS_CACHED or len(chosen) ** 2 <= matrix.table.size // 2:
            return matrix.take(chosen)
        return matrix.gram.take(chosen)

    def _pivot(self, gram: Gram, dual: Dual, tol: float) -> None:
        matrix = np.empty((gram.size, padded(gram.size)))
        gram.in_float64().fill(np.arange(gram.size), matrix)
        pivoting = Pivoting(matrix, dual)
        while pivoting.advance(tol) and self.allows(dual.survey()):
            self.monitor.check()
        self.steps += 1


def _burst(size: int) -> int:
    """SMO's steps between two looks at the problem: enough to outweigh the cost of looking."""
    return size // 8 + 300 + 1_000_000 // (size + 400)


def _fetch_worst(cache: RowCache, dual: Dual, survey: Survey, tol: float) -> None:
    """Costly rows are quicker in batches: add those of the worst violators to the cache."""
    if len(dual) * cache.gram.cost <= 40_000:  # So few that choosing costs more than computing.
        wanted = np.flatnonzero(cache.slots < 0)
    else:
        worst = dual.worst(64 + cache.used // 8, cache.slots >= 0)
        wanted = worst[dual.take(worst).violations(survey) > max(tol, 0.3 * survey.gap)]
    if len(wanted):
        cache.fetch(wanted[: cache.room])


def _crawls(dual: Dual, steps: int) -> bool:
    """Whether SMO has already spent what pivoting would be expected to."""
    if len(dual) > _MOST_PIVOT_ROWS or steps < 10 * len(dual):
        return False
    return steps >= 10 * len(dual) + int(dual.is_free().sum()) ** 2 / 8


def _focus(dual: Dual, survey: Survey) -> Indices | None:
    """In a large problem, the free rows and those nearest to moving. Working sets drawn from them
    need not update the others every time."""
    if len(dual) < _FOCUS_FROM or survey.total == 0:
        return None
    free = dual.is_free()
    kept, count = np.flatnonzero(free), int(_FOCUS_SHARE * len(dual))
    if 2 * len(kept) > count:
        return None
    return np.sort(np.concatenate([kept, dual.worst(count - len(kept), free)]))


def _next_working_set(dual: Dual, last: Indices, size: int) -> Indices:
    """The worst rows, and in up to half the places the newest free rows of the last set."""
    kept = last[dual.take(last).is_free()][: size // 2]
    barred = np.zeros(len(dual), bool)
    barred[kept] = True
    return np.concatenate([dual.worst(size - len(kept), barred), kept])
