"""The targets in Python again, on tables that nobody has tuned to: `--seed` draws their shapes."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from analogizer.warmup import warm_up
from benchmarks import bench_search, bench_svm_fit, bench_svm_predict, knn_cases, targets
from benchmarks.datasets import Dataset, generated
from benchmarks.measuring import Comparison, Record
from benchmarks.model_cases import worker_processes
from benchmarks.options import Options
from benchmarks.svm_cases import usual

N_TABLES, N_SEARCHES = 9, 4
_SEARCHED_ROWS = 1_500
_MOST_CELLS = 1_000_000  # so that the peers fit each table in seconds
# What is done to standardised Gaussian clusters.
_KINDS = {
    "smooth": lambda X: X,
    "skewed": lambda X: np.exp(X / 2),
    "counts": lambda X: np.floor(2 * X.clip(min=0)),
}


def run(options: Options) -> Iterator[Record]:
    warm_up(fitting=True)
    random = np.random.default_rng(options.seed)
    with worker_processes():
        for number in range(1 if options.quick else N_TABLES):
            data = _drawn(random, list(_KINDS)[number % len(_KINDS)])
            for record in _comparisons(data.head(500) if options.quick else data, number):
                target = replace(record.target, name=f"{record.target.name}, drawn")
                yield replace(record, target=target)


def _drawn(random: np.random.Generator, kind: str) -> Dataset:
    def between(low: int, high: int) -> int:
        return round(low * (high / low) ** random.random())

    width, n_classes = between(6, 500), int(random.choice([2, 2, 2, 3, 5, 10, 16]))
    n_rows, noise = between(1_000, min(15_000, _MOST_CELLS // width)), random.random() ** 2 / 4
    name = f"{kind}, {n_classes} classes, {noise:.0%} noise,"
    data = generated(
        n_rows, width, n_classes, noise, between(6, min(width, 60)), name=name,
        seed=int(random.integers(2**31)),
    ).standardised()  # fmt: skip
    return replace(data, X=_KINDS[kind](data.X), X_test=_KINDS[kind](data.X_test))


def _comparisons(data: Dataset, number: int) -> Iterator[Comparison]:
    yield bench_svm_fit.fit(targets.SVM_FIT_RBF, usual(data))
    other = usual(data.head(5_000), "linear" if number % 2 else "poly")
    yield bench_svm_fit.fit(targets.SVM_FIT_LINEAR_POLY, other)
    predicting = targets.SVM_PREDICT_BATCH, targets.SVM_PREDICT_ROW
    yield from bench_svm_predict.predictions(usual(data), *predicting)
    yield from knn_cases.predictions(data.standardised())
    if number < N_SEARCHES:
        yield bench_search.svm_search(data.head(_SEARCHED_ROWS))
