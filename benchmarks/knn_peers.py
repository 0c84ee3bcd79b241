"""Other libraries' exact kNN, each set up as well as it can be, and the check of their answers."""

from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Any

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from analogizer import KNNClassifier
from analogizer.learner import Floats, Indices
from benchmarks.datasets import Dataset
from benchmarks.measuring import Agreement, best_time
from benchmarks.peers import optional

K = 5
Predictor = Callable[[Any], Indices]
Peer = tuple[Predictor, type]  # and the type of number that it is fastest with


def euclidean_peers(data: Dataset) -> dict[str, list[Peer]]:
    """Each library's fitted alternatives."""
    X32 = data.X.astype(np.float32)
    methods = methods_for(data)
    peers = {"scikit-learn": scikit_learns(data, methods)}
    if intel := optional("sklearnex.neighbors"):
        fits = [intel.KNeighborsClassifier(K, algorithm=m).fit(X32, data.y) for m in methods]
        peers["intelex"] = [(fit.predict, np.float32) for fit in fits]
    if faiss := optional("faiss"):
        index = faiss.IndexFlatL2(X32.shape[1])
        index.add(X32)
        votes = np.eye(data.n_classes, dtype=np.int32)[data.y]
        peers["FAISS"] = [(lambda X: votes[index.search(X, K)[1]].sum(1).argmax(1), np.float32)]
    return peers


def methods_for(data: Dataset) -> list[str]:
    """Brute force, and the k-d tree unless it would only take long to lose."""
    n_rows, width = data.X.shape
    return ["brute", "kd_tree"] if width <= (40 if n_rows < 100_000 else 10) else ["brute"]


def scikit_learns(data: Dataset, methods: list[str], **settings: Any) -> list[Peer]:
    """Each method without and with n_jobs, which only a large batch repays."""
    fits = [KNeighborsClassifier(K, algorithm=m, **settings).fit(data.X, data.y) for m in methods]
    # Euclidean brute force has threads of its own, and ignores n_jobs.
    fits += [copy(f).set_params(n_jobs=-1) for f in fits if settings or f.algorithm != "brute"]
    return [(fit.predict, np.float64) for fit in fits]


def fastest(
    alternatives: list[Peer], drive: Callable[[Predictor, Any], Any], X: Floats
) -> Callable[[], Any]:
    """`drive(predict, X)` for the alternative that is quickest at it, by a trial."""
    runs = [partial(drive, predict, X.astype(dtype)) for predict, dtype in alternatives]
    return runs[0] if len(runs) == 1 else min(runs, key=lambda run: best_time(run)[0])


def same_clear_labels(ours: KNNClassifier, X: Floats) -> Agreement:
    """Equal labels wherever no tie decides: libraries break ties differently.

    That leaves out tied votes, and rows whose last neighbour is within float32 of the next.
    """
    values = ours.kneighbors(X, ours.n_neighbors + 1)[0]
    shares = np.sort(ours.predict_proba(X))
    clear = ~np.isclose(values[:, -1], values[:, -2], rtol=1e-4, atol=0)
    clear &= shares[:, -1] > shares[:, -2] + 1e-4

    def agree(our_labels: Any, theirs: Any) -> bool:
        same = np.ravel(our_labels)[clear] == np.ravel(theirs)[clear]
        return len(same) > 0 and same.mean() >= 0.999

    return agree
