"""The problem that every formulation becomes, and a point on the way to its solution.

    minimise    ½ βᵀ(K + diag(ridge))β − yᵀβ
    subject to  Σβ = 0  and  lower ≤ β ≤ upper

Here βᵢ = αᵢyᵢ. The residual r = y − (K + diag(ridge))β is the intercept that would put each row on
its margin. β is optimal when no row that can rise has a larger residual than a row that can fall;
the largest such difference is the KKT gap.
"""

import math
from typing import NamedTuple

import numpy as np

from analogizer.compiled import compiled
from analogizer.learner import Floats, Indices
from analogizer.simd.loops import inner_loop, loop

BETA, RESIDUAL, LOWER, UPPER, RIDGE, LOAD = range(6)


class Survey(NamedTuple):
    top: float  # the largest residual of a row that can rise
    bottom: float  # the least of a row that can fall
    total: float  # Σ|β|
    mass: float  # Σ|β|·load
    squares: float  # Σ(β·load)²

    @property
    def gap(self) -> float:
        return self.top - self.bottom

    @property
    def resolution(self) -> float:
        """The gap that the rounding of β and of the residuals to float64 leaves by itself."""
        return 2.0**-52 * (math.sqrt(self.squares) + 4 + 4 * abs(self.top))


class Dual:
    """One column of `table` for each row. `load` is the error that a unit of β adds to a
    typical residual, in units in the last place."""

    def __init__(self, table: Floats) -> None:
        self.table = table
        self.beta, self.residual, self.lower, self.upper, self.ridge, self.load = table

    @classmethod
    def at_zero(cls, signs: Floats, bounds: Floats | float, ridge: Floats | float) -> "Dual":
        """The problem with 0 ≤ α ≤ bounds, at α = 0."""
        table = np.zeros((6, len(signs)))
        table[RESIDUAL], table[RIDGE], table[UPPER] = signs, ridge, bounds
        orient_bounds(table)
        return cls(table)

    def start_from(self, last: "Dual") -> None:
        """Move from zero to a solution under other bounds or ridge, stretched as far as pays."""
        start_from(self.table, last.table)

    def solution(
        self, signs: Floats
    ) -> tuple[Indices, Floats, Floats, np.ndarray, float, float, float, float]:
        """The support with its β, slack and bound flags; intercept, objective, gap and ‖w‖²."""
        return solution_of(self.table, signs)

    def __len__(self) -> int:
        return self.table.shape[1]

    def take(self, chosen: Indices) -> "Dual":
        return Dual(self.table.take(chosen, axis=1))

    def survey(self) -> Survey:
        return Survey(*survey_of(self.table))

    def is_free(self) -> np.ndarray:
        return (self.lower < self.beta) & (self.beta < self.upper)

    def violations(self, survey: Survey) -> Floats:
        """The largest gap that each row is part of. Negative for a row settled at its bound."""
        return _violations(self.table, survey.top, survey.bottom)

    def worst(self, count: int, barred: np.ndarray) -> Indices:
        """Up to `count` rows that are not barred, half from each end of the gap."""
        return _worst(self.table, count, barred)


@loop
def survey_of(table: Floats) -> tuple[float, float, float, float, float]:
    top, bottom, total, mass, squares = -np.inf, np.inf, 0.0, 0.0, 0.0
    for i in range(table.shape[1]):
        beta, residual = table[BETA, i], table[RESIDUAL, i]
        top = max(top, residual if beta < table[UPPER, i] else -np.inf)
        bottom = min(bottom, residual if beta > table[LOWER, i] else np.inf)
        # A residual that is not finite must not pass unnoticed: it makes the mass NaN.
        size = abs(beta) * table[LOAD, i] + 0 * residual
        total, mass, squares = total + abs(beta), mass + size, squares + size * size
    return top, bottom, total, mass, squares


@compiled()
def _violations(table: Floats, top: float, bottom: float) -> Floats:
    out = np.empty(table.shape[1])
    for i in range(len(out)):
        beta, residual = table[BETA, i], table[RESIDUAL, i]
        rising = residual - bottom if beta < table[UPPER, i] else -np.inf
        falling = top - residual if beta > table[LOWER, i] else -np.inf
        out[i] = max(rising, falling)
    return out


