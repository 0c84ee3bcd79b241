"""Exact Euclidean kNN beside scikit-learn, its Intel extension and FAISS's flat index."""

from collections.abc import Iterator

from benchmarks import datasets
from benchmarks.knn_cases import predictions
from benchmarks.measuring import Record
from benchmarks.options import Options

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
        yield from predictions(
            data.head(n_test=1_000 if data.X.size > 1e7 else 3_000).standardised()
        )
