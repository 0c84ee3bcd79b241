"""Decision values to probabilities: a softmax over aⱼ·dⱼ + cⱼ·bend(dⱼ) + bⱼ, for each class j.

For two classes of an SVM this is Platt's sigmoid. `training.calibrating` learns the coefficients.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from analogizer.compiled import compiled
from analogizer.errors import InvalidModelFile
from analogizer.features import LARGEST
from analogizer.learner import Arrays, Floats, Learner
from analogizer.svm.learner import SVM

# What the decision values are. These numbers are stored in model files.
MARGINS, VOTES, SHARES = range(3)
FLOOR = 1e-15
# How far a machine's fast value may be from float64's.
_ROUNDING = 1e-3


@dataclass(frozen=True)
class Calibration:
    """`coefficients` is (3, n_classes): a, c and b."""

    kind: int
    coefficients: Floats

    def apply(self, decisions: Floats) -> tuple[Floats, Floats]:
        """Probabilities and their logarithms, whose first largest are in the same place."""
        return self._apply(decisions)[:2]

    def calibrate(self, X: Floats, decisions: Floats, learner: Learner) -> tuple[Floats, Floats]:
        """`apply`, deciding in float64 the rows whose label an SVM's rounding could change."""
        probabilities, logs, least_lead = self._apply(decisions)
        if least_lead < self._safe_lead and isinstance(learner, SVM):
            second, first = np.partition(logs, -2, axis=1)[:, -2:].T
            close = np.flatnonzero(first - second < self._safe_lead)
            exact = learner.decide_from(learner.machine_values(X[close], exact=True))
            probabilities[close], logs[close] = self.apply(exact)
        return probabilities, logs

    def _apply(self, decisions: Floats) -> tuple[Floats, Floats, float]:
        decisions = np.ascontiguousarray(decisions)
        probabilities, logs = np.empty(decisions.shape), np.empty(decisions.shape)
        bend(decisions, self.kind, logs)
        return probabilities, logs, _softmax(decisions, self.coefficients, probabilities, logs)

    @cached_property
    def _safe_lead(self) -> float:
        """Each of two rivals' logits sums the values of fewer than n_classes machines."""
        n_machines = self.coefficients.shape[1] - 1 if self.kind == VOTES else 1
        of_decision, of_bent = np.abs(self.coefficients[:2]).max(axis=1).tolist()
        return 2 * _ROUNDING * n_machines * (of_decision + of_bent)

    def state(self) -> tuple[dict[str, Any], Arrays]:
        return {"kind": self.kind}, {"coefficients": self.coefficients}

    @classmethod
    def from_state(cls, meta: dict[str, Any], arrays: Arrays, n_classes: int) -> Self:
        coefficients = np.array(arrays["coefficients"], dtype=np.float64)
        fits = coefficients.shape == (3, n_classes) and meta["kind"] in (MARGINS, VOTES, SHARES)
        if not fits or not (np.abs(coefficients) <= LARGEST).all():
            raise InvalidModelFile("its calibration does not match its classes")
        return cls(int(meta["kind"]), coefficients)


@compiled()
def bend(decisions: Floats, kind: int, bent: Floats) -> None:
    """Write a second view of each decision value, in which the log-odds are nearer to linear."""
    for i in range(decisions.shape[0]):
        for j in range(decisions.shape[1]):
            value = decisions[i, j]
            if kind == VOTES:
                # One-vs-one adds s / (3(|s| + 1)) to the votes: recover s, the summed f(x).
                squashed = 3.0 * (value - np.rint(value))
                bent[i, j] = squashed / max(1.0 - abs(squashed), 1e-9)
            elif kind == SHARES:
                bent[i, j] = np.log(value + 0.02)
            else:
                bent[i, j] = 0.0


@compiled()
def _softmax(decisions: Floats, coefficients: Floats, probabilities: Floats, logs: Floats) -> float:
    """`logs` comes in holding the bent values. Returns the least lead of a winner over a rival."""
    n_classes, least_lead = decisions.shape[1], np.inf
    for i in range(decisions.shape[0]):
        best, total = 0, 0.0
        for j in range(n_classes):
            value = min(max(decisions[i, j], -LARGEST), LARGEST)
            slopes = coefficients[0, j] * value + coefficients[1, j] * logs[i, j]
            logs[i, j] = slopes + coefficients[2, j]
            if logs[i, j] > logs[i, best]:
                best = j
        top = logs[i, best]
        for j in range(n_classes):
            if j != best:
                least_lead = min(least_lead, top - logs[i, j])
            probabilities[i, j] = np.exp(logs[i, j] - top)
            total += probabilities[i, j]
        for j in range(n_classes):
            probabilities[i, j] = max(probabilities[i, j] / total, FLOOR)
            logs[i, j] = np.log(probabilities[i, j])
        for j in range(best):
            # Two probabilities an ulp apart can share a logarithm.
            if logs[i, j] == logs[i, best]:
                probabilities[i, j] = probabilities[i, best]
    return least_lead
