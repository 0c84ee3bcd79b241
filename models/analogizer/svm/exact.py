"""Decision values in float64, from differences, a row at a time.

These are the reference: a row gets the same bits here in any batch, and quicker arithmetic is
trusted only where it cannot change a label.
"""

import numpy as np

from analogizer.compiled import compiled
from analogizer.kernels import DOT, GIVEN, MANHATTAN, Kernel
from analogizer.learner import Floats, Indices
from analogizer.simd.loops import inner_loop, loop
from analogizer.simd.vectors import lane_count
from analogizer.svm.fitted import Coefficients
from analogizer.svm.rounding import VALUE_ERROR
from analogizer.svm.tiles import ZERO, shape

_SUM_ROUNDING = 1e-14


@compiled(fastmath={"reassoc", "contract"})
def kernel_values(kernel: Kernel, x: Floats, rows: Floats, chosen: Indices) -> Floats:
    """k(x, rows[chosen]), for a kernel that is not EXPANDED. A GIVEN x is its own values."""
    count, step = len(chosen), lane_count(rows)
    tile = np.zeros((1, count + step - count % step))
    for r in range(count):
        row, total = rows[chosen[r]], 0.0
        if kernel.measure == GIVEN:
            total = x[chosen[r]]
        elif kernel.measure == DOT:
            for k in range(len(x)):
                total += x[k] * row[k]
        elif kernel.measure == MANHATTAN:
            for k in range(len(x)):
                total += abs(x[k] - row[k])
        else:
            for k in range(len(x)):
                total += (x[k] - row[k]) * (x[k] - row[k])
        tile[0, r] = total
    shape(kernel, tile, x, np.zeros(1, np.int64), x, ZERO)
    return tile[0][:count]


@inner_loop
def _weigh(weights: Floats, values: Floats, positions: Indices) -> float:
    """Σ weights · values[positions], in an order that the compiler may not change."""
    a = b = c = d = 0.0
    whole = len(weights) - len(weights) % 4
    for t in range(np.uint64(0), np.uint64(whole), np.uint64(4)):
        a += weights[t] * values[np.uint64(positions[t])]
        b += weights[t + np.uint64(1)] * values[np.uint64(positions[t + np.uint64(1)])]
        c += weights[t + np.uint64(2)] * values[np.uint64(positions[t + np.uint64(2)])]
        d += weights[t + np.uint64(3)] * values[np.uint64(positions[t + np.uint64(3)])]
    for t in range(whole, len(weights)):
        a += weights[t] * values[positions[t]]
    return (a + b) + (c + d)


@loop
def weigh_row(coefficients: Coefficients, values: Floats, out: Floats) -> None:
    """out[m] = f(x), given k(x, ·) for every row."""
    starts, rows, weights, intercepts = coefficients
    for m in range(len(intercepts)):
        start, stop = starts[m], starts[m + 1]
        out[m] = intercepts[m] + _weigh(weights[start:stop], values, rows[start:stop])


@compiled()
def evaluate(
    kernel: Kernel, rows: Floats, every: Indices, coefficients: Coefficients, X: Floats, out: Floats
) -> None:
    """out[i, m] = machine m's f(X[i]). `every` picks the support vectors from `rows`."""
    for i in range(len(X)):
        weigh_row(coefficients, kernel_values(kernel, X[i], rows, every), out[i])


@compiled()
def settle(
    kernel: Kernel, X: Floats, rows: Floats, counting: Indices, coefficients: Coefficients,
    exposure: Floats, machine_errors: Floats, harmless: float, values: Floats,
) -> None:  # fmt: skip
    """Recompute each values[i, m] whose error, exposure[i] · machine_errors[m], could exceed
    VALUE_ERROR · max(1, |f|), or is not `harmless` and could flip its sign.

    `counting` is 0, 1, 2, ….
    """
    starts, positions, weights, intercepts = coefficients
    for i in range(len(X)):
        line, row_error, n_trusted = values[i], exposure[i], 0
        for m in range(len(line)):
            n_trusted += _is_trusted(line[m], row_error * machine_errors[m], harmless)
        for m in range(len(line) if n_trusted < len(line) else 0):
            if not _is_trusted(line[m], row_error * machine_errors[m], harmless):
                start, stop = starts[m], starts[m + 1]
                exact = kernel_values(kernel, X[i], rows, positions[start:stop])
                line[m] = intercepts[m] + _weigh(weights[start:stop], exact, counting)


@inner_loop
def _is_trusted(value: float, error: float, harmless: float) -> bool:
    size = abs(value)
    has_sign = error + _SUM_ROUNDING < max(size, harmless)
    return has_sign & (size < np.inf) & (error <= VALUE_ERROR * max(1.0, size))
