"""Predicting with SVMs beside scikit-learn, its Intel extension and ONNX Runtime.

Peers are timed on plain votes, their quickest way. So rows whose vote is tied, which we settle by
confidence, are left out when labels are compared.
"""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.svm import SVC

from analogizer.svm.warmup import warm_up
from benchmarks import datasets, peers, targets
from benchmarks.measuring import Record, compare
from benchmarks.model_cases import worker_processes
from benchmarks.options import Options
from benchmarks.svm_cases import Case, peers_for, usual, variants

SETS = {
    "rbf": "letter satimage pendigits a9a svmguide1 fashion-mnist digits narrow-noisy many-class "
    "wide-noisy",
    "linear": "satimage svmguide1",
    "poly": "pendigits wide-noisy",
}
# The peers take long to fit the largest sets, and that is timed elsewhere.
_TRAINING_ROWS, _BATCH_CELLS, _SINGLE_ROWS = 15_000, 1_000_000, 30

Predict = Callable[[Any], Any]


def run(options: Options) -> Iterator[Record]:
    warm_up(fitting=True)
    for kernel, names in SETS.items():
        for data in datasets.available(["digits"] if options.quick else names.split(), options):
            case = usual(data.head(_TRAINING_ROWS, _BATCH_CELLS // data.X.shape[1]), kernel)
            yield from predictions(case, targets.SVM_PREDICT_BATCH, targets.SVM_PREDICT_ROW)
    if not options.quick:
        two, many = datasets.generated(2_000, 30, noise=0.1), datasets.generated(2_000, 30, 5)
        with worker_processes():
            for name, case in variants(two, many).items():
                yield from predictions(case, targets.no_slower(f"SVM predict, {name}"))


def predictions(
    case: Case, batch: targets.Target, row: targets.Target | None = None
) -> Iterator[Record]:
    X, y, X_test = case.rows(case.data.X), case.data.y, case.rows(case.data.X_test)
    ours = case.ours().fit(X, y)
    theirs: dict[str, tuple[Predict, Any]] = {}
    for name, (peer, dtype) in peers_for(case, break_ties=False).items():
        peer.fit(X.astype(dtype), y)
        theirs[name] = peer.predict, X_test.astype(dtype)
        if row and type(peer.estimator) is SVC and (onnx := _onnx(peer.estimator, X)):
            theirs["ONNX Runtime"] = onnx, X_test.astype(np.float32)
    agree = partial(_agree, _is_untied(case, ours.decision_function(X_test)))

    whole = {name: partial(predict, rows) for name, (predict, rows) in theirs.items()}
    title = f"{case.title}, {len(X_test):,} rows"
    yield compare(batch, title, partial(ours.predict, X_test), whole, agree)
    if row:
        singly = {name: partial(_singly, *each) for name, each in theirs.items()}
        mine = partial(_singly, ours.predict, X_test)
        yield compare(row, case.title, mine, singly, agree, calls=_SINGLE_ROWS)


def _singly(predict: Predict, X: Any) -> Any:
    return np.concatenate([predict(X[i : i + 1]) for i in range(_SINGLE_ROWS)])


def _is_untied(case: Case, decisions: Any) -> Any:
    if decisions.ndim == 1 or case.multiclass == "ovr":
        return np.ones(len(decisions), bool)
    votes = np.sort(decisions.round(), axis=1)
    return votes[:, -1] > votes[:, -2]


def _agree(untied: Any, ours: Any, theirs: Any) -> bool:
    return np.sum((ours != theirs) & untied[: len(ours)]) <= max(1, 0.002 * len(ours))


def _onnx(model: SVC, X: Any) -> Predict | None:
    runtime, converter = peers.optional("onnxruntime"), peers.optional("skl2onnx")
    if runtime is None or converter is None:
        return None
    # With "ovo" the graph is the one operator, without the many nodes that tally one-vs-rest.
    model.decision_function_shape = "ovo"
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        graph = converter.to_onnx(model, X[:1].astype(np.float32), options={"zipmap": False})
    session = runtime.InferenceSession(graph.SerializeToString())
    label = [session.get_outputs()[0].name]
    return lambda rows: session.run(label, {"X": rows})[0]
