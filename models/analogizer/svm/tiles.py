"""Compiled loops that turn rows into kernel values, and kernel values into weighted sums.

The right-hand rows of a product are laid out in panels: (n / width, n_features, width), where a
width of four vectors is what the registers hold. A panel stays in the first-level cache while
left-hand rows pass over it, and their zeros are skipped, so one-hot columns cost next to nothing.
"""

import math
from typing import Any

import numpy as np

from analogizer.compiled import compiled
from analogizer.kernels import DECAY, EXPANDED, MANHATTAN, POWER, TANH, Kernel
from analogizer.learner import Floats, Indices
from analogizer.simd.instructions import LINE_BYTES
from analogizer.simd.loops import fused_inner_loop, fused_loop, inner_loop, loop
from analogizer.simd.power import decay
from analogizer.simd.vectors import (
    accumulate,
    if_greater,
    lane_count,
    load,
    spread,
    store,
    widen,
)

Array = Any  # float32 or float64, the same throughout a call
PANEL_BYTES = 4 * LINE_BYTES
PADDING = 64  # a whole number of panels in either dtype
CHUNK = 64  # left-hand rows taken together
# numba compiles a callee again for a literal 0, but not for this.
ZERO: Any = np.int64(0)
_CACHED_CELLS = 2048
_LOG2_E = math.log2(math.e)


@compiled(fastmath={"reassoc"})
def centre_rows(
    X: Floats, chosen: Indices, centre: Floats, manhattan: bool, rows: Array, norms: Array
) -> int:
    """Write X[chosen] − centre and its norms (‖x‖² or ‖x‖₁). Returns the number of non-zeros."""
    nonzeros = 0
    for i in range(len(chosen)):
        x, norm = X[chosen[i]], 0.0
        for k in range(X.shape[1]):
            value = x[k] - centre[k]
            rows[i, k] = value
            norm += abs(value) if manhattan else value * value
            nonzeros += value != 0
        norms[i] = norm
    return nonzeros


@loop
def lay_panels(rows: Array, panels: Array) -> None:
    width = panels.shape[2]
    for p in range(len(panels)):
        for k in range(rows.shape[1]):
            for j in range(width):
                panels[p, k, j] = rows[p * width + j, k]


@inner_loop
def pack(kernel: Kernel, rows: Array, chosen: Indices, packed: Any) -> None:
    """Write the chosen rows to `packed` = (starts, features, values), less zeros in a product."""
    starts, features, values = packed
    keep_zeros = kernel.measure > EXPANDED
    count = starts[0] = np.uint64(0)  # Unsigned indices spare the check for a negative one.
    for r in range(len(chosen)):
        row = rows[chosen[r]]
        for k in range(len(row)):
            value = row[k]
            features[count], values[count] = k, value
            count += np.uint64(keep_zeros | (value != 0))
        starts[r + 1] = count


@compiled()
def packing_space(rows: Array, count: int) -> Any:
    cells = count * rows.shape[1]
    return np.empty(count + 1, np.int64), np.empty(cells, np.int64), np.empty(cells, rows.dtype)


@fused_inner_loop
def measure(
    kernel: Kernel, packed: Any, count: int, panels: Array, first: int, last: int, out: Array
) -> None:
    """out[r] = packed row r against panels `first` to `last`: dot products, or distances."""
    starts, features, values = packed
    step, width = lane_count(panels), 4 * lane_count(panels)
    for p in range(first, last):
        panel = p * panels.shape[1] * width
        for r in range(count):
            at = r * out.shape[1] + (p - first) * width
            a = b = c = d = spread(panels, 0.0)
            if kernel.measure <= EXPANDED:
                for t in range(np.uint64(starts[r]), np.uint64(starts[r + 1])):
                    value, line = values[t], panel + features[t] * width
                    a = a + load(panels, line) * value
                    b = b + load(panels, line + step) * value
                    c = c + load(panels, line + 2 * step) * value
                    d = d + load(panels, line + 3 * step) * value
            else:
                for k in range(panels.shape[1]):
                    value, line = values[np.uint64(starts[r] + k)], panel + k * width
                    e, f = load(panels, line) - value, load(panels, line + step) - value
                    g = load(panels, line + 2 * step) - value
                    h = load(panels, line + 3 * step) - value
                    if kernel.measure == MANHATTAN:
                        a, b = a + abs(e), b + abs(f)
                        c, d = c + abs(g), d + abs(h)
                    else:
                        a, b, c, d = a + e * e, b + f * f, c + g * g, d + h * h
            store(a, out, at)
            store(b, out, at + step)
            store(c, out, at + 2 * step)
            store(d, out, at + 3 * step)


