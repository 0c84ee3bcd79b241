"""An active-set method, for the ill-conditioned problems on which SMO crawls.

The basis is a set of rows whose residuals are kept equal by Newton steps. The worst row outside
it enters; a row that a step drives to its bound leaves. The cost does not depend on C or on the
conditioning, only on the size of the basis, which the rank of the kernel matrix bounds.

The factor R is upper triangular, with RᵀR = K + diag(ridge) + scale·11ᵀ + jitter·I on the basis.
The third term changes nothing while Σβ stays 0. The fourth turns a flat direction into a very
long step, which a bound then cuts short.
"""

import math

import numpy as np

from analogizer.compiled import compiled
from analogizer.learner import Floats, Indices
from analogizer.svm.dual import BETA, LOWER, RESIDUAL, RIDGE, UPPER, Dual

# Sizes of a new pivot of R, squared and relative to `scale`.
_JITTER, _INDEPENDENT, _INDEFINITE = 2e-15, 1e-11, 1e-4
_WORK_PER_CALL = 1e8


class Pivoting:
    """Solves `dual` in place over its whole float64 matrix, a slice of work at a time."""

    def __init__(self, matrix: Floats, dual: Dual) -> None:
        self._matrix, self._dual = matrix, dual
        self._scale = float(np.abs(matrix.diagonal()).max()) or 1.0
        self._factor = np.empty((len(dual), len(dual)))
        self._basis = np.empty(len(dual), np.int64)
        self._count = 0
        self._pivots_left = 50 * len(dual) + 200

    def advance(self, tol: float) -> bool:
        """Pivot for a moment. False once there is no more to gain: solved, or stuck."""
        self._count, pivots, finished = _pivot(
            self._dual.table, self._matrix, self._scale, self._factor, self._basis, self._count,
            tol, self._pivots_left,
        )  # fmt: skip
        self._pivots_left -= pivots
        return not finished and self._pivots_left > 0


@compiled(fastmath={"reassoc", "contract"})
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for k in range(len(a)):
        total += a[k] * b[k]
    return total


@compiled(fastmath={"contract"})
def _subtract(target: Floats, weight: float, line: Floats) -> None:
    for k in range(len(target)):
        target[k] -= weight * line[k]


@compiled()
def _forward(factor: Floats, x: Floats) -> None:
    """x ← R⁻ᵀx"""
    for k in range(len(x)):
        x[k] /= factor[k, k]
        _subtract(x[k + 1 :], x[k], factor[k][k + 1 :])


@compiled()
def _choose(
    dual: Floats, inside: Floats, anchor: int, is_level: bool, tol: float
) -> tuple[int, float]:
    """The row to enter, or −1, and the gap. Free rows go first, then the worst of the others."""
    level = dual[RESIDUAL, anchor] if anchor >= 0 else 0.0
    top, bottom, entering, worst = -np.inf, np.inf, -1, tol / 4 if anchor >= 0 else -np.inf
    for i in range(len(inside)):
        rising = dual[RESIDUAL, i] if dual[BETA, i] < dual[UPPER, i] else -np.inf
        falling = dual[RESIDUAL, i] if dual[BETA, i] > dual[LOWER, i] else np.inf
        top, bottom = max(top, rising), min(bottom, falling)
        violation = np.inf if rising == falling else max(rising - level, level - falling)
        if violation > worst and not inside[i] and (is_level or anchor < 0 or rising == falling):
            entering, worst = i, violation
    return entering, top - bottom


@compiled()
def _append(
    factor: Floats, basis: Indices, count: int, line: Floats, row: int, ridge: float, scale: float
) -> float:
    """Give R a column for `row`. Returns how far that row is from depending on the basis."""
    column = np.empty(count)
    for k in range(count):
        column[k] = line[basis[k]] + scale
    _forward(factor, column)
    rest = line[row] + ridge + scale - _dot(column, column)
    for k in range(count):
        factor[k, count] = column[k]
    factor[count, count], basis[count] = math.sqrt(abs(rest) + _JITTER * scale), row
    return rest / scale


