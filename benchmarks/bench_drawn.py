"""The targets in Python again, on the tables that `--seed` draws."""

from collections.abc import Iterator

from analogizer.warmup import warm_up
from benchmarks import bench_search, bench_svm_fit, bench_svm_predict, drawn, knn_cases, targets
from benchmarks.datasets import Dataset
from benchmarks.measuring import Comparison, Record
from benchmarks.model_cases import worker_processes
from benchmarks.options import Options
from benchmarks.svm_cases import usual

N_TABLES, N_SEARCHES = 9, 4
_SEARCHED_ROWS = 1_500


def run(options: Options) -> Iterator[Record]:
    warm_up(fitting=True)
    with worker_processes():
        for number, data in enumerate(drawn.tables(options.seed, 1 if options.quick else N_TABLES)):
            comparisons = _comparisons(data.head(500) if options.quick else data, number)
            yield from map(drawn.judged_apart, comparisons)


def _comparisons(data: Dataset, number: int) -> Iterator[Comparison]:
    yield bench_svm_fit.fit(targets.SVM_FIT_RBF, usual(data))
    other = usual(data.head(5_000), "linear" if number % 2 else "poly")
    yield bench_svm_fit.fit(targets.SVM_FIT_LINEAR_POLY, other)
    predicting = targets.SVM_PREDICT_BATCH, targets.SVM_PREDICT_ROW
    yield from bench_svm_predict.predictions(usual(data), *predicting)
    yield from knn_cases.predictions(data.standardised())
    if number < N_SEARCHES:
        yield bench_search.svm_search(data.head(_SEARCHED_ROWS))
