import numpy as np
import pytest
from sklearn import metrics
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from analogizer.errors import InvalidInput, NotSeparable, OverLimit
from analogizer.training.sample import Sample
from tests.models.model.helpers import blobs, fit, table_of


def folds_of(X, y, n_folds=5):
    return Sample.of(table_of(X, y)).folds(n_folds, 0)


def scaled(estimator):
    return Pipeline([("scale", StandardScaler()), ("learn", estimator)])


def test_folds_are_stratified_and_shuffled():
    y = np.repeat([0, 1, 2], [50, 32, 7])
    folds = folds_of(np.arange(89.0)[:, None], y)
    counts = np.array([np.bincount(y[folds == fold]) for fold in range(5)])
    assert np.ptp(counts, axis=0).max() <= 1 and np.ptp(counts.sum(axis=1)) <= 1
    assert len(set(np.diff(np.flatnonzero(folds == 0)))) > 3


@pytest.mark.parametrize(
    ("scoring", "score"),
    [
        ("balanced_accuracy", metrics.balanced_accuracy_score),
        ("accuracy", metrics.accuracy_score),
        ("f1_macro", lambda y, answers: metrics.f1_score(y, answers, average="macro")),
    ],
)
def test_every_candidate_scores_as_a_pipeline_fitted_inside_each_fold(scoring, score):
    X, y = blobs(class_sep=0.7, weights=[0.5, 0.3])
    grid = {"C": [0.3, 10], "gamma": ["scale", 2]}
    summary = fit(X, y, search=grid, scoring=scoring, tol=1e-6).summary()
    results, split = summary["search"]["results"], PredefinedSplit(folds_of(X, y))
    assert len(results) == 4
    for result in results:
        reference = scaled(SVC(tol=1e-6, break_ties=True, **result["params"]))
        assert result["score"] == pytest.approx(
            score(y, cross_val_predict(reference, X, y, cv=split))
        )
    best = max(results, key=lambda result: result["score"])
    assert summary["search"]["best_params"] == best["params"]
    assert summary["cv"][scoring] == summary["search"]["best_score"] == best["score"]
    assert summary["params"]["C"] == best["params"]["C"]


def test_roc_auc_matches_grid_search():
    X, y = blobs(n_classes=2, class_sep=0.5)
    grid = {"learn__n_neighbors": [3, 9]}
    split = PredefinedSplit(folds_of(X, y))
    reference = GridSearchCV(scaled(KNeighborsClassifier()), grid, scoring="roc_auc", cv=split)
    search = fit(X, y, algorithm="knn", search={"k": [3, 9]}, scoring="roc_auc").summary()["search"]
    expected = reference.fit(X, y).cv_results_["mean_test_score"]
    assert [result["score"] for result in search["results"]] == pytest.approx(expected)


def test_the_winner_is_refitted_on_every_row():
    X, y = blobs()
    searched = fit(X, y, search="auto")
    direct = fit(X, y, **searched.summary()["search"]["best_params"])
    assert (searched.predict(X).decision_values == direct.predict(X).decision_values).all()


def test_oversampled_rows_do_not_leak_into_their_own_test_fold():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 5)), np.arange(300) < 40
    scores = fit(X, y, resample="over", C=100, gamma=3, cv=5).summary()["cv"]
    assert scores["balanced_accuracy"] < 0.6


def test_auto_searches_only_what_the_request_leaves_open():
    X, y = blobs(20)
    search = fit(X, y, search="auto", C=3).summary()["search"]
    assert {tuple(result["params"]) for result in search["results"]} == {("gamma",)}
    search = fit(X, y, search="auto", algorithm="knn").summary()["search"]
    assert {result["params"]["k"] for result in search["results"]} == {1, 3, 5, 7, 11, 15}


def test_a_search_can_span_algorithms_and_preparations():
    X, y = blobs()
    grid = {"algorithm": ["svm", "knn", "logistic"], "scale": ["none", "minmax"], "k": [3]}
    results = fit(X, y, search=grid).summary()["search"]["results"]
    assert len(results) == 6
    for result in results:
        assert (
            result["score"] == fit(X, y, cv=5, **result["params"]).record["cv"]["balanced_accuracy"]
        )


def test_a_candidate_that_cannot_be_fitted_is_passed_over():
    X, y = blobs(class_sep=0.3)
    summary = fit(X, y, kernel="linear", search={"loss": ["hard_margin", "hinge"]}).summary()
    failed, fitted = summary["search"]["results"]
    assert failed["score"] is None and failed["error"] and fitted["score"] > 0.3
    assert "1 of 2 candidates" in summary["warnings"][0]
    with pytest.raises(NotSeparable, match="No candidate"):
        fit(X, y, kernel="linear", loss="hard_margin", search={"scale": ["none", "minmax"]})


def test_a_candidate_that_will_not_converge_does_not_use_up_the_time_limit():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1500, 3)), rng.integers(2, size=1500)
    search = fit(X, y, search={"C": [1e15, 1]}, cv=2, time_limit=6).summary()["search"]
    assert search["results"][0]["score"] is None and search["best_params"] == {"C": 1}


@pytest.mark.parametrize("algorithm", ["svm", "knn", "logistic", "perceptron"])
@pytest.mark.parametrize("labels", ["ab", "abb", "abc", "aaaaabbbbbc", "abbbbbccccc"])
def test_tiny_classes_earn_a_warning_and_no_failure(algorithm, labels):
    rows = [[ord(label) * 10 + i] for i, label in enumerate(labels)]
    model = fit(rows, list(labels), algorithm=algorithm, search="auto", probability=True)
    assert "fewer rows than" in model.summary()["warnings"][0]
    assert model.predict(rows).probabilities.sum(axis=1) == pytest.approx(1)


def test_a_class_missing_from_a_fold_leaves_the_columns_aligned():
    rows = [[-50], *([x] for x in range(5)), *([x + 20] for x in range(5))]
    scores = fit(rows, list("abbbbbccccc"), kernel="linear", C=100, cv=5).summary()["cv"]
    assert scores["accuracy"] == pytest.approx(10 / 11)


def test_searches_that_are_too_large_or_mixed_are_refused():
    many = list(range(1, 1001))
    with pytest.raises(OverLimit, match="1,000,000,000 candidates"):
        fit([[0], [1]], [0, 1], search={"C": many, "gamma": many, "tol": many})
    with pytest.raises(InvalidInput, match="only one kind"):
        fit([[1, 0], [0, 1]], [0, 1], search={"kernel": ["rbf", "precomputed"]})


def test_an_automatic_search_tries_only_what_can_honour_row_weights():
    X, y = blobs(40)
    summary = fit(X, y, {"weights": [1, 2] * 20}, algorithm="knn", search="auto").summary()
    assert all(result["score"] is not None for result in summary["search"]["results"])
