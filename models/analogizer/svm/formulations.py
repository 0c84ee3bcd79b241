"""Each loss and formulation, as a dual problem for the one solver."""

from dataclasses import replace

import numpy as np

from analogizer.kernels import GIVEN, Kernel
from analogizer.learner import Floats, Indices
from analogizer.limits import Limits
from analogizer.monitor import Monitor
from analogizer.parallel import core_count
from analogizer.svm import points
from analogizer.svm.fitted import INTERCEPT, N_TERMS, Solutions, Solved
from analogizer.svm.hard_margin import solve_hard_margin
from analogizer.svm.machines import Sides, members_of
from analogizer.svm.points import Points
from analogizer.svm.settings import SVMSettings
from analogizer.svm.solver import Solver
from analogizer.svm.space import Rows, Space

# Costs beyond these are no different from them in float64, and their squares stay finite.
_LEAST_COST, _MOST_COST = 1e-70, 1e70
_RUNG, _MOST_RUNGS, _RUNG_TOL = 8.0, 12, 0.1
_LOWEST_RUNG = 0.5  # C times a typical k(x, x)
_LADDER_FROM = 450  # rows


class Formulation:
    """The training rows as the solver sees them. kernel_features is a linear SVM whose features
    are each row's similarities to all the rows, so its w is θ."""

    def __init__(
        self, settings: SVMSettings, X: Floats, monitor: Monitor, rows: Rows | None = None
    ) -> None:
        kernel = settings.kernel_function
        self.on_features = settings.formulation == "kernel_features"
        if kernel.measure == GIVEN:
            self.centre = np.zeros(X.shape[1])
        else:
            rows = rows or Rows(kernel, X)
            # θ does not sum to 0, so it cannot be moved to another origin as αy can.
            self.centre = rows.centre * (not (self.on_features and kernel.is_linear))
        if self.on_features:
            features = X if kernel.measure == GIVEN else _similarities(kernel, X)
            self.space = Space(Kernel.named("linear"), features, monitor.check)
        else:
            self.space = Space(kernel, X, monitor.check, rows)

    def finished(self, solutions: Solutions) -> Solutions:
        """The machines as a model holds them: for kernel_features, a θ for every row."""
        if not self.on_features or len(solutions.figures) == 0:
            return solutions
        features, figures = self.space.rows, solutions.figures.copy()
        assert features is not None
        n_machines, n_rows = len(figures), len(features.centre)
        places = np.arange(n_machines).repeat(figures[:, N_TERMS].astype(int)), solutions.rows
        beta, slack, at_bound = (np.zeros((n_machines, n_rows), t.dtype) for t in solutions[2:])
        beta[places], slack[places], at_bound[places] = solutions[2:]
        support = np.flatnonzero(beta.any(axis=0))
        theta = beta[:, support] @ features.some(support).rows[: len(support)]
        figures[:, N_TERMS] = n_rows
        figures[:, INTERCEPT] -= theta @ features.centre
        every = np.tile(np.arange(n_rows), n_machines)
        return Solutions(figures, every, theta.ravel(), slack.ravel(), at_bound.ravel())


class Problem:
    """One machine's rows. Solving it again with another C or loss starts from the last solution."""

    def __init__(
        self,
        formulation: Formulation,
        sides: Sides,
        y: Indices,
        weights: Floats | None,
        limits: Limits,
        prove: bool = True,
    ) -> None:
        self._formulation, self._space = formulation, formulation.space
        self._members, signs = members_of(sides, y)
        # An indefinite kernel has many local optima. With the signs as LIBSVM has them, SMO takes
        # LIBSVM's path, and so tends to find the one that scikit-learn users know.
        self._signs = -signs
        self._weights = None if weights is None else weights[self._members]
        # Each core may hold a cache, and a shrunken problem's cache adds half to its parent's.
        cache_bytes = limits.kernel_cache_bytes * 2 // (3 * core_count())
        self._solver = Solver(self._space, self._members, self._signs, cache_bytes)
        self._prove = prove

    def solve(self, settings: SVMSettings, monitor: Monitor, number: int) -> Solutions:
        solution = self._solve(settings, monitor).flipped()
        solution = solution._replace(rows=self._members[solution.rows])
        return self._formulation.finished(solution.numbered(number))

    def _solve(self, settings: SVMSettings, monitor: Monitor) -> Solved:
        if settings.loss == "hard_margin":
            problem = self._solver, self._space, self._members, self._signs
            return solve_hard_margin(*problem, settings.tol, monitor)
        if not self._solver.is_warm:
            (unreported,) = monitor.split([0])
            for C in self._ladder(settings.C):
                self._solve_soft(replace(settings, C=C, tol=_RUNG_TOL), unreported, prove=False)
        return self._solve_soft(settings, monitor, self._prove)

    def _ladder(self, C: float) -> list[float]:
        """Smaller Cs to pass through. Under a linear kernel most rows at their bound stay there as
        C grows, and one stretch takes them where SMO would need ever more steps."""
        if not self._space.kernel.is_linear or len(self._members) < _LADDER_FROM:
            return []
        rungs = (C / _RUNG**height for height in range(_MOST_RUNGS, 0, -1))
        typical_value = float(np.square(self._space.load[self._members]).mean())
        return [rung for rung in rungs if rung * typical_value >= _LOWEST_RUNG]

    def _solve_soft(self, settings: SVMSettings, monitor: Monitor, prove: bool) -> Solved:
        costs = costs_of(settings, self._weights)
        bounds, ridge = (np.inf, 0.5 / costs) if settings.loss == "squared_hinge" else (costs, 0.0)
        return self._solver.solve(bounds, ridge, settings.tol, monitor, prove)


def costs_of(settings: SVMSettings, weights: Floats | None) -> Floats | float:
    C = min(max(float(settings.C), _LEAST_COST), _MOST_COST)
    return C if weights is None else C * weights.clip(_LEAST_COST, _MOST_COST)


def _similarities(kernel: Kernel, X: Floats) -> Floats:
    """The kernel matrix in float64, with distances from differences."""
    kernel = kernel.by_differences()
    rows = Points.of(kernel, kernel.inputs(X), np.zeros(X.shape[1]), np.float64)
    matrix = np.empty((len(X), len(rows.rows)))
    points.fill(kernel, rows, np.arange(len(X)), rows, matrix)
    return np.ascontiguousarray(matrix[:, : len(X)])