@fused_loop
def shape(
    kernel: Kernel, tile: Array, norms: Array, chosen: Indices, right_norms: Array, first: int
) -> None:
    """Turn measures into kernel values in place. Row r is left row chosen[r]; column j is right
    row first + j. The norms are read only to expand dot products into distances."""
    step, columns = lane_count(tile), tile.shape[1]
    rate, n_rows = kernel.gamma * _LOG2_E, max(1, _CACHED_CELLS // columns)
    for top in range(0, len(chosen), n_rows):
        bottom = min(top + n_rows, len(chosen))
        cells = range(top * columns, bottom * columns, step)
        if kernel.measure == EXPANDED:
            # A pass of their own for the exponents shortens the chain that each power waits on.
            for r in range(top, bottom):
                line, own = r * columns, spread(tile, -rate * norms[chosen[r]])
                for j in range(0, columns, step):
                    far = own - load(right_norms, first + j) * rate
                    store(load(tile, line + j) * (2 * rate) + far, tile, line + j)
            for j in cells:
                store(decay(load(tile, j)), tile, j)
        elif kernel.shape == DECAY:
            for j in cells:
                store(decay(load(tile, j) * -rate), tile, j)
        elif kernel.shape == POWER:
            for j in cells:
                base, power = load(tile, j) * kernel.gamma + kernel.coef0, spread(tile, 1.0)
                for _ in range(kernel.degree):
                    power = power * base
                store(power, tile, j)
        elif kernel.shape == TANH:
            for j in cells:
                x = load(tile, j) * kernel.gamma + kernel.coef0
                tail = decay(abs(x) * (-2 * _LOG2_E))
                size = (1.0 - tail) / (1.0 + tail)
                store(if_greater(x, 0.0, size, 0.0 - size), tile, j)


@compiled()
def fill(
    kernel: Kernel, rows: Array, norms: Array, chosen: Indices, panels: Array, right_norms: Array,
    out: Array,
) -> None:  # fmt: skip
    """out[r, j] = k(rows[chosen[r]], right row j)."""
    packed = packing_space(rows, min(CHUNK, len(chosen)))
    for start in range(0, len(chosen), CHUNK):
        some, tile = chosen[start : start + CHUNK], out[start : start + CHUNK]
        pack(kernel, rows, some, packed)
        measure(kernel, packed, len(some), panels, ZERO, len(panels), tile)
        shape(kernel, tile, norms, some, right_norms, ZERO)


@fused_loop
def add_terms(terms: Any, chunk: int, tile: Array, out: Floats, first: int) -> None:
    """Add one chunk's terms to out[:, first:], given its rows' kernel values in `tile`."""
    chunk_runs, run_sums, run_starts, lines, weights = terms
    step, columns = lane_count(tile), tile.shape[1]
    for run in range(chunk_runs[chunk], chunk_runs[chunk + 1]):
        start, stop = np.uint64(run_starts[run]), np.uint64(run_starts[run + 1])
        at = run_sums[run] * out.shape[1] + first
        for j in range(0, columns, 2 * step):
            a = b = widen(spread(tile, 0.0))
            for t in range(start, stop):
                weight, line = weights[t], lines[t] * columns + j
                a = a + widen(load(tile, line)) * weight
                b = b + widen(load(tile, line + step)) * weight
            accumulate(a, out, at + j)
            accumulate(b, out, at + j + step)


@compiled()
def add_sums(
    kernel: Kernel, rows: Array, norms: Array, chosen: Indices, terms: Any, panels: Array,
    right_norms: Array, first: int, last: int, out: Floats,
) -> None:  # fmt: skip
    """out[s, j] += Σᵢ weight[s, i] · k(rows[chosen[i]], right row j), for j in [first, last)."""
    width = panels.shape[2]
    packed, tile = (
        packing_space(rows, min(CHUNK, len(chosen))),
        np.empty((CHUNK, width), rows.dtype),
    )
    for start in range(0, len(chosen), CHUNK):
        some = chosen[start : start + CHUNK]
        pack(kernel, rows, some, packed)
        for p in range(first // width, last // width):
            measure(kernel, packed, len(some), panels, p, p + 1, tile)
            shape(kernel, tile, norms, some, right_norms, p * width)
            add_terms(terms, start // CHUNK, tile, out, p * width)


@fused_loop
def add_rows(table: Array, lines: Indices, weights: Floats, out: Floats) -> None:
    """out += Σ weights[t] · table[lines[t]], in float64."""
    columns = table.shape[1]
    for t in range(len(lines)):
        line, weight = lines[t] * columns, weights[t]
        for j in range(0, columns, lane_count(table)):
            accumulate(widen(load(table, line + j)) * weight, out, j)


@loop
def gather(table: Array, lines: Indices, columns: Indices, out: Array) -> None:
    """out = table[lines][:, columns], padded with zeros."""
    for r in range(len(lines)):
        line = table[lines[r]]
        for j in range(len(columns)):
            out[r, j] = line[np.uint64(columns[j])]
        for j in range(len(columns), out.shape[1]):
            out[r, j] = 0
