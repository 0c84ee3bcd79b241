"""Fitting an SVM: every machine of one model, or of every candidate in one fold of a search."""

import numpy as np

from analogizer.learner import Floats, Indices
from analogizer.limits import DEFAULT_LIMITS, Limits
from analogizer.monitor import Monitor
from analogizer.parallel import single_threaded_blas
from analogizer.svm.fitted import Fitted, Solutions
from analogizer.svm.formulations import Formulation, Problem
from analogizer.svm.learner import SVM
from analogizer.svm.machines import sides_of
from analogizer.svm.requirements import check, check_data
from analogizer.svm.scheduling import map_problems, problem_sizes
from analogizer.svm.search import held_out_decisions
from analogizer.svm.settings import SVMSettings
from analogizer.svm.small_pairs import SmallPairs

__all__ = ["check", "fit_svm", "held_out_decisions"]


def fit_svm(
    X: Floats,
    y: Indices,
    n_classes: int,
    settings: SVMSettings,
    weights: Floats | None = None,
    monitor: Monitor | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> SVM:
    """X is finite float64, every class below n_classes is in y, and weights are positive."""
    monitor = monitor or Monitor()
    check_data(X, n_classes, settings, limits)
    sides = sides_of(n_classes, settings.multiclass)
    sizes = problem_sizes(sides, y)
    monitors = monitor.split([size**2 for size in sizes])
    with single_threaded_blas():
        formulation = Formulation(settings, X, monitor)
        pairs = SmallPairs(formulation, sides, sizes, y, weights, [settings], monitors, limits)

        def solve(machine: int) -> Solutions:
            problem = Problem(formulation, sides[machine], y, weights, limits)
            return problem.solve(settings, monitors[machine], machine)

        parts = pairs.solve() + map_problems(solve, pairs.unfinished())
        fitted = Fitted.of(parts, np.arange(len(sides)), y, formulation.centre)
        return SVM(settings, n_classes, fitted, fitted.kept_rows(settings.kernel_function, X))
