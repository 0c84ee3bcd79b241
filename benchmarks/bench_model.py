"""What a model does besides predicting, beside the same work done with scikit-learn."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from sklearn import metrics
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Perceptron
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import SVC

from analogizer.model import Model
from analogizer.modelfile import load_model, save_model
from analogizer.warmup import warm_up
from benchmarks import datasets
from benchmarks.datasets import Dataset
from benchmarks.measuring import Record, compare, same_labels
from benchmarks.model_cases import fitted, scaled, table_of, worker_processes
from benchmarks.options import Options
from benchmarks.targets import no_slower

SETS = ("cancer", "satimage|digits", "a9a|wide-noisy", "letter|many-class")
TOP = 5


def run(options: Options) -> Iterator[Record]:
    warm_up(fitting=True)
    with worker_processes():
        yield from _cases(options)


def _cases(options: Options) -> Iterator[Record]:
    for data in datasets.available(SETS[:1] if options.quick else SETS, options):
        data = data.head(3_000, 1_000)
        table, svc = table_of(data), scaled(SVC(cache_size=2000, break_ties=True))
        svm, svc = fitted(table), svc.fit(data.X, data.y)
        knn, neighbours = fitted(table, algorithm="knn"), scaled(KNeighborsClassifier())
        neighbours.fit(data.X, data.y)
        knn.learner.prepare()
        yield from _probability(data)
        yield from _baselines(data)
        yield _evaluate(data, svm, svc)
        yield _boundary(data, svm, svc)
        yield _listing(data, svm, svc)
        yield _explain_knn(data, knn, neighbours)
        if data.n_classes == 2:
            yield _explain_svm(data, svm, svc)
        yield from _files(data, "SVM", svm, svc)
        yield from _files(data, "kNN", knn, neighbours)


def _against(work: str, case: str, ours: Any, theirs: Any, agree: Any) -> Record:
    return compare(no_slower(work), case, ours, {"scikit-learn": theirs}, agree)


def _probability(data: Dataset) -> Iterator[Record]:
    def loss(probabilities: np.ndarray) -> float:
        return metrics.log_loss(data.y_test, probabilities, labels=range(data.n_classes))

    def as_good(ours: Model, theirs: Any) -> bool:
        fits[:] = ours, theirs
        ours_loss = loss(ours.predict(data.X_test).probabilities)
        return ours_loss <= 1.05 * loss(theirs.predict_proba(data.X_test))

    fits: list[Any] = []
    peer = CalibratedClassifierCV(scaled(SVC(cache_size=2000)), ensemble=False, n_jobs=-1)
    ours, theirs = (
        partial(fitted, table_of(data), probability=True),
        partial(peer.fit, data.X, data.y),
    )
    yield _against("Probability, fit", data.title, ours, theirs, as_good)
    yield _against(
        "Probability, predict",
        data.title,
        lambda: fits[0].predict(data.X_test).probabilities,
        lambda: fits[1].predict_proba(data.X_test),
        lambda ours, theirs: loss(ours) <= 1.05 * loss(theirs),
    )


def _baselines(data: Dataset) -> Iterator[Record]:
    """Both sides fit with scikit-learn, after learning medians and scales."""

    def as_good(ours: Model, theirs: Pipeline) -> bool:
        accuracy = np.mean(ours.predict(data.X_test).labels == data.y_test)
        return accuracy >= theirs.score(data.X_test, data.y_test) - 0.02

    learners = {"logistic": LogisticRegression(max_iter=1_000), "perceptron": Perceptron()}
    for algorithm, learner in learners.items():
        peer = make_pipeline(SimpleImputer(strategy="median"), scaled(learner))
        ours = partial(fitted, table_of(data), algorithm=algorithm)
        theirs = partial(peer.fit, data.X, data.y)
        yield _against(f"Fit, {algorithm}", data.title, ours, theirs, as_good)


def _evaluate(data: Dataset, model: Model, svc: Pipeline) -> Record:
    def theirs() -> float:
        answers = svc.predict(data.X_test)
        metrics.confusion_matrix(data.y_test, answers)
        metrics.precision_recall_fscore_support(data.y_test, answers, zero_division=0)
        return metrics.accuracy_score(data.y_test, answers)

    table = table_of(data, test=True)
    agree = partial(np.isclose, atol=0.003)
    return _against(
        "Evaluate", data.title, lambda: model.evaluate(table)["accuracy"], theirs, agree
    )


def _boundary(data: Dataset, model: Model, svc: Pipeline) -> Record:
    """The peer is given the plane and the grid, and has only to answer and to place the rows."""
    drawn, plane = model.boundary(), PCA(2).fit(data.X[:10])
    plane.mean_, plane.components_ = model.plane.mean, model.plane.axes
    grid = np.stack(np.meshgrid(drawn["x"]["values"], drawn["y"]["values"]), -1).reshape(-1, 2)

    def theirs() -> np.ndarray:
        plane.transform(svc[-1].support_vectors_)
        values = svc[-1].decision_function(plane.inverse_transform(grid))
        return values > 0 if values.ndim == 1 else values.argmax(axis=1)

    ours = lambda: model.boundary()["labels"]  # noqa: E731
    return _against("Boundary, 64 × 64", data.title, ours, theirs, same_labels(0.995))


def _listing(data: Dataset, model: Model, svc: Pipeline) -> Record:
    """scikit-learn keeps no slack, so the peer has to compute each support vector's f(x)."""

    def theirs() -> list[dict[str, Any]]:
        learner = svc[-1]
        values = learner.decision_function(learner.support_vectors_).tolist()
        columns = learner.support_.tolist(), data.X[learner.support_].tolist(), values
        return [
            {"index": index, "row": row, "f": f, "coefficients": coefficients}
            for index, row, f, coefficients in zip(
                *columns, learner.dual_coef_.T.tolist(), strict=True
            )
        ]

    def agree(ours: list[Any], theirs: list[Any]) -> bool:
        first, second = ({tuple(item["row"]) for item in items} for items in (ours, theirs))
        return len(first & second) >= 0.98 * len(first | second)

    return _against(
        "Listing", data.title, lambda: model.support_vectors(0, 10_000)[0], theirs, agree
    )


