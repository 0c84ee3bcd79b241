"""Many small classes, which one compiled loop solves from lazy rows or from shared blocks."""

import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from analogizer.errors import NotSeparable
from analogizer.svm.fitting import held_out_decisions
from analogizer.svm.settings import SVMSettings
from tests.models.svm.reference import fit, kkt_gaps

NARROW, WIDE = 6, 70


def uneven_classes(random, n_features, sizes):
    y = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    centres = random.normal(size=(len(sizes), n_features)) * 2 / n_features**0.5
    return centres[y] + random.normal(size=(len(y), n_features)), y


@pytest.mark.parametrize("n_features", [NARROW, WIDE])
@pytest.mark.parametrize("seed", range(8))
def test_classes_of_any_sizes_reach_their_optimum(seed, n_features):
    random = np.random.default_rng(seed)
    # They start anywhere in a panel, and every other time one is too large to be small.
    sizes = [1, *random.integers(2, 140, 4), *[1100] * (seed % 2)]
    X, y = uneven_classes(random, n_features, random.permutation(sizes))
    weights = random.uniform(0.2, 3, len(y))
    kernel = ("rbf", "laplacian", "poly", "cosine")[seed // 2]
    loss = random.choice(["hinge", "squared_hinge"])
    svm = fit(X, y, weights, kernel=kernel, loss=loss, C=3, gamma=1 / n_features)
    assert kkt_gaps(svm, X, y, weights).max() <= svm.settings.tol


@pytest.mark.parametrize("n_features", [NARROW, WIDE])
def test_a_path_that_outgrows_float32_still_matches_scikit_learn(n_features):
    X, y = uneven_classes(np.random.default_rng(0), n_features, [90, 60, 110, 40])
    path = [SVMSettings(C=C, gamma=0.02 / n_features) for C in (0.1, 10, 3e3)]
    outcomes = held_out_decisions(X[60:], y[60:], 4, path, X[:60])
    for settings, decisions in zip(path, outcomes, strict=True):
        reference = SVC(C=settings.C, gamma=settings.gamma, tol=1e-7).fit(X[60:], y[60:])
        assert np.isclose(decisions, reference.decision_function(X[:60]), atol=0.01).mean() > 0.98


@pytest.mark.parametrize("n_features", [NARROW, WIDE])
def test_a_given_matrix_a_hard_margin_and_kernel_features_match_scikit_learn(n_features):
    X, y = uneven_classes(np.random.default_rng(1), n_features, [70, 3, 45, 20, 66, 31, 50])
    gamma = 2 / n_features
    K = rbf_kernel(X, gamma=gamma)
    for ours, theirs, rows in (
        (fit(K, y, kernel="precomputed"), SVC(kernel="precomputed"), K),
        (fit(X, y, gamma=gamma, loss="hard_margin"), SVC(kernel="precomputed", C=1e9), X),
        (fit(X, y, gamma=gamma, formulation="kernel_features"), SVC(kernel="linear"), X),
    ):
        theirs.set_params(tol=1e-7, decision_function_shape="ovo").fit(K, y)
        assert -ours.machine_values(rows) == pytest.approx(theirs.decision_function(K), abs=0.01)


def test_one_inseparable_pair_among_many_ends_a_hard_margin():
    X, y = uneven_classes(np.random.default_rng(2), NARROW, [20] * 6)
    X[np.flatnonzero(y == 4)[0]] = X[np.flatnonzero(y == 2)[0]]
    with pytest.raises(NotSeparable):
        fit(X, y, loss="hard_margin")
