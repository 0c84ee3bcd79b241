"""Sequential minimal optimisation, with the second-order choice of pairs of Fan, Chen and Lin."""

from typing import Any

import numpy as np

from analogizer.compiled import compiled
from analogizer.kernels import GIVEN, Kernel
from analogizer.learner import Floats, Indices
from analogizer.parts import frozen
from analogizer.simd.loops import fused_inner_loop, inner_loop
from analogizer.simd.vectors import (
    counting,
    if_greater,
    lane_count,
    largest,
    load,
    maximum,
    minimum,
    smallest,
    spread,
    store,
)
from analogizer.svm.dual import BETA, LOWER, RESIDUAL, RIDGE, UPPER, Dual
from analogizer.svm.gram import ComputedGram, RowCache
from analogizer.svm.tiles import ZERO, Array, add_rows, fill

_FLAT = 1e-12  # the least curvature, relative to the diagonal
# Between two free rows, going past the optimum saves a tenth of the steps, as in over-relaxation.
_OVERSHOOT = 1.2
_NO_KERNEL = Kernel.named("precomputed")


def overshoot_for(kernel: Kernel) -> float:
    """Where there are local optima, LIBSVM's own steps tend to find the one that it finds."""
    return 1.0 if kernel.may_be_indefinite or kernel.measure == GIVEN else _OVERSHOOT


def take_steps(cache: RowCache, dual: Dual, tol: float, max_steps: int, level: float) -> int:
    """Step until the gap is within `tol`, and say how many steps that took.

    `level` is roughly the intercept. If the cache is lazy, rows are computed as they are first
    used. Otherwise only the rows that it holds take part.
    """
    gram = cache.gram
    kernel = gram.kernel if isinstance(gram, ComputedGram) else _NO_KERNEL
    if isinstance(gram, ComputedGram) and cache.is_lazy:
        rows, norms, panels = gram.points.rows, gram.points.norms, gram.points.panels
    else:
        rows, norms, panels = (frozen(np.empty((0,) * n, gram.dtype)) for n in (2, 1, 3))
    steps, cache.used = step_pairs(
        dual.table, gram.diagonal, cache.table, cache.slots, cache.used,
        kernel, rows, norms, panels, tol, max_steps, level, overshoot_for(kernel),
    )  # fmt: skip
    return steps


