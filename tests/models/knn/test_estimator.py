import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from analogizer import KNNClassifier

X, y = make_classification(400, 20, n_informative=6, n_classes=3, random_state=0)


def checks_that_cannot_apply(estimator):
    if estimator.metric != "precomputed":
        return {}
    return {"check_decision_proba_consistency": "It fits on a matrix that is not square."}


@parametrize_with_checks(
    [KNNClassifier(), KNNClassifier(condense=True), KNNClassifier(metric="precomputed")],
    expected_failed_checks=checks_that_cannot_apply,
)
def test_scikit_learns_checks_pass(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"weights": "distance"},
        {"p": 1, "n_neighbors": 9},
        {"p": 2.5, "weights": "distance"},
        {"p": np.inf},
    ],
)
def test_neighbours_and_shares_match_scikit_learn(settings):
    ours, theirs = (
        kind(**settings).fit(X[:300], y[:300]) for kind in (KNNClassifier, KNeighborsClassifier)
    )
    np.testing.assert_allclose(ours.predict_proba(X[300:]), theirs.predict_proba(X[300:]))
    for arguments in ((X[300:],), (X[300:], 12), ()):
        np.testing.assert_allclose(ours.kneighbors(*arguments), theirs.kneighbors(*arguments))


def test_a_row_is_never_its_own_neighbour_even_among_duplicates():
    found = KNNClassifier(2).fit(np.zeros((5, 1)), [0, 0, 0, 1, 1]).kneighbors()[1]
    assert found.tolist() == [[1, 2], [0, 2], [0, 1], [0, 1], [0, 1]]


def test_a_condensed_model_reports_training_positions():
    condensed = KNNClassifier(condense=True).fit(X, y)
    found = condensed.kneighbors(X[condensed.support_], return_distance=False)
    np.testing.assert_array_equal(found[:, 0], condensed.support_)
    assert len(condensed.support_) < len(X)


def test_folds_cut_both_axes_of_a_precomputed_matrix():
    given = cross_val_score(KNNClassifier(metric="precomputed_similarity"), X @ X.T, y)
    np.testing.assert_array_equal(given, cross_val_score(KNNClassifier(metric="dot"), X, y))


def test_changing_the_training_array_afterwards_changes_nothing():
    rows = X.copy()
    fitted = KNNClassifier(1).fit(rows, y)
    rows[:] = 0
    assert fitted.score(X, y) == 1


def test_columns_in_another_order_are_refused():
    frame = pd.DataFrame(X[:, :2], columns=["z", "a"])
    with pytest.raises(ValueError, match="same order"):
        KNNClassifier().fit(frame, y).predict(frame[["a", "z"]])


def test_pendigits_reaches_its_published_accuracy(public_data):
    train, test = (
        np.loadtxt(public_data / f"pendigits.{s}", delimiter=",") for s in ("tra", "tes")
    )
    accuracy = KNNClassifier(1).fit(train[:, :-1], train[:, -1]).score(test[:, :-1], test[:, -1])
    assert round(100 * accuracy, 2) == 97.74
