"""Evaluating, explaining, listing and drawing."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import cosine_similarity, euclidean_distances, rbf_kernel
from sklearn.preprocessing import StandardScaler

from analogizer.errors import InvalidInput, OverLimit
from analogizer.limits import Limits
from tests.models.model.helpers import blobs, fit, mixed


def test_evaluation_matches_scikit_learn():
    X, y = blobs(300, class_sep=0.6, weights=[0.6, 0.3])
    model = fit(X[:150], y[:150], probability=True)
    report = model.evaluate({"rows": X[150:].tolist(), "labels": y[150:].tolist()})
    y, answer = y[150:], model.predict(X[150:])
    assert report["confusion_matrix"] == metrics.confusion_matrix(y, answer.labels).tolist()
    expected = {
        "n_rows": 150,
        "accuracy": metrics.accuracy_score(y, answer.labels),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, answer.labels),
        "f1_macro": metrics.f1_score(y, answer.labels, average="macro"),
        "roc_auc": metrics.roc_auc_score(y, answer.probabilities, multi_class="ovr"),
        "log_loss": metrics.log_loss(y, answer.probabilities),
    }
    assert {name: report[name] for name in expected} == pytest.approx(expected)
    names = "precision", "recall", "f1", "support"
    ours = np.array([[line[name] for line in report["per_class"]] for name in names])
    theirs = metrics.precision_recall_fscore_support(y, answer.labels, zero_division=0)
    assert ours == pytest.approx(np.array(theirs))


def test_evaluation_takes_arrays_of_rows_and_labels():
    model = fit([[0, 0], [10, 10]], [1, 2], algorithm="knn", k=1)
    report = model.evaluate({"rows": np.array([[0, np.nan], [9, 9]]), "labels": np.array([1, 1])})
    assert report["confusion_matrix"] == [[1, 1], [0, 0]]


def test_evaluation_matches_labels_by_text_and_names_the_unseen():
    model = fit([[0], [10]], [1, 2], algorithm="knn", k=1)
    report = model.evaluate({"rows": [[0], [10], [10], [0]], "labels": ["1", "2", "2.", None]})
    assert (report["n_rows"], report["n_correct"]) == (3, 2)
    assert report["classes"] == [1, 2, "2."] and report["unseen_labels"] == ["2."]
    assert report["confusion_matrix"] == [[1, 0, 0], [0, 1, 0], [0, 1, 0]]
    assert any("'2.'" in warning for warning in report["warnings"])


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(
    "fields",
    [{}, {"multiclass": "ovr"}, {"formulation": "kernel_features"}, {"probability": True}],
)
def test_an_svm_is_explained_by_the_largest_terms_of_the_deciding_machine(fields, n_classes):
    X, y = blobs(n_classes=n_classes)
    model = fit(X, y, gamma=0.3, **fields)
    machines, listing = model.summary()["machines"], model.support_vectors(0, 1000)[0]
    answer, K = (
        model.predict(X, machines=True),
        rbf_kernel(StandardScaler().fit_transform(X), gamma=0.3),
    )
    for row, explained in enumerate(model.explain(X[:25], top=3)["explanations"]):
        at, ranking = explained["machine"], (-answer.decision_values[row]).argsort(kind="stable")
        sides = {machines[at]["positive"], machines[at]["negative"]}
        assert sides in ({ranking[0], ranking[1]}, {ranking[0], None})
        terms = {
            item["index"]: part["value"] * K[row, item["index"]]
            for item in listing
            for part in item["coefficients"]
            if part["machine"] == at
        }
        shown = {example["index"]: example["contribution"] for example in explained["examples"]}
        assert list(shown) == sorted(terms, key=lambda index: -abs(terms[index]))[:3]
        assert shown == pytest.approx({index: terms[index] for index in shown}, abs=1e-4)
        total = sum(shown.values()) + explained["rest"] + explained["intercept"]
        assert total == pytest.approx(answer.machine_values[row, at], abs=1e-3)
        assert total == pytest.approx(sum(terms.values()) + machines[at]["intercept"], abs=1e-3)


@pytest.mark.parametrize(
    ("metric", "name", "measure", "sign"),
    [
        ("euclidean", "distance", euclidean_distances, 1),
        ("cosine", "similarity", cosine_similarity, -1),
    ],
)
def test_a_knn_is_explained_by_its_neighbours(metric, name, measure, sign):
    X, y = blobs()
    ids = [f"row-{i}" for i in range(100)]
    model = fit(X[:100], y[:100], {"ids": ids}, algorithm="knn", k=3, metric=metric, scale="none")
    explanations = model.explain(X[100:], top=10)["explanations"]
    for explained, line in zip(explanations, measure(X[100:], X[:100]), strict=True):
        assert explained["examples"] == [
            {
                "index": i,
                "id": ids[i],
                "label": y[i],
                "row": X[i].tolist(),
                name: pytest.approx(line[i]),
            }
            for i in (sign * line).argsort()[:3]
        ]


@pytest.mark.parametrize("kernel", ["linear", "cosine", "poly"])
def test_all_contributions_and_the_intercept_leave_no_rest(kernel):
    X, y = blobs()
    for explained in fit(X, y, kernel=kernel, scale="minmax").explain(X[:9], 999)["explanations"]:
        assert explained["rest"] == pytest.approx(0, abs=1e-3)


def test_a_baseline_is_explained_by_its_machine_alone():
    X, y = blobs()
    model = fit(X, y, algorithm="logistic")
    (explained,) = model.explain(X[:1])["explanations"]
    assert explained["examples"] == [] and model.support_vectors() == ([], 0)
    total = explained["intercept"] + explained["rest"]
    assert total == pytest.approx(model.predict(X[:1]).decision_values.max())


def test_too_many_examples_are_refused():
    X, y = blobs()
    with pytest.raises(OverLimit, match="lower top"):
        fit(X, y).explain(X, top=50, limits=Limits(max_cells=100_000))


def test_the_listing_gives_rows_as_uploaded_page_by_page():
    rows, labels = mixed()
    model = fit(rows, labels)
    items, total = model.support_vectors(0, 10**6)
    assert len(items) == total == model.summary()["n_support"]
    assert model.support_vectors(5, 7) == (items[5:12], total)
    assert model.support_vectors(10**30, 7) == ([], total)
    for item in items:
        assert item["row"] == list(rows[item["index"]].values())
        assert item["label"] == labels[item["index"]]


def grid_of(drawn):
    return [(x, y) for y in drawn["y"]["values"] for x in drawn["x"]["values"]]


def test_two_features_are_drawn_whole():
    X, y = blobs(n_features=2)
    model = fit(X, y)
    drawn = model.boundary(resolution=9)
    answer = model.predict(np.array(grid_of(drawn)), machines=True)
    assert drawn["view"] == "whole" and np.ravel(drawn["labels"]).tolist() == answer.labels
    assert drawn["decision_values"].reshape(81, 3) == pytest.approx(
        answer.decision_values, abs=1e-3
    )
    assert drawn["machine_values"].reshape(81, 3) == pytest.approx(answer.machine_values, abs=1e-3)
    places = np.array([[point["x"], point["y"]] for point in drawn["points"]])
    assert places == pytest.approx(X[model.indices])


def test_a_slice_holds_the_other_features_at_the_values_it_reports():
    model = fit(*mixed())
    drawn = model.boundary("mass", "size", 5)
    rows = [{"mass": x, "size": y, **drawn["held"]} for x, y in grid_of(drawn)]
    assert drawn["view"] == "slice" and list(drawn["held"]) == ["colour"]
    expected = model.predict(rows).decision_values
    assert drawn["decision_values"].reshape(25, 3) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("n_features", [4, 70])
def test_more_features_are_projected_on_their_principal_axes(n_features):
    rng = np.random.default_rng(0)
    X, y = blobs()
    X = X @ rng.normal(size=(4, n_features)) + rng.normal(size=(120, n_features))
    model, scaler = fit(X, y, algorithm="knn"), StandardScaler().fit(X)
    drawn, pca = model.boundary(resolution=6), PCA(2).fit(scaler.transform(X))
    places = np.array([[point["x"], point["y"]] for point in drawn["points"]])
    assert drawn["view"] == "projection" and drawn["machine_values"] is None
    assert places == pytest.approx(pca.transform(scaler.transform(X)), abs=1e-4)
    assert drawn["x"]["explained_variance"] == pytest.approx(pca.explained_variance_ratio_[0])
    rows = scaler.inverse_transform(pca.inverse_transform(np.array(grid_of(drawn))))
    assert np.ravel(drawn["labels"]).tolist() == model.predict(rows).labels


def test_one_feature_is_drawn_as_a_line():
    drawn = fit([[0], [2]], ["a", "b"], kernel="linear").boundary(resolution=4)
    assert drawn["y"] is None and drawn["labels"] == [["a", "a", "b", "b"]]


def test_a_drawing_of_many_classes_stays_bounded():
    rows = [[i, i % 7] for i in range(80)]
    drawn = fit(rows, [i // 2 for i in range(80)]).boundary(resolution=256)
    assert drawn["decision_values"].size <= 1 << 20 and drawn["machine_values"] is None
    assert len(drawn["warnings"]) == 2


@pytest.mark.parametrize(
    "axes", [("size", None), ("size", "size"), ("size", "colour"), ("nothing", "mass")]
)
def test_axes_must_be_two_numeric_features(axes):
    with pytest.raises(InvalidInput, match="size"):
        fit(*mixed()).boundary(*axes)
