import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Perceptron
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from analogizer.errors import InvalidInput, InvalidTable, NotConverged, Stopped
from analogizer.monitor import Monitor
from analogizer.spec import inherit
from analogizer.training import train
from analogizer.training.sample import Sample
from tests.models.model.helpers import blobs, fit, mixed, table_of

ALGORITHMS = ["svm", "knn", "logistic", "perceptron"]


def two_sided(values):
    return np.column_stack([-values, values]) if values.ndim == 1 else values


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 3.0}])
@pytest.mark.parametrize(
    ("fields", "reference"),
    [
        ({"tol": 1e-6}, SVC(tol=1e-6, break_ties=True)),
        ({"algorithm": "logistic", "C": 2, "tol": 1e-8}, LogisticRegression(C=2, tol=1e-10)),
        ({"algorithm": "perceptron"}, Perceptron(random_state=0)),
    ],
)
def test_weighted_fits_match_scikit_learn(fields, reference, class_weight, n_classes):
    X, y = blobs(n_classes=n_classes, weights=[0.2, 0.5][: n_classes - 1])
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    factors = np.array([3.0 if class_weight == {0: 3.0} else 1.0, 1, 1])
    if class_weight == "balanced":
        factors = weights.sum() / n_classes / np.bincount(y, weights)
    asked = {"0": 3.0} if isinstance(class_weight, dict) else class_weight
    model = fit(X, y, {"weights": weights}, class_weight=asked, **fields)
    Z = StandardScaler().fit_transform(X)
    expected = reference.fit(Z, y, sample_weight=weights * factors[y]).decision_function(Z)
    assert model.predict(X).decision_values == pytest.approx(two_sided(expected), abs=2e-3)


def test_a_wide_logistic_regression_matches_scikit_learn():
    X, y = blobs(200, n_features=60)
    Z = StandardScaler().fit_transform(X)
    expected = LogisticRegression(tol=1e-10, max_iter=1000).fit(Z, y).decision_function(Z)
    answers = fit(X, y, algorithm="logistic").predict(X).decision_values
    assert answers == pytest.approx(expected, abs=0.1)


def test_class_weights_multiply_knn_votes():
    model = fit([[0], [1], [2]], ["a", "a", "b"], algorithm="knn", k=3, class_weight={"b": 6})
    assert model.predict([[0]]).decision_values[0] == pytest.approx([0.25, 0.75])


@pytest.mark.parametrize("algorithm", ["svm", "knn", "logistic"])
@pytest.mark.parametrize("probability", [False, True])
def test_each_remedy_for_lopsided_classes_finds_more_of_the_rare_one(algorithm, probability):
    y = np.arange(1200) % 12 == 0
    X = np.random.default_rng(0).normal(size=(1200, 2)) + y[:, None]

    def recall(**remedy):
        model = fit(X[:600], y[:600], algorithm=algorithm, probability=probability, **remedy)
        assert any("lopsided" in warning for warning in model.summary()["warnings"]) == (not remedy)
        return np.mean(model.predict(X[600:][y[600:] == 1]).labels)

    plain = recall()
    for remedy in {"class_weight": "balanced"}, {"resample": "over"}, {"resample": "under"}:
        assert recall(**remedy) > plain + 0.1


def test_resampling_makes_the_classes_equal():
    sample = Sample.of(table_of([[i] for i in range(13)], [0] * 10 + [1] * 3))
    params = {"class_weight": None, "seed": 0}
    over = sample.weighted(params | {"resample": "over"})
    assert over.weights[:10].tolist() == [1] * 10 and sorted(over.weights[10:]) == [3, 3, 4]
    assert sample.weighted(params | {"resample": "under"}).counts.tolist() == [3, 3]


@pytest.mark.parametrize("fields", [{"loss": "hard_margin"}, {"algorithm": "knn", "k": 1}])
def test_row_weights_that_could_change_nothing_are_refused(fields):
    with pytest.raises(InvalidInput, match="cannot be honoured"):
        fit([[0], [1], [2]], [0, 1, 1], {"weights": [1, 2, 1]}, **fields)
    assert fit([[0], [1], [2]], [0, 1, 1], {"weights": [2, 0, 2]}, **fields).record["n_rows"] == 2


