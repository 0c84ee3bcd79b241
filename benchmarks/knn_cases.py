"""One data set's Euclidean kNN predictions, in a batch and a row at a time, beside every peer."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from analogizer import KNNClassifier
from benchmarks import targets
from benchmarks.datasets import Dataset
from benchmarks.knn_peers import K, Predictor, euclidean_peers, fastest, same_clear_labels
from benchmarks.measuring import Comparison, compare

_SINGLE_ROWS = 20


def in_a_batch(predict: Predictor, X: Any) -> Any:
    return predict(X)


def row_by_row(predict: Predictor, X: Any) -> Any:
    return [predict(X[i : i + 1]) for i in range(len(X))]


def predictions(data: Dataset) -> Iterator[Comparison]:
    ours = KNNClassifier(K).fit(data.X, data.y)
    peers = euclidean_peers(data)
    for target, drive, X, calls in (
        (targets.KNN_PREDICT_BATCH, in_a_batch, data.X_test, 1),
        (targets.KNN_PREDICT_ROW, row_by_row, data.X_test[:_SINGLE_ROWS], _SINGLE_ROWS),
    ):
        runs = {name: fastest(alternatives, drive, X) for name, alternatives in peers.items()}
        agree = same_clear_labels(ours, X)
        yield compare(target, data.title, partial(drive, ours.predict, X), runs, agree, calls)
