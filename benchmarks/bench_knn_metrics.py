"""Every other metric, and condensing, beside scikit-learn doing the same work."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import KNeighborsClassifier

from analogizer import KNNClassifier
from analogizer.learner import Indices
from benchmarks import datasets
from benchmarks.datasets import Dataset
from benchmarks.knn_cases import in_a_batch
from benchmarks.knn_peers import K, fastest, methods_for, same_clear_labels, scikit_learns
from benchmarks.measuring import Comparison, Figure, Record, WrongAnswer, best_time, compare
from benchmarks.options import Options
from benchmarks.targets import no_slower

METRICS = no_slower("kNN predict, other metrics")
CONDENSING = no_slower("kNN condensing")
# Xiao, Rasul and Vollgraf, table 3: standardised, k = 5, Manhattan distance, distance weights.
# An exact search scores a little more than this, so it serves as a floor.
PUBLISHED_FASHION_MNIST_ACCURACY = 0.854


def run(options: Options) -> Iterator[Record]:
    names = ["cancer"] if options.quick else ["narrow-noisy", "satimage|digits", "wide-noisy"]
    for data in datasets.available(names, options):
        yield from _metrics(data.head(n_test=200).standardised())
        yield _condensing(data.standardised())
    for data in datasets.available([] if options.quick else ["fashion-mnist"], options):
        yield from _published_result(data.standardised())


def _metrics(data: Dataset) -> Iterator[Comparison]:
    for metric in ("manhattan", "chebyshev", "cosine"):
        yield _metric(data, metric)
    for p in (1.5, 3):
        yield _metric(data, "minkowski", p=p)
    yield _metric(replace(data, X=data.X.round(), X_test=data.X_test.round()), "hamming")
    yield _dot(data)
    few = data.head(3_000)
    distances = partial(pairwise_distances, Y=few.X)
    yield _metric(replace(few, X=distances(few.X), X_test=distances(few.X_test)), "precomputed")


def _metric(data: Dataset, metric: str, **settings: Any) -> Comparison:
    ours = KNNClassifier(K, metric=metric, **settings).fit(data.X, data.y)
    methods = ["brute"] if metric in ("cosine", "hamming", "precomputed") else methods_for(data)
    peer = fastest(scikit_learns(data, methods, metric=metric, **settings), in_a_batch, data.X_test)
    return _against(ours, peer, data, " ".join([metric, *map(str, settings.values())]))


def _dot(data: Dataset) -> Comparison:
    """scikit-learn has no similarities, so its user turns the products into distances."""
    n_rows = len(data.X)
    theirs = KNeighborsClassifier(K, metric="precomputed")
    theirs.fit(np.broadcast_to(0.0, (n_rows, n_rows)), data.y)

    def peer() -> Indices:
        products = data.X_test @ data.X.T
        return theirs.predict(products.max() - products)

    return _against(KNNClassifier(K, metric="dot").fit(data.X, data.y), peer, data, "dot")


def _against(ours: KNNClassifier, peer: Any, data: Dataset, metric: str) -> Comparison:
    predict, agree = partial(ours.predict, data.X_test), same_clear_labels(ours, data.X_test)
    return compare(METRICS, f"{data.title}, {metric}", predict, {"scikit-learn": peer}, agree)


def _condensing(data: Dataset) -> Comparison:
    def labels_from(kept: Any) -> Indices:
        return KNeighborsClassifier(1).fit(data.X[kept], data.y[kept]).predict(data.X)

    def harts_rule() -> Indices:
        """scikit-learn does not condense: this keeps misjudged rows, in doubling batches."""
        truth, kept = labels_from(slice(None)), np.unique(data.y, return_index=True)[1]
        rng = np.random.default_rng(0)
        while len(wrong := np.flatnonzero(labels_from(kept) != truth)):
            kept = np.union1d(kept, rng.permutation(wrong)[: len(kept)])
        return kept

    def ours() -> Indices:
        return KNNClassifier(condense=True).fit(data.X, data.y).support_

    def agree(our_rows: Indices, theirs: Indices) -> bool:
        return np.array_equal(labels_from(our_rows), labels_from(theirs))

    note = f"keeps {len(ours()):,} rows, the peer {len(harts_rule()):,}"
    comparison = compare(CONDENSING, data.title, ours, {"scikit-learn": harts_rule}, agree)
    return replace(comparison, note=note)


def _published_result(data: Dataset) -> Iterator[Record]:
    ours = KNNClassifier(K, metric="manhattan", weights="distance").fit(data.X, data.y)
    seconds, accuracy = best_time(partial(ours.score, data.X_test, data.y_test))
    note = f"accuracy {accuracy:.2%}, published {PUBLISHED_FASHION_MNIST_ACCURACY:.1%}"
    if accuracy < PUBLISHED_FASHION_MNIST_ACCURACY:
        raise WrongAnswer(f"{data.title}, manhattan: {note}.")
    yield Figure("kNN predict, 10,000 rows", f"{data.title}, manhattan", seconds, note=note)
    few = data.head(n_test=100)
    theirs = KNeighborsClassifier(K, metric="manhattan", weights="distance").fit(data.X, data.y)
    yield _against(ours, partial(theirs.predict, few.X_test), few, "manhattan")
