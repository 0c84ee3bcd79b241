"""Predicting with weight vectors, for linear SVMs and the baselines alike."""

from typing import Any

import numpy as np

from analogizer.compiled import compiled
from analogizer.errors import InvalidTable
from analogizer.learner import Floats
from analogizer.parts import frozen, map_parts
from analogizer.simd.loops import loop

Weights = tuple[Floats, Floats, Floats, bool]
_LEAST_POSITIVE = float(np.nextafter(0.0, 1.0))


def linear_values(X: Floats, coef: Floats, intercepts: Floats) -> Floats:
    """X @ coef.T + intercepts. Unlike with BLAS, a row's bits ignore its batch."""
    return weighted_values(X, lay_weights(coef, intercepts))


def lay_weights(coef: Floats, intercepts: Floats, centre: Floats | None = None) -> Weights:
    """For (X − centre) @ coef.T + intercepts."""
    origin = np.zeros(coef.shape[1]) if centre is None else centre
    # Vectorise along whichever is longer, the features or the machines.
    by_machine = len(coef) > 2 * coef.shape[1]
    return frozen(coef.T if by_machine else coef), frozen(intercepts), frozen(origin), by_machine


def weighted_values(X: Floats, weights: Weights) -> Floats:
    coef, intercepts, _, _ = weights
    X, values = frozen(X), np.empty((len(X), len(intercepts)))
    map_parts(lambda part: apply_weights(weights, X[part], values[part]), len(X), 4 * coef.size)
    return require_finite(values)


def two_sided(values: Floats) -> Floats:
    """[−f, f] from the single column f. Zero goes to the second class."""
    decisions = np.empty((len(values), 2))
    mirror(frozen(values), decisions)
    return decisions


def require_finite(values: Floats) -> Floats:
    """`values`, with a row for each query, unless one of them overflowed."""
    if all_finite(frozen(values)):
        return values
    row = int(np.argmin(np.isfinite(values).all(axis=1)))
    raise InvalidTable(
        f"Row {row} has values so large that its decision value overflows. Check their units.",
        loc=["rows", row],
    )


@compiled(fastmath={"reassoc", "contract"})
def apply_weights(weights: Weights, X: Floats, out: Floats) -> None:
    coef, intercepts, centre, by_machine = weights
    x = np.empty(X.shape[1])
    for i in range(len(X)):
        values = out[i]
        for k in range(len(x)):
            x[k] = X[i, k] - centre[k]
        for m in range(len(values)):
            values[m] = intercepts[m]
        if by_machine:
            for k in range(len(x)):
                line, value = coef[k], x[k]
                for m in range(len(values)):
                    values[m] += value * line[m]
        else:
            for m in range(len(values)):
                line, total = coef[m], 0.0
                for k in range(len(x)):
                    total += x[k] * line[k]
                values[m] += total


@loop
def mirror(values: Floats, decisions: Floats) -> None:
    for i in range(len(values)):
        value = values[i, 0] if values[i, 0] != 0 else _LEAST_POSITIVE
        decisions[i, 0], decisions[i, 1] = -value, value


@loop
def all_finite(matrix: Floats) -> bool:
    """As `np.isfinite(matrix).all()`, whose overhead is a good part of predicting one row."""
    finite: Any = True
    for value in matrix.flat:
        finite &= abs(value) < np.inf
    return finite