@compiled()
def _worst(table: Floats, count: int, barred: np.ndarray) -> Indices:
    size, half = table.shape[1], max(count // 2, 1)
    taken, found, n_found = barred.copy(), np.empty(2 * half, np.int64), 0
    keys, rows = np.empty(half), np.empty(half, np.int64)
    for sign, bound in ((1.0, UPPER), (-1.0, LOWER)):
        # A heap of the best rows so far, with the least of them on top.
        for k in range(half):
            keys[k], rows[k] = -np.inf, -1
        for i in range(size):
            key = sign * table[RESIDUAL, i]
            if (key > keys[0]) & (table[BETA, i] != table[bound, i]) & (not taken[i]):
                _replace_least(keys, rows, key, i)
        for row in rows:
            if row >= 0:
                taken[row], found[n_found] = True, row
                n_found += 1
    return found[:n_found]


@inner_loop
def _replace_least(keys: Floats, rows: Indices, key: float, row: int) -> None:
    at = 0
    while 2 * at + 1 < len(keys):
        left, right = 2 * at + 1, min(2 * at + 2, len(keys) - 1)
        child = right if keys[right] < keys[left] else left
        if keys[child] >= key:
            break
        keys[at], rows[at] = keys[child], rows[child]
        at = child
    keys[at], rows[at] = key, row


@loop
def orient_bounds(table: Floats) -> None:
    for i in range(table.shape[1]):
        negative, bound = table[RESIDUAL, i] < 0, table[UPPER, i]
        table[LOWER, i], table[UPPER, i] = (-bound, 0.0) if negative else (0.0, bound)


@compiled()
def start_from(table: Floats, last: Floats) -> None:
    outputs, room, total, curvature = np.empty(table.shape[1]), np.inf, 0.0, 0.0
    for i in range(len(outputs)):
        beta, sign = last[BETA, i], table[RESIDUAL, i]
        outputs[i] = sign - last[RESIDUAL, i] + (table[RIDGE, i] - last[RIDGE, i]) * beta
        total, curvature = total + abs(beta), curvature + outputs[i] * beta
        room = min(room, (table[UPPER, i] - table[LOWER, i]) / (abs(beta) + 1e-300))
    stretch = min(room, total / max(curvature, 1e-100))
    for i in range(len(outputs)):
        beta, bound = stretch * last[BETA, i], table[LOWER, i] + table[UPPER, i]
        table[BETA, i] = bound if abs(beta) > abs(bound) * (1 - 1e-15) else beta
        table[RESIDUAL, i] -= stretch * outputs[i]


@compiled()
def solution_of(
    table: Floats, signs: Floats
) -> tuple[Indices, Floats, Floats, np.ndarray, float, float, float, float]:
    top, bottom, total, _, _ = survey_of(table)
    rows, count, n_free, level = np.empty(len(signs), np.int64), 0, 0, 0.0
    for i in range(len(signs)):
        rows[count] = i
        count += table[BETA, i] != 0
        free = (table[LOWER, i] < table[BETA, i]) & (table[BETA, i] < table[UPPER, i])
        n_free, level = n_free + free, level + free * table[RESIDUAL, i]
    intercept = level / n_free if n_free else (top + bottom) / 2
    values, slack, at_bound = np.empty(count), np.empty(count), np.empty(count, np.bool_)
    fitted = give = 0.0
    for t in range(count):
        i = rows[t]
        beta, residual, ridge = table[BETA, i], table[RESIDUAL, i], table[RIDGE, i]
        values[t], at_bound[t] = beta, beta == table[LOWER, i] + table[UPPER, i]
        slack[t] = max(signs[i] * (residual - intercept), 0.0) if at_bound[t] else ridge * abs(beta)
        fitted, give = fitted + residual * beta, give + ridge * beta * beta
    gap, squared_norm = max(top - bottom, 0.0), total - fitted - give
    return rows[:count], values, slack, at_bound, intercept, (total + fitted) / 2, gap, squared_norm
