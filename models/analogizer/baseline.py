"""A fitted logistic regression or perceptron: a line for each class, or one for two classes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from analogizer.errors import InvalidModelFile
from analogizer.learner import Arrays, Floats, Indices, Share, unshared
from analogizer.linear import linear_values, two_sided
from analogizer.svm.machines import sides_of


class Line(NamedTuple):
    """The counterpart of an SVM's machine. There is no dual problem to report on."""

    positive: int
    negative: int | None
    intercept: float
    coef: Floats
    objective: None = None
    kkt_gap: None = None
    margin: None = None


@dataclass(frozen=True)
class Baseline:
    """`coef` is (n_machines, n_features). It keeps no training rows."""

    coef: Floats
    intercepts: Floats

    @property
    def n_classes(self) -> int:
        return max(2, len(self.coef))

    @property
    def kept(self) -> Indices:
        return np.empty(0, dtype=np.int64)

    @cached_property
    def machines(self) -> list[Line]:
        lines = zip(
            sides_of(self.n_classes, "ovr"), self.intercepts.tolist(), self.coef, strict=True
        )
        return [Line(*sides, intercept, coef) for sides, intercept, coef in lines]

    def machine_values(self, X: Floats) -> Floats:
        return linear_values(X, self.coef, self.intercepts)

    def decide_from(self, machine_values: Floats) -> Floats:
        return two_sided(machine_values) if len(self.coef) == 1 else machine_values

    def decide(self, X: Floats) -> Floats:
        return self.decide_from(self.machine_values(X))

    def state(self) -> tuple[dict[str, Any], Arrays]:
        return {}, {"coef": self.coef, "intercepts": self.intercepts}

    @classmethod
    def from_state(
        cls, meta: dict[str, Any], arrays: Arrays, kept_rows: Floats, share: Share = unshared
    ) -> Self:
        coef, intercepts = arrays["coef"], arrays["intercepts"]
        shaped = intercepts.ndim == 1 and coef.shape == (len(intercepts), kept_rows.shape[1])
        sound = all(a.dtype == np.float64 and np.isfinite(a).all() for a in (coef, intercepts))
        if not shaped or not sound or len(coef) in (0, 2):
            raise InvalidModelFile("its coefficients do not match its columns and classes")
        return cls(coef, intercepts)
