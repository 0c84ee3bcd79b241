"""One binary machine, solved in the quickest arithmetic that gives float64's answer."""

import math
from dataclasses import dataclass

import numpy as np

from analogizer.errors import NotConverged
from analogizer.learner import Floats, Indices
from analogizer.monitor import Monitor
from analogizer.svm.descent import Descent
from analogizer.svm.dual import Dual
from analogizer.svm.gram import Gram, RowCache
from analogizer.svm.rounding import VALUE_ERROR, Precision, error_bound
from analogizer.svm.space import Space

# The rounding error u·p·Σ|β|q at which each precision gives way to the next, or to failure.
_SINGLE_ERROR = 1e-2
_DOUBLE_ERROR = 1e-5
_HOPELESS_ERROR = 10.0
# Aiming a little inside the tolerance leaves room for the correction that float64 then makes.
_AIM = 0.9
_ATTEMPTS = 4
# Problems this small are solved as exactly as float64 allows, since that costs nothing.
_TINY = 64
_TINY_TOL = 1e-10


class Unbounded(Exception):
    """Σα passed the limit that the caller set, by way of the rows `support`."""

    def __init__(self, support: Indices) -> None:
        super().__init__()
        self.support = support


@dataclass
class Solution:
    """`beta` = αy, and `slack` = max(0, 1 − y·f(x)), for each of the problem's rows."""

    beta: Floats
    slack: Floats
    at_bound: np.ndarray
    intercept: float
    objective: float
    kkt_gap: float
    squared_norm: float
    steps: int

    @property
    def figures(self) -> tuple[float, float, float, int]:
        return self.objective, self.kkt_gap, self.squared_norm, self.steps


