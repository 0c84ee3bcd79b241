"""For a convex problem, feasible coefficients with no KKT gap are the optimum."""

import numpy as np
import pytest

from analogizer.errors import NotConverged
from analogizer.limits import Limits
from analogizer.svm.fitting import fit_svm
from analogizer.svm.settings import SVMSettings
from tests.models.svm.reference import clusters, fit, kkt_gaps, rebuilt_values


def awkward_problem(seed):
    random = np.random.default_rng(seed)
    n_rows, n_features = random.choice([12, 70, 150, 480]), random.choice([1, 2, 5, 20, 90])
    kernel = random.choice(["rbf", "rbf", "rbf", "linear", "poly", "laplacian", "cosine"])
    y = np.arange(n_rows) % random.choice([2, 2, 3])
    X = random.normal(size=(n_rows, n_features)) + y[:, None] * random.choice([0, 0.3, 3])
    if random.random() < 0.3:
        X = X[random.integers(n_rows // 3, size=n_rows)]
    if random.random() < 0.2:
        X = X.round()
    if kernel in ("rbf", "laplacian"):
        X[: random.choice([0, 1, n_rows // 3])] += random.choice([30, 1e4, 1e7])
    if kernel in ("rbf", "laplacian", "linear"):
        X += random.choice([0, 1e3, 1.7e9])
    settings = {
        "kernel": str(kernel),
        "C": 10 ** random.uniform(-4, 6),
        "gamma": 10 ** random.uniform(-4, 0.5 if kernel == "poly" else 3) / n_features,
        "coef0": float(random.choice([0, 1])),
        "degree": int(random.integers(1, 5)),
        "tol": float(random.choice([1e-3, 1e-3, 1e-5])),
        "loss": str(random.choice(["hinge", "hinge", "squared_hinge"])),
        "multiclass": str(random.choice(["ovo", "ovr"])),
    }
    return X, y, 10 ** random.uniform(-1, 1, n_rows) if random.random() < 0.3 else None, settings


def assert_optimal(svm, X, y, weights=None):
    gaps, tol = kkt_gaps(svm, X, y, weights), svm.settings.tol
    assert gaps.max() <= 1.05 * tol
    assert [machine.kkt_gap for machine in svm.machines] == pytest.approx(gaps, abs=0.05 * tol)


@pytest.mark.parametrize("seed", range(120))
def test_extreme_settings_offsets_and_duplicates_reach_the_reported_gap(seed):
    X, y, weights, settings = awkward_problem(seed)
    svm = fit(X, y, weights, **settings)
    assert_optimal(svm, X, y, weights)
    if settings["kernel"] != "linear":
        queries = X + np.random.default_rng(seed).normal(size=X.shape) * 0.01
        expected = rebuilt_values(svm, X, queries)
        assert svm.machine_values(queries) == pytest.approx(expected, rel=1e-3, abs=1e-3)


@pytest.mark.parametrize(
    ("n_rows", "n_features", "settings"),
    [
        (4000, 5, {"gamma": 0.2}),
        (10_500, 2, {"gamma": 0.5}),
        (4000, 5, {"gamma": 0.05, "C": 1000}),
        (4000, 5, {"kernel": "linear", "C": 100}),
        (4000, 5, {"kernel": "poly", "gamma": 0.2, "coef0": 1}),
        (3500, 5, {"kernel": "laplacian", "gamma": 0.2, "loss": "squared_hinge"}),
        (3200, 100, {"gamma": 0.01}),
        (1500, 200, {"gamma": 0.005, "C": 10}),
        (600, 200, {"kernel": "laplacian", "gamma": 0.005}),
    ],
)
def test_problems_large_enough_to_decompose_or_batch_are_optimal(n_rows, n_features, settings):
    X, y = clusters(n_rows, n_features)
    assert_optimal(fit(X, y, **settings), X, y)


@pytest.mark.parametrize("cache_bytes", [0, 6 << 20])
def test_a_cache_that_is_too_small_changes_only_the_time(cache_bytes):
    X, y = clusters(1200, 200)
    limits = Limits(kernel_cache_bytes=cache_bytes)
    assert_optimal(fit_svm(X, y, 2, SVMSettings(gamma=0.005), limits=limits), X, y)


def test_one_hot_rows_are_optimal():
    random = np.random.default_rng(0)
    codes = random.integers(12, size=(3500, 10))
    X, y = np.eye(12)[codes].reshape(3500, -1), (codes[:, 0] + codes[:, 1] > 11).astype(np.int64)
    assert_optimal(fit(X, y, gamma=0.1), X, y)


def test_an_indefinite_kernel_reaches_a_stationary_point():
    X, y = clusters(500, 4)
    assert_optimal(fit(X, y, kernel="sigmoid", gamma=0.5, coef0=-1, C=50), X, y)


def test_a_tolerance_below_rounding_is_refused():
    X, y = clusters(200, 4)
    with pytest.raises(NotConverged, match="rounding errors in float64"):
        fit(X, y, tol=1e-30)