@compiled()
def step_pairs(
    dual: Floats, diagonal: Floats, table: Array, slots: Indices, used: int,
    kernel: Kernel, rows: Array, norms: Array, panels: Array,
    tol: float, max_steps: int, level: float, overshoot: float,
) -> tuple[int, int]:  # fmt: skip
    """Returns the steps taken and the slots now used."""
    size, lanes = dual.shape[1], lane_count(table)
    columns = -(-size // lanes) * lanes
    beta, lower, upper, ridge = dual[BETA], dual[LOWER], dual[UPPER], dual[RIDGE]
    # Pairs are chosen on a copy of the residuals in the table's dtype. Measured from `level`,
    # those that matter are small, and so keep their precision.
    work, start, flat = np.empty((4, columns), table.dtype), np.empty(size), 0.0
    residual, no_rise, no_fall, curve = work[0], work[1], work[2], work[3]
    for i in range(columns):
        residual[i], no_rise[i], no_fall[i], curve[i] = 0, np.inf, np.inf, 1
    for i in range(size):
        start[i], residual[i], curve[i] = beta[i], dual[RESIDUAL, i] - level, diagonal[i] + ridge[i]
        if len(rows) or slots[i] >= 0:
            no_rise[i] = 0 if beta[i] < upper[i] else np.inf
            no_fall[i] = 0 if beta[i] > lower[i] else np.inf
        flat = max(flat, _FLAT * abs(diagonal[i]))

    steps, request = 0, np.empty(1, np.int64)
    top, i = _move_and_pick(work, work, ZERO, ZERO, 0.0)
    j = -1
    # NaN, from a matrix that rounding has ruined, ends the loop too.
    while steps < max_steps and top > -np.inf and max(i, j) < size:
        needed = i if j < 0 else j
        if slots[needed] < 0:
            if used == len(table):
                break
            request[0], slots[needed] = needed, used
            fill(kernel, rows, norms, request, panels, norms, table[used : used + 1])
            used += 1
        if j < 0:
            j = _pick_partner(work, table, slots[i], top, curve[i], flat)
            # The partner nearly always shows that the gap is open, which saves a pass.
            if j < 0 or not (top - residual[j] > tol or top - _bottom(work) > tol):
                break
            continue
        a, b = slots[i], slots[j]
        bend = (np.float64(table[a, i]) - table[a, j]) + (np.float64(table[b, j]) - table[b, i])
        rise, fall = upper[i] - beta[i], beta[j] - lower[j]
        reach = overshoot if (no_fall[i] == 0) & (no_rise[j] == 0) else 1.0
        step = min(reach * (top - residual[j]) / max(bend + ridge[i] + ridge[j], flat), rise, fall)
        beta[i] = upper[i] if step == rise else min(beta[i] + step, upper[i])
        beta[j] = lower[j] if step == fall else max(beta[j] - step, lower[j])
        residual[i] -= step * ridge[i]
        residual[j] += step * ridge[j]
        for k in (i, j):
            no_rise[k] = 0 if beta[k] < upper[k] else np.inf
            no_fall[k] = 0 if beta[k] > lower[k] else np.inf
        top, i = _move_and_pick(work, table, a, b, step)
        steps, j = steps + 1, -1

    lines, count, change = np.empty(size, np.int64), 0, np.zeros(table.shape[1])
    for i in range(size):
        moved = beta[i] - start[i]
        if moved != 0:
            lines[count], start[count], change[i] = slots[i], moved, moved * ridge[i]
            count += 1
    add_rows(table, lines[:count], start, change)
    for i in range(size):
        dual[RESIDUAL, i] -= change[i]
    return steps, used


@fused_inner_loop
def _move_and_pick(work: Array, table: Array, a: int, b: int, step: float) -> Any:
    """Take step·(table[a] − table[b]) off the residuals, and find the largest that can rise."""
    columns, line_a, line_b = work.shape[1], a * table.shape[1], b * table.shape[1]
    best, best_at, here = spread(work, -np.inf), spread(work, 0.0), counting(work)
    for k in range(0, columns, lane_count(work)):
        shift = load(table, line_a + k) - load(table, line_b + k)
        residual = load(work, k) - shift * step
        store(residual, work, k)
        value = residual - load(work, columns + k)
        best_at = if_greater(best, value, best_at, here)
        best = maximum(best, value)
        here = here + lane_count(work)
    return _best_lane(best, best_at)


@fused_inner_loop
def _pick_partner(work: Array, table: Array, a: int, top: float, curve: float, flat: float) -> int:
    """The row that can fall whose step with row table[a] gains most, or −1 if none gains."""
    columns, line = work.shape[1], a * table.shape[1]
    best = best_at = spread(work, 0.0)
    here = counting(work)
    for k in range(0, columns, lane_count(work)):
        slope = top - (load(work, k) + load(work, 2 * columns + k))
        bend = load(work, 3 * columns + k) + curve - load(table, line + k) * 2.0
        gain = slope * abs(slope) / maximum(bend, flat)
        best_at = if_greater(gain, best, here, best_at)
        best = maximum(gain, best)
        here = here + lane_count(work)
    gain, j = _best_lane(best, best_at)
    return j if gain > 0 else -1


@inner_loop
def _bottom(work: Array) -> float:
    """The least residual of a row that can fall."""
    columns, least = work.shape[1], spread(work, np.inf)
    for k in range(0, columns, lane_count(work)):
        least = minimum(load(work, k) + load(work, 2 * columns + k), least)
    return np.float64(smallest(least))


@inner_loop
def _best_lane(values: Any, positions: Any) -> tuple[float, int]:
    """The largest value, and the last of the positions that have it."""
    best = largest(values)
    return np.float64(best), int(largest(if_greater(best, values, 0.0, positions)))
