"""Fitting SVMs beside scikit-learn and its Intel extension. Answers are held-out labels."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from analogizer.svm.warmup import warm_up
from benchmarks import datasets, targets
from benchmarks.measuring import Comparison, Record, compare, same_labels
from benchmarks.model_cases import worker_processes
from benchmarks.options import Options
from benchmarks.svm_cases import Case, peers_for, usual, variants

SETS = {
    "rbf": "letter satimage pendigits a9a svmguide1 fashion-mnist digits narrow-clean narrow-noisy "
    "many-class wide-clean wide-noisy",
    "linear": "letter satimage svmguide1 digits narrow-noisy many-class wide-clean",
    "poly": "letter satimage pendigits digits narrow-noisy many-class wide-noisy",
}
SMALL_SETS = ("iris", "cancer")
_CHECKED_ROWS = 2_000


def run(options: Options) -> Iterator[Record]:
    warm_up(fitting=True)
    with worker_processes():
        yield from _fits(options)


def _fits(options: Options) -> Iterator[Record]:
    for kernel, names in SETS.items():
        target = targets.SVM_FIT_RBF if kernel == "rbf" else targets.SVM_FIT_LINEAR_POLY
        for data in datasets.available(["digits"] if options.quick else names.split(), options):
            yield fit(target, usual(data, kernel))
    for data in datasets.available(SMALL_SETS, options):
        yield fit(targets.no_slower("SVM fit, small"), usual(data))
    n_rows = 600 if options.quick else 4_000
    two, many = datasets.generated(n_rows, 30, noise=0.1), datasets.generated(n_rows, 30, 5)
    small_classes = datasets.generated(600, 30, 20, name="20 classes")
    for name, case in (*variants(two, many).items(), *variants(*[small_classes] * 2).items()):
        yield fit(targets.no_slower(f"SVM fit, {name}"), case)
    clean = datasets.generated(n_rows, 30, name="clean").standardised()
    yield fit(targets.no_slower("SVM fit, precomputed"), Case(clean, "precomputed"))


def fit(target: targets.Target, case: Case) -> Comparison:
    X, y, X_test = case.rows(case.data.X), case.data.y, case.rows(case.data.X_test[:_CHECKED_ROWS])
    # Two solutions within `tol` may part on a row at the boundary, however few rows there are.
    alike = same_labels(min(0.998, 1 - 1.5 / len(X_test)))

    def agree(ours: Any, theirs: Any) -> bool:
        """Where a few more differ, the peer's own `tol` may be why: a tighter fit decides."""
        labels, their_labels = ours.predict(X_test), theirs.predict(X_test)
        if alike(labels, their_labels) or not same_labels(0.99)(labels, their_labels):
            return alike(labels, their_labels)
        reference = peers_for(case)["scikit-learn"][0]
        names = [name for name in reference.estimator.get_params() if name.endswith("tol")]
        reference.estimator.set_params(**dict.fromkeys(names, 1e-6))
        return alike(labels, reference.fit(X, y).predict(X_test))

    theirs = {
        name: partial(peer.fit, X.astype(dtype), y)
        for name, (peer, dtype) in peers_for(case).items()
    }
    return compare(target, case.title, partial(case.ours().fit, X, y), theirs, agree)
