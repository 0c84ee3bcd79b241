"""How the time and memory of an RBF fit grow with the rows, and the published Fashion-MNIST run."""

from collections.abc import Callable, Iterator

from analogizer import SVMClassifier
from analogizer.limits import DEFAULT_LIMITS
from analogizer.svm.warmup import warm_up
from benchmarks import datasets
from benchmarks.datasets import Dataset
from benchmarks.measuring import Figure, Record, WrongAnswer, in_child, peak_memory
from benchmarks.options import Options

_FASHION_ACCURACY = 0.897  # Xiao, Rasul and Vollgraf, table 3
_N_FEATURES = 20
_WORKING_BYTES = 100 << 20


def run(options: Options) -> Iterator[Record]:
    for n_rows in (10_000,) if options.quick else (10_000, 30_000, 100_000):
        yield from growth(f"generated {n_rows:,}×{_N_FEATURES}", _generated, n_rows)
    if not options.quick and options.fashion_mnist.is_dir():
        yield from growth("fashion-mnist 60,000×784", _fashion_mnist, options, _FASHION_ACCURACY)


def growth(
    title: str, load: Callable[..., Dataset], argument: object, published: float | None = None
) -> Iterator[Record]:
    usage = peak_memory(_prepare, load, argument)
    model = usage.answer
    accuracy, data_bytes = in_child(_judge, model, load, argument)
    gap = max(machine.kkt_gap for machine in model.machines_)
    if gap > model.tol or (published and abs(accuracy - published) > 0.005):
        raise WrongAnswer(f"{title}: KKT gap {gap:.2g}, accuracy {accuracy:.2%}.")
    note = f"{len(model.support_):,} support vectors, accuracy {accuracy:.2%}"
    yield Figure("SVM fit, time", title, usage.seconds, note=note)
    allowed = 2 * data_bytes + DEFAULT_LIMITS.kernel_cache_bytes + _WORKING_BYTES
    yield Figure("SVM fit, added memory", title, usage.peak_bytes, "bytes", at_most=allowed)


def _generated(n_rows: int) -> Dataset:
    return datasets.generated(n_rows, _N_FEATURES, noise=0.05).standardised()


def _fashion_mnist(options: Options) -> Dataset:
    return next(datasets.available(["fashion-mnist"], options)).standardised()


def _prepare(load: Callable[..., Dataset], argument: object) -> Callable[[], SVMClassifier]:
    data = load(argument)
    warm_up(fitting=True)
    return lambda: SVMClassifier(C=10, gamma="auto").fit(data.X, data.y)


def _judge(
    model: SVMClassifier, load: Callable[..., Dataset], argument: object
) -> tuple[float, int]:
    data = load(argument)
    return model.score(data.X_test, data.y_test), data.X.nbytes
