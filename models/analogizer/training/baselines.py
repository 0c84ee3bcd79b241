"""Logistic regression and the perceptron, fitted by scikit-learn."""

import threading
import warnings

import numpy as np

from analogizer.baseline import Baseline
from analogizer.errors import NotConverged
from analogizer.learner import Floats, Indices
from analogizer.monitor import Monitor
from analogizer.spec import Params

# Up to this many coefficients, forming the Hessian costs less than the steps it saves.
_MOST_FOR_CHOLESKY = 150
_STEPS_A_ROUND = 20
_ROUNDS = 50
# Warning filters belong to the process, so only one thread at a time may change them.
_filters = threading.Lock()


def fit_baseline(
    X: Floats, y: Indices, weights: Floats | None, params: Params, monitor: Monitor
) -> Baseline:
    fit = _logistic if params["algorithm"] == "logistic" else _perceptron
    with _filters, warnings.catch_warnings(action="ignore"):
        monitor.check()
        try:
            coef, intercepts = fit(X, y, weights, params, monitor)
        except ValueError as overflow:
            raise _not_converged(params) from overflow
    if not (np.isfinite(coef).all() and np.isfinite(intercepts).all()):
        raise _not_converged(params)
    monitor.check()
    monitor.report(1)
    return Baseline(np.ascontiguousarray(coef), np.ascontiguousarray(intercepts))


def _logistic(
    X: Floats, y: Indices, weights: Floats | None, params: Params, monitor: Monitor
) -> tuple[Floats, Floats]:
    from sklearn.linear_model import LogisticRegression

    n_lines = 1 if y.max() == 1 else y.max() + 1
    solver = "newton-cholesky" if n_lines * X.shape[1] <= _MOST_FOR_CHOLESKY else "newton-cg"
    # The solver tests the mean gradient, in which a rare class hardly shows.
    totals = np.bincount(y, weights)
    tol = params["tol"] * totals.min() / totals.sum()
    # Short rounds, each from where the last stopped, let the time limit and a cancel take effect.
    regression = LogisticRegression(
        C=params["C"], tol=tol, solver=solver, max_iter=_STEPS_A_ROUND, warm_start=True
    )
    # The intercept is not penalised, so centring leaves the answer as it is, and easier to find.
    center = X.mean(axis=0)
    X = X - center
    for finished in range(_ROUNDS):
        if regression.fit(X, y, sample_weight=weights).n_iter_.max() < _STEPS_A_ROUND:
            return regression.coef_, regression.intercept_ - regression.coef_ @ center
        monitor.check()
        monitor.report(1 - 0.5 ** (finished + 1))
    raise _not_converged(params)


def _perceptron(
    X: Floats, y: Indices, weights: Floats | None, params: Params, monitor: Monitor
) -> tuple[Floats, Floats]:
    from sklearn.linear_model import Perceptron

    perceptron = Perceptron(tol=params["tol"], random_state=params["seed"])
    perceptron.fit(X, y, sample_weight=weights)
    return perceptron.coef_, perceptron.intercept_


def _not_converged(params: Params) -> NotConverged:
    return NotConverged(
        f"The {params['algorithm']} fit did not converge. Scale the features, or raise tol."
    )
