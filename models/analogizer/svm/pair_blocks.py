"""The kernel matrix of a pair of classes, for a quarter of the work of computing it whole.

Each class's block against itself is computed once for all its pairs, and the block between two
classes is mirrored.
"""

from typing import Any, NamedTuple

import numpy as np

from analogizer.compiled import compiled
from analogizer.kernels import Kernel
from analogizer.learner import Indices
from analogizer.parts import frozen, map_parts
from analogizer.simd.loops import inner_loop
from analogizer.svm.gram import ComputedGram, GivenGram, Gram
from analogizer.svm.tiles import Array, fill

_BAND = 16  # rows mirrored together, so that they stay in the cache


class Blocks(NamedTuple):
    """Class c has the rows from starts[c], and its own block is in `own` from own_starts[c]."""

    rows: Array
    norms: Array
    panels: Array
    starts: Indices
    own: Array
    own_starts: Indices

    @classmethod
    def of(cls, gram: Gram, counts: Indices, shared: bool) -> "Blocks":
        """The rows are sorted by class, `counts` of each. Only `shared` blocks need panels.

        Otherwise `own` is left empty. A given matrix stands in `rows`, in its own order.
        """
        starts, own_starts = (np.append(0, sizes.cumsum()) for sizes in (counts, counts**2))
        own = np.empty(own_starts[-1] * shared, gram.dtype)
        no_panels = frozen(np.empty((0, 0, 0), gram.dtype))
        if isinstance(gram, GivenGram):
            return cls(frozen(gram.matrix), frozen(np.empty(0)), no_panels, starts, own, own_starts)
        assert isinstance(gram, ComputedGram)
        kernel, points = gram.kernel, gram.points
        if not shared:
            return cls(points.rows, points.norms, no_panels, starts, own, own_starts)
        blocks = cls(points.rows, points.norms, points.panels, starts, own, own_starts)

        def fill_part(part: slice) -> None:
            gram.check()
            _fill_own(kernel, tuple(blocks), part.start, part.stop)

        cost = len(own) / len(counts) * (points.width(kernel) + 16)
        map_parts(fill_part, len(counts), 2 * cost, multiple=1)
        return blocks


@compiled(no_cfunc_wrapper=True)
def _fill_own(kernel: Kernel, blocks: Any, first: int, last: int) -> None:
    own, own_starts = blocks[4:]
    for c in range(first, last):
        tile, skipped, count = _between(kernel, blocks, c, c)
        for i in range(count):
            _copy(tile[i][skipped:], own[own_starts[c] + i * count :], count)


@compiled(no_cfunc_wrapper=True, no_cpython_wrapper=True)
def lay_pair(kernel: Kernel, blocks: Any, a: int, b: int, table: Array) -> None:
    """Write the matrix of class a's rows and then class b's, padded with zeros."""
    own, own_starts = blocks[4:]
    tile, skipped, n_b = _between(kernel, blocks, a, b)
    n_a = len(tile)
    for i in range(n_a):
        _copy(own[own_starts[a] + i * n_a :], table[i], n_a)
        _copy(tile[i][skipped:], table[i][n_a:], n_b)
    for top in range(0, n_a, _BAND):
        band = tile[top : top + _BAND]
        for j in range(n_b):
            line = table[n_a + j][top:]
            for i in range(len(band)):
                line[i] = band[i, np.uint64(skipped + j)]
    for j in range(n_b):
        _copy(own[own_starts[b] + j * n_b :], table[n_a + j][n_a:], n_b)
    for i in range(n_a + n_b):
        for j in range(n_a + n_b, table.shape[1]):
            table[i, j] = 0


@compiled(no_cfunc_wrapper=True, no_cpython_wrapper=True)
def _between(kernel: Kernel, blocks: Any, a: int, b: int) -> tuple[Array, int, int]:
    """Class a's rows against the panels that hold class b's, with their first column and count."""
    rows, norms, panels, starts = blocks[:4]
    width = panels.shape[2]
    first, last = starts[b] // width, -(-starts[b + 1] // width)
    chosen = np.empty(starts[a + 1] - starts[a], np.int64)
    for i in range(len(chosen)):
        chosen[i] = starts[a] + i
    tile = np.empty((len(chosen), (last - first) * width), rows.dtype)
    if tile.size:
        fill(kernel, rows, norms, chosen, panels[first:last], norms[first * width :], tile)
    return tile, starts[b] - first * width, starts[b + 1] - starts[b]


@inner_loop
def _copy(source: Array, target: Array, count: int) -> None:
    for i in range(count):
        target[i] = source[i]
