"""The SVMs that are timed, and the same problems as each peer would be given them."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import svm
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

from analogizer import SVMClassifier
from analogizer.learner import Floats
from benchmarks import peers
from benchmarks.datasets import Dataset

_NEARLY_HARD = 1e10


@dataclass(frozen=True)
class Case:
    data: Dataset
    kernel: str = "rbf"
    C: float = 10
    loss: str = "hinge"
    multiclass: str = "ovo"
    formulation: str = "dual"

    @property
    def title(self) -> str:
        return f"{self.data.title} {self.kernel}, C {self.C:g}"

    @property
    def gamma(self) -> float:
        """The usual gamma, but one small enough to keep the sigmoid's problem nearly convex."""
        return (0.05 if self.kernel == "sigmoid" else 1) / self.data.X.shape[1]

    def rows(self, X: Floats) -> Floats:
        """What our estimator is given."""
        return self.matrix(X) if self.kernel == "precomputed" else X

    def matrix(self, X: Floats) -> Floats:
        metric = "rbf" if self.kernel == "precomputed" else self.kernel
        return pairwise_kernels(
            X, self.data.X, metric, filter_params=True, gamma=self.gamma, coef0=0
        )

    def ours(self) -> SVMClassifier:
        return SVMClassifier(
            kernel=self.kernel, C=self.C, gamma=self.gamma, loss=self.loss,
            multiclass=self.multiclass, formulation=self.formulation,
        )  # fmt: skip


@dataclass(frozen=True)
class Peer:
    """An estimator, and what it must do to the rows first. Both count towards its time."""

    estimator: Any
    prepare: Callable[[Floats], Any] = np.asarray
    ridge: float = 0.0

    def fit(self, X: Floats, y: Any) -> "Peer":
        rows = self.prepare(X)
        self.estimator.fit(rows + self.ridge * np.eye(len(X)) if self.ridge else rows, y)
        return self

    def predict(self, X: Floats) -> Any:
        return self.estimator.predict(self.prepare(X))


def peers_for(case: Case, break_ties: bool = True) -> dict[str, tuple[Peer, type]]:
    """Each peer and the dtype that it is handed. scikit-learn comes first, as the reference."""
    found: dict[str, tuple[Peer, type]] = {
        "scikit-learn": (_peer(case, svm.SVC, break_ties), np.float64)
    }
    native = case.kernel in ("rbf", "linear", "poly", "sigmoid", "cosine")
    if native and case.loss != "squared_hinge" and (intel := peers.optional("sklearnex.svm")):
        logging.getLogger("sklearnex").setLevel(logging.ERROR)
        found["intelex"] = _peer(case, intel.SVC, break_ties), np.float32
    return found


def _peer(case: Case, svc: Any, break_ties: bool) -> Peer:
    def make(kernel: str) -> Any:
        C = case.C if case.loss == "hinge" else _NEARLY_HARD
        machine = svc(kernel=kernel, C=C, gamma=case.gamma, cache_size=2000, break_ties=break_ties)
        return OneVsRestClassifier(machine, n_jobs=-1) if case.multiclass == "ovr" else machine

    if case.formulation == "kernel_features":
        return Peer(make("linear"), case.matrix)
    if case.loss == "squared_hinge":  # A hard margin with 1/2C added to the kernel's diagonal.
        return Peer(make("precomputed"), case.matrix, ridge=0.5 / case.C)
    if case.kernel == "laplacian":
        return Peer(make("precomputed"), case.matrix)
    if case.kernel == "cosine":
        return Peer(make_pipeline(Normalizer(), make("linear")))
    return Peer(make(case.kernel))


def usual(data: Dataset, kernel: str = "rbf") -> Case:
    """Standardised, but for a9a's indicators, with a C at which the peers finish in good time."""
    data = data.head(10_000, 5_000) if data.name == "fashion-mnist" else data
    if data.name == "a9a":
        return Case(data, kernel, C=1)
    return Case(data.standardised(), kernel, C=1 if kernel == "linear" else 10)


def variants(two_class: Dataset, many_class: Dataset) -> dict[str, Case]:
    """Every other kernel, loss, multiclass mode and formulation."""
    two, many = two_class.standardised(), many_class.standardised()
    return {
        "sigmoid": Case(many, "sigmoid", C=1),
        "laplacian": Case(two, "laplacian"),
        "cosine": Case(two, "cosine", C=1),
        "precomputed": Case(two, "precomputed"),
        "squared hinge": Case(two, loss="squared_hinge"),
        "hard margin": Case(many, loss="hard_margin"),
        "one-vs-rest": Case(many, multiclass="ovr"),
        "kernel features": Case(two.head(1_500), C=1, formulation="kernel_features"),
    }