class Solver:
    """Solves for `members` of a space, labelled `signs`. Each solve starts from the one before
    and reuses its kernel rows, so a rising sequence of Cs costs little more than the last."""

    def __init__(self, space: Space, members: Indices, signs: Floats, cache_bytes: int) -> None:
        self._space, self._members, self._signs = space, members, signs
        self._cache_bytes = cache_bytes
        self._exposure, self._load = space.exposure[members], space.load[members]
        self._typical = float(self._exposure.mean()) or 1.0
        self._tiny = len(members) <= _TINY
        self._precisions = [
            each for each in space.precisions if not (self._tiny and each is Precision.SINGLE)
        ]
        self._matrix: Gram | RowCache | None = None
        self._last: Dual | None = None

    def solve(
        self,
        bounds: Floats | float,
        ridge: Floats | float,
        tol: float,
        monitor: Monitor,
        max_total: float = math.inf,
    ) -> Solution:
        """Solve with 0 ≤ α ≤ bounds. Raises Unbounded once Σα passes `max_total`."""
        dual = self._start(bounds, ridge)
        descent = Descent(monitor, self._cache_bytes, max_total)
        while not self._converge(descent, dual, tol):
            if len(self._precisions) == 1:
                raise NotConverged(
                    f"The fit cannot reach tol {tol:g}, because rounding errors in float64 are "
                    "larger than that. Scale the features, lower C, or raise tol."
                )
            spoilt = not dual.survey().mass * self._precisions[0].unit < 1
            self._precisions, self._matrix = self._precisions[1:], None
            if spoilt:
                dual = Dual.at_zero(self._signs, bounds, ridge)
            else:
                self._refresh(dual, np.arange(len(dual)))
        monitor.report(1.0)
        self._last = dual
        return self._solution(dual, descent.steps)

    def _start(self, bounds: Floats | float, ridge: Floats | float) -> Dual:
        """Zero, or the last solution stretched as far as pays and the new bounds allow."""
        dual, last = Dual.at_zero(self._signs, bounds, ridge), self._last
        if last is None or not last.beta.any():
            return dual
        outputs = self._signs - last.residual - last.ridge * last.beta + dual.ridge * last.beta
        room = float(
            np.min((dual.upper - dual.lower)[last.beta != 0] / np.abs(last.beta[last.beta != 0]))
        )
        best = (self._signs @ last.beta) / max(outputs @ last.beta, 1e-300)
        stretch = min(room, best)
        np.clip(stretch * last.beta, dual.lower, dual.upper, out=dual.beta)
        if stretch == room:
            bounded = ~last.is_free() & (last.beta != 0)
            dual.beta[bounded] = (dual.lower + dual.upper)[bounded]
        dual.residual -= stretch * outputs
        return dual

    def _converge(self, descent: Descent, dual: Dual, tol: float) -> bool:
        """Descend at the current precision until float64 confirms the gap. False if it cannot."""
        precision = self._precisions[0]
        if self._matrix is None:
            self._matrix = descent.cached(self._space.gram(self._members, precision))
        gram = self._matrix.gram if isinstance(self._matrix, RowCache) else self._matrix
        # Distances from differences do not suffer from being far from the centre.
        dual.load[:] = 1.0 if precision is Precision.DIFFERENCES else self._load * self._typical
        descent.max_mass = self._max_error(tol) / precision.unit

        def report(gap: float) -> None:
            descent.monitor.report(0.95 * math.log(2 / gap) / math.log(2 / min(tol, 1.0)))

        aim = min(tol, _TINY_TOL) if self._tiny else tol
        for _ in range(_ATTEMPTS):
            aim *= _AIM
            descent.descend(self._matrix, dual, aim, report)
            survey = dual.survey()
            if not descent.allows(survey):
                if survey.total > descent.max_total and len(self._precisions) == 1:
                    raise Unbounded(np.flatnonzero(dual.beta))
                return False
            error = precision.unit * error_bound(survey.mass, survey.squares, gram.cost)
            if self._true_gap(dual, error / self._typical * self._exposure) <= tol:
                # Below its resolution, a gap is luck.
                return survey.resolution <= max(tol, VALUE_ERROR)
        return False

    def _max_error(self, tol: float) -> float:
        if self._precisions[0] is Precision.SINGLE:
            return _SINGLE_ERROR
        # Nothing checks float64, so it gives way while its errors are still far below `tol`.
        return min(_DOUBLE_ERROR, tol / 100) if len(self._precisions) > 1 else _HOPELESS_ERROR

    def _true_gap(self, dual: Dual, errors: Floats) -> float:
        """Recompute in float64 every residual that, given its error, could be an end of the gap."""
        stale = np.ones(len(dual), bool)
        while True:
            survey = dual.survey()
            # The ends may themselves move inwards, which the next turn of the loop catches.
            reach = dual.violations(survey) + 2 * errors
            doubtful = np.flatnonzero(stale & (reach >= survey.gap))
            if len(doubtful) == 0:
                return survey.gap
            before = dual.residual[doubtful]
            self._refresh(dual, doubtful)
            stale[doubtful] = False
            if (np.abs(dual.residual[doubtful] - before) > errors[doubtful]).any():
                errors = np.full(len(dual), np.inf)

    def _refresh(self, dual: Dual, rows: Indices) -> None:
        """Compute these rows' residuals from nothing, in float64."""
        involved = dual.beta != 0
        involved[rows] = True
        chosen = np.flatnonzero(involved)
        precision = self._precisions[self._precisions[0] is Precision.SINGLE]
        gram = self._space.gram(self._members[chosen], precision)
        beta = dual.beta[chosen]
        support = np.flatnonzero(beta)
        at = None if len(rows) == len(chosen) else np.searchsorted(chosen, rows)
        outputs = gram.product(support, beta[support], at)
        dual.residual[rows] = self._signs[rows] - outputs - dual.ridge[rows] * dual.beta[rows]

    def _solution(self, dual: Dual, steps: int) -> Solution:
        top, bottom, *_ = dual.survey()
        beta, free = dual.beta, dual.is_free()
        intercept = float(dual.residual[free].mean()) if free.any() else (top + bottom) / 2
        at_bound = ~free & (beta != 0)
        shortfall = np.maximum(self._signs * (dual.residual - intercept), 0)
        give = dual.ridge * beta
        total, fitted = float(self._signs @ beta), float(dual.residual @ beta)
        return Solution(
            beta=beta,
            slack=np.where(at_bound, shortfall, np.abs(give)),
            at_bound=at_bound,
            intercept=intercept,
            objective=(total + fitted) / 2,
            kkt_gap=max(top - bottom, 0.0),
            squared_norm=total - fitted - float(give @ beta),
            steps=steps,
        )