def test_a_class_weight_for_an_unknown_label_is_refused():
    with pytest.raises(InvalidInput, match="'1'") as refusal:
        fit([[0], [1]], ["01", "2"], class_weight={"1": 2})
    assert refusal.value.errors[0]["loc"] == ["class_weight", "1"]


def test_rows_with_no_label_are_counted_and_keep_the_others_in_place():
    model = fit([[5], [0], [2]], [None, "a", "b"], kernel="linear")
    assert [item["index"] for item in model.support_vectors()[0]] == [1, 2]
    assert any("no label" in warning for warning in model.summary()["warnings"])


def test_a_class_that_is_never_predicted_is_named():
    X, y = blobs(200, 2, weights=[0.7], class_sep=0.1)
    (warning,) = fit(X, np.array(["common", "rare"])[y], C=0.001).summary()["warnings"]
    assert "never predicts 'rare'" in warning


def test_fractional_labels_are_classes_only_if_they_repeat():
    rows = [[x] for x in range(6)]
    assert fit(rows, [0.5, 1.5] * 3).classes == [0.5, 1.5]
    with pytest.raises(InvalidTable, match="measurements"):
        fit(rows, ["0.37", "1.52", "2.1", "0.9", "4", "3.3"])


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_same_request_gives_the_same_model(algorithm):
    rows, labels = mixed()
    fields = {"algorithm": algorithm, "probability": True, "resample": "under", "search": "auto"}
    first, again, other = (fit(rows, labels, seed=seed, **fields) for seed in (1, 1, 2))
    answers = [model.predict(rows).decision_values.tolist() for model in (first, again, other)]
    assert answers[0] == answers[1] != answers[2]


def test_the_order_of_the_rows_changes_no_knn_answer_even_through_folds_and_draws():
    rows, labels = mixed()
    fields = {"algorithm": "knn", "resample": "under", "search": "auto"}
    forward, backward = fit(rows, labels, **fields), fit(rows[::-1], labels[::-1], **fields)
    assert forward.summary()["search"] == backward.summary()["search"]
    assert (forward.predict(rows).decision_values == backward.predict(rows).decision_values).all()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_fit_reports_progress_and_obeys_a_stop_and_its_time_limit(algorithm):
    table, progress = table_of(*blobs()), []
    fields = {"algorithm": algorithm, "search": "auto", "probability": True}
    train(table, inherit({}, fields), Monitor(on_progress=progress.append))
    assert len(progress) > 5 and progress == sorted(progress) and progress[-1] == pytest.approx(1)
    with pytest.raises(Stopped):
        train(table, inherit({}, fields), Monitor(should_stop=lambda: True))
    with pytest.raises(NotConverged, match="time limit"):
        train(table, inherit(fields, {"time_limit": 1e-6}))


def test_logistic_regression_reaches_its_optimum_when_a_class_is_rare():
    y = (np.arange(5_000) < 4).astype(int)
    X = np.random.default_rng(0).normal(size=(len(y), 3)) + 2.5 * y[:, None]
    (machine,) = fit(X, y, algorithm="logistic", scale="none").summary()["machines"]
    optimum = LogisticRegression(tol=1e-10).fit(X, y)
    assert machine["coef"] == pytest.approx(optimum.coef_[0], rel=0.01)


def test_a_coef_beyond_float64_in_the_users_units_is_left_out():
    (machine,) = fit([[0.0], [1e-310]], [0, 1], kernel="linear").summary()["machines"]
    assert "coef" not in machine and machine["intercept"] == machine["scaled_intercept"]


@pytest.mark.parametrize(
    ("weights", "class_weight"),
    [([1e-320, 1, 1], "balanced"), ([1e308, 1e308, 1], None), ([1e-99, 1, 1], {"0": 1e-300})],
)
def test_weights_that_would_overflow_or_vanish_are_refused(weights, class_weight):
    fields = {"algorithm": "knn", "k": 3, "class_weight": class_weight}
    with pytest.raises(InvalidInput, match="too extreme"):
        fit([[0], [1], [2]], [0, 1, 1], {"weights": weights}, **fields)
