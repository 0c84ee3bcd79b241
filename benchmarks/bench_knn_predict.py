"""Exact Euclidean kNN beside scikit-learn, its Intel extension and FAISS's flat index."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from sklearn.neighbors import KNeighborsClassifier

from analogizer import KNNClassifier
from benchmarks import datasets
from benchmarks.knn_cases import predictions
from benchmarks.knn_peers import K, same_clear_labels
from benchmarks.measuring import Record, compare
from benchmarks.options import Options
from benchmarks.targets import no_slower

SETS = (
    "letter|many-class",
    "satimage",
    "pendigits",
    "a9a",
    "svmguide1",
    "fashion-mnist",
    "cancer",
    "digits",
    "narrow-clean",
    "wide-clean",
    "wide-noisy",
)


def run(options: Options) -> Iterator[Record]:
    for data in datasets.available(["digits"] if options.quick else SETS, options):
        data = data.head(n_test=1_000 if data.X.size > 1e7 else 3_000).standardised()
        yield from predictions(data)
        yield _fit_and_predict(data)


def _fit_and_predict(data: datasets.Dataset) -> Record:
    """Our fit builds an index, and scikit-learn's brute force none, so the batch counts too."""

    def both(estimator: Any) -> Any:
        return estimator.fit(data.X, data.y).predict(data.X_test)

    ours = KNNClassifier(K).fit(data.X, data.y)
    peers = {"scikit-learn": partial(both, KNeighborsClassifier(K))}
    agree = same_clear_labels(ours, data.X_test)
    return compare(no_slower("kNN fit and predict"), data.title, partial(both, ours), peers, agree)