@compiled()
def _remove(factor: Floats, basis: Indices, count: int, leaving: int) -> None:
    """Drop a column of R, and rotate the rows below back into a triangle."""
    for k in range(count):
        line = factor[k][max(leaving, k - 1) : count]
        for m in range(len(line) - 1):
            line[m] = line[m + 1]
    for k in range(leaving, count - 1):
        basis[k] = basis[k + 1]
        above, below = factor[k][k : count - 1], factor[k + 1][k : count - 1]
        length = math.hypot(above[0], below[0])
        cos, sin = above[0] / length, below[0] / length
        for m in range(len(above)):
            above[m], below[m] = cos * above[m] + sin * below[m], cos * below[m] - sin * above[m]


@compiled()
def _newton(factor: Floats, basis: Indices, residual: Floats, direction: Floats) -> None:
    """The step that levels the basis's residuals, with Σ direction = 0."""
    count = len(direction)
    ones = np.empty(count)
    for k in range(count):
        direction[k], ones[k] = residual[basis[k]] - residual[basis[0]], 1.0
    _forward(factor, direction)
    _forward(factor, ones)
    _subtract(direction, _dot(ones, direction) / _dot(ones, ones), ones)
    total = 0.0
    for k in range(count - 1, -1, -1):
        direction[k] = (direction[k] - _dot(direction[k + 1 :], factor[k][k + 1 :])) / factor[k, k]
        total += direction[k]
    direction[0] -= total


@compiled()
def _pivot(
    dual: Floats, matrix: Floats, scale: float, factor: Floats, basis: Indices, count: int,
    tol: float, max_pivots: int,
) -> tuple[int, int, bool]:  # fmt: skip
    """Returns the size of the basis, the pivots made, and whether more would be of no use."""
    beta, residual, lower, upper = dual[BETA], dual[RESIDUAL], dual[LOWER], dual[UPPER]
    size, pivots, work, is_level = len(beta), 0, 0.0, False
    inside, space = np.zeros(size), np.empty(size)
    for k in range(count):
        inside[basis[k]] = 1
    while pivots < max_pivots and work < _WORK_PER_CALL:
        pivots += 1
        entering, gap = _choose(dual, inside, basis[0] if count else -1, is_level, tol)
        if not gap > tol:
            return count, pivots, True
        if entering >= 0:
            rest = _append(
                factor, basis, count, matrix[entering], entering, dual[RIDGE, entering], scale
            )
            if rest < -_INDEFINITE:
                return count, pivots, True
            count, inside[entering] = count + 1, 1
            work += count * count + 8.0 * size
            # Free rows all belong in the basis, so the step can wait for the independent ones.
            if rest > _INDEPENDENT and lower[entering] < beta[entering] < upper[entering]:
                is_level = False
                continue
        is_level = True
        while count > 1:
            direction = space[:count]
            _newton(factor, basis, residual, direction)
            step, leaving = 1.0, -1
            for k in range(count):
                i = basis[k]
                room = (upper[i] if direction[k] > 0 else lower[i]) - beta[i]
                if direction[k] != 0 and room / direction[k] < step:
                    step, leaving = room / direction[k], k
            for k in range(count):
                i = basis[k]
                moved = min(max(beta[i] + step * direction[k], lower[i]), upper[i])
                if k == leaving:
                    moved = upper[i] if direction[k] > 0 else lower[i]
                _subtract(residual, moved - beta[i], matrix[i])
                residual[i] -= (moved - beta[i]) * dual[RIDGE, i]
                beta[i] = moved
            work += count * (size + 3.0 * count)
            if leaving < 0:
                break
            inside[basis[leaving]] = 0
            _remove(factor, basis, count, leaving)
            count -= 1
        work += 8.0 * size
    return count, pivots, False
