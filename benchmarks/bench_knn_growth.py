"""How kNN's time and memory grow, from 100,000 rows to 1,000,000."""

from collections.abc import Callable, Iterator

from analogizer import KNNClassifier
from analogizer.knn.warmup import warm_up
from benchmarks.datasets import Dataset, generated
from benchmarks.knn_cases import predictions
from benchmarks.knn_peers import K
from benchmarks.measuring import Figure, Record, peak_memory
from benchmarks.options import Options


def run(options: Options) -> Iterator[Record]:
    if options.quick:
        return
    for width in (4, 32):
        for n_rows in (100_000, 1_000_000):
            data, usage = _data(n_rows, width), peak_memory(_prepare_fit, n_rows, width)
            yield Figure("kNN fit", data.title, usage.seconds)
            note = f"{usage.peak_bytes / data.X.nbytes:.1f}× the data"
            yield Figure("kNN fit, peak memory", data.title, usage.peak_bytes, "bytes", note=note)
            yield from predictions(data)


def _data(n_rows: int, width: int) -> Dataset:
    return generated(n_rows, width, n_classes=4, noise=0.05, n_test=500)


def _prepare_fit(n_rows: int, width: int) -> Callable[[], int]:
    warm_up()
    data = _data(n_rows, width)
    return lambda: KNNClassifier(K).fit(data.X, data.y).n_samples_fit_
