import pickle

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from analogizer import SVMClassifier
from analogizer.errors import InvalidInput
from analogizer.kernels import resolve_gamma
from tests.models.svm.reference import clusters


@parametrize_with_checks(
    [SVMClassifier(), SVMClassifier(kernel="linear", loss="squared_hinge", multiclass="ovr")]
)
def test_scikit_learns_checks_pass(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly", "sigmoid"])
def test_attributes_and_decisions_match_svc(kernel, n_classes):
    X, y = clusters(200, 8, n_classes)
    labels = np.array(list("dacb"))[y]
    options = {"kernel": kernel, "C": 0.5, "tol": 1e-7, "class_weight": "balanced"}
    ours, theirs = (
        SVMClassifier(**options).fit(X, labels),
        SVC(**options, break_ties=True).fit(X, labels),
    )
    for name in ("classes_", "support_", "n_support_", "support_vectors_", "class_weight_"):
        assert np.array_equal(getattr(ours, name), getattr(theirs, name)), name
    for name in ("dual_coef_", "intercept_", *["coef_"] * (kernel == "linear")):
        assert getattr(ours, name) == pytest.approx(getattr(theirs, name), abs=2e-3), name
    assert (ours.predict(X) == theirs.predict(X)).all()
    for shape in ("ovr", "ovo"):
        values = [
            each.set_params(decision_function_shape=shape).decision_function(X)
            for each in (ours, theirs)
        ]
        assert values[0] == pytest.approx(values[1], abs=2e-3)


@pytest.mark.parametrize("kernel", ["linear", "precomputed"])
def test_a_row_of_no_weight_is_left_out_and_indices_still_count_it(kernel):
    x = np.array([[9.0], [0.0], [2.0]])
    X = x @ x.T if kernel == "precomputed" else x
    model = SVMClassifier(kernel=kernel).fit(X, [0, 0, 1], sample_weight=[0, 1, 1])
    assert model.support_.tolist() == [1, 2]
    assert model.decision_function(X) == pytest.approx([8, -1, 1])


@pytest.mark.parametrize(
    "parameter",
    [{"C": 0}, {"gamma": "wide"}, {"kernel": "cubic"}, {"degree": 1.5}, {"tol": np.nan},
     {"cache_size": -1}, {"time_limit": 0}, {"class_weight": {0: 0}}],
)  # fmt: skip
def test_a_bad_parameter_is_named(parameter):
    with pytest.raises(InvalidInput, match=next(iter(parameter))):
        SVMClassifier(**parameter).fit([[0], [1]], [0, 1])


def test_a_misspelt_gamma_lists_the_rules():
    with pytest.raises(ValueError, match="scale, auto, median"):
        SVMClassifier(gamma="scaled").fit([[0], [1]], [0, 1])


def test_a_pickled_model_answers_batches_alike():
    X, y = clusters(400, 5, 3)
    model = SVMClassifier().fit(X, y)
    assert (
        pickle.loads(pickle.dumps(model)).decision_function(X) == model.decision_function(X)
    ).all()


def test_gamma_scale_is_scikit_learns():
    X, y = clusters(3000, 100)
    assert resolve_gamma("scale", X + 1e6, y, None) == pytest.approx(1 / (100 * X.var()))
    assert resolve_gamma("scale", X * 0, y, None) == 1


@pytest.mark.parametrize("n_features", [2, 40])
def test_gamma_median_takes_sigma_from_the_gaps_between_classes(n_features):
    X, y = clusters(301, n_features, 3)
    X[:20] = X[20:40]
    gaps = np.where(y[:, None] != y, cdist(X, X), np.inf).min(axis=1)
    sigma = np.median(gaps[gaps > 0])
    assert resolve_gamma("median", X + 1e6, y, None) == pytest.approx(1 / (2 * sigma**2))


def test_among_local_optima_it_tends_to_find_svcs():
    options, n_alike = {"kernel": "sigmoid", "C": 100, "gamma": 0.05}, 0
    for seed in range(20):
        X, y = clusters(200, 20, seed=seed)
        ours, theirs = (kind(**options).fit(X, y) for kind in (SVMClassifier, SVC))
        n_alike += np.allclose(ours.decision_function(X), theirs.decision_function(X), atol=0.1)
    assert n_alike >= 18
