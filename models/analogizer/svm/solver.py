"""One binary machine, solved in the quickest arithmetic that gives float64's answer."""

import math

import numpy as np

from analogizer.errors import NotConverged
from analogizer.learner import Floats, Indices
from analogizer.monitor import Monitor
from analogizer.svm.descent import Descent, Matrix
from analogizer.svm.dual import Dual, Survey
from analogizer.svm.fitted import Solved
from analogizer.svm.gram import RowCache
from analogizer.svm.rounding import VALUE_ERROR, Precision, error_bound
from analogizer.svm.space import Space

# The rounding error u·p·Σ|β|q at which the last resort gives way.
_HOPELESS_ERROR = 10.0
# Aiming a little inside the tolerance leaves room for the correction that float64 then makes.
_AIM = 0.9
_ATTEMPTS = 4
_SAMPLE, _SAFETY = 60, 8
# Problems this small are solved as exactly as float64 allows, since that costs nothing.
TINY = 64
TINY_TOL = 1e-10


class Unbounded(Exception):
    """Σα passed the limit that the caller set, by way of the rows `support`."""

    def __init__(self, support: Indices) -> None:
        super().__init__()
        self.support = support


class Solver:
    """Solves for `members` of a space, labelled `signs`. Each solve starts from the one before
    and reuses its kernel rows, so a rising sequence of Cs costs little more than the last."""

    def __init__(self, space: Space, members: Indices, signs: Floats, cache_bytes: int) -> None:
        self._space, self._members, self._signs = space, members, signs
        self._cache_bytes = cache_bytes
        self._exposure, self._load = space.exposure[members], space.load[members]
        self._typical = float(self._exposure.sum()) / len(members) or 1.0
        self._tiny = len(members) <= TINY
        self._precisions = [
            each for each in space.precisions if not (self._tiny and each is Precision.SINGLE)
        ]
        self._matrix: Matrix | None = None
        self._last: Dual | None = None

    @property
    def is_warm(self) -> bool:
        return self._last is not None

    def solve(
        self,
        bounds: Floats | float,
        ridge: Floats | float,
        tol: float,
        monitor: Monitor,
        prove: bool = True,
        max_total: float = math.inf,
    ) -> Solved:
        """Solve with 0 ≤ α ≤ bounds. Raises Unbounded once Σα passes `max_total`.

        Without `prove`, float64 confirms the gap only if rounding could be as large as `tol`.
        """
        dual = Dual.at_zero(self._signs, bounds, ridge)
        if self._last is not None:
            dual.start_from(self._last)
        descent = Descent(monitor, self._cache_bytes, max_total)
        while not self._converge(descent, dual, tol, 0.0 if prove else tol):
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
        return Solved(*dual.solution(self._signs), descent.steps)

    def _converge(self, descent: Descent, dual: Dual, tol: float, harmless: float) -> bool:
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

        aim = min(tol, TINY_TOL) if self._tiny else tol
        for _ in range(_ATTEMPTS):
            aim *= _AIM
            survey = descent.descend(self._matrix, dual, aim, report)
            if not descent.allows(survey):
                if survey.total > descent.max_total and len(self._precisions) == 1:
                    raise Unbounded(np.flatnonzero(dual.beta))
                return False
            if self._true_gap(dual, survey, float(gram.cost), harmless) <= tol:
                # Below its resolution, a gap is luck.
                return survey.resolution <= max(tol, VALUE_ERROR)
        return False

    def _max_error(self, tol: float) -> float:
        return self._precisions[0].allowance(tol) if len(self._precisions) > 1 else _HOPELESS_ERROR

    def _true_gap(self, dual: Dual, survey: Survey, width: float, harmless: float) -> float:
        """Recompute in float64 every residual that, given its error, could be an end of the gap."""
        unit, error = self._precisions[0].unit, error_bound(survey.mass, survey.squares, width)
        if unit * error < harmless:
            return survey.gap
        exposure, stale = self._exposure * (unit / self._typical), np.ones(len(dual), bool)
        own_errors = np.abs(dual.beta) * dual.load * error_bound(0.0, 1.0, width)
        while True:
            # The ends may themselves move inwards, which the next turn of the loop catches.
            reach = dual.violations(survey) + 2 * (error + own_errors) * exposure
            doubtful = np.flatnonzero(stale & (reach >= survey.gap))
            if len(doubtful) == 0:
                return survey.gap
            # The bound is generous, so a sample shows what the errors really are.
            sampling = len(doubtful) > 4 * _SAMPLE and stale.all()
            rows = doubtful[:: len(doubtful) // _SAMPLE] if sampling else doubtful
            before = dual.residual[rows]
            self._refresh(dual, rows)
            survey, stale[rows] = dual.survey(), False
            seen = (np.abs(dual.residual[rows] - before) / (exposure[rows] + 1e-300)).max()
            if seen > error or (sampling and _SAFETY * seen < error):
                error = _SAFETY * seen

    def _refresh(self, dual: Dual, rows: Indices) -> None:
        """Compute these rows' residuals from nothing, in float64."""
        support, members = dual.beta.nonzero()[0], self._members
        precision = self._precisions[self._precisions[0] is Precision.SINGLE]
        outputs = self._space.outputs(
            members[support], dual.beta[support], members[rows], precision
        )
        dual.residual[rows] = (self._signs - dual.ridge * dual.beta)[rows] - outputs