def _examples(data: Dataset, indices: np.ndarray, amounts: np.ndarray, name: str) -> list[Any]:
    lines = indices.tolist(), data.y[indices].tolist(), data.X[indices].tolist(), amounts.tolist()
    return [
        {
            "examples": [
                dict(zip(("index", "label", "row", name), each, strict=True))
                for each in zip(*line, strict=True)
            ]
        }
        for line in zip(*lines, strict=True)
    ]


def _explain(data: Dataset, model: Model, theirs: Any, name: str, tolerance: float) -> Record:
    def agree(*answers: list[Any]) -> bool:
        sizes = [[[abs(e[name]) for e in one["examples"]] for one in answer] for answer in answers]
        return np.isclose(*sizes, atol=tolerance).mean() >= 0.99

    ours = lambda: model.explain(data.X_test, TOP)["explanations"]  # noqa: E731
    return _against(
        f"Explain, {model.record['params']['algorithm']}", data.title, ours, theirs, agree
    )


def _explain_knn(data: Dataset, model: Model, neighbours: Pipeline) -> Record:
    def theirs() -> list[Any]:
        distances, indices = neighbours[-1].kneighbors(neighbours[0].transform(data.X_test))
        np.eye(data.n_classes)[data.y[indices]].sum(axis=1).argmax(axis=1)
        return _examples(data, indices, distances, "distance")

    return _explain(data, model, theirs, "distance", 1e-5)


def _explain_svm(data: Dataset, model: Model, svc: Pipeline) -> Record:
    def theirs() -> list[Any]:
        learner, Z = svc[-1], svc[0].transform(data.X_test)
        terms = metrics.pairwise.rbf_kernel(Z, learner.support_vectors_, learner._gamma)
        terms *= learner.dual_coef_
        np.sign(terms.sum(axis=1) + learner.intercept_)
        top = np.abs(terms).argpartition(-TOP, axis=1)[:, -TOP:]
        order = (-np.abs(np.take_along_axis(terms, top, 1))).argsort(axis=1)
        top = np.take_along_axis(top, order, 1)
        return _examples(
            data, learner.support_[top], np.take_along_axis(terms, top, 1), "contribution"
        )

    return _explain(data, model, theirs, "contribution", 0.02)


def _files(data: Dataset, kind: str, model: Model, pipeline: Pipeline) -> Iterator[Record]:
    """Loading is timed to the first answer, and ours includes checking the file."""
    case, rows = f"{kind}, {data.title}", data.X_test
    our_labels, their_labels = model.predict(rows).labels, pipeline.predict(rows).tolist()

    def intact(*_: Any) -> bool:
        ours_intact = load_model(ours).predict(rows).labels == our_labels
        return ours_intact and joblib.load(theirs).predict(rows).tolist() == their_labels

    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "ours"), Path(folder, "theirs")
        saving = partial(save_model, model, ours), partial(joblib.dump, pipeline, theirs)
        yield _against("Export", case, *saving, intact)
        yield _against(
            "Cold load",
            case,
            lambda: load_model(ours).predict(rows[:1]).labels,
            lambda: joblib.load(theirs).predict(rows[:1]).tolist(),
            lambda *firsts: firsts == (our_labels[:1], their_labels[:1]),
        )
