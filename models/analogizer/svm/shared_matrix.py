"""The kernel matrix of a small fold, for all its pairs of classes and all its gammas.

Every pair needs both its classes' own blocks, and every gamma the same measures. So the rows are
measured once, each kernel is shaped from that once, and a pair only copies its entries.
"""

from collections.abc import Callable

import numpy as np

from analogizer.kernels import DOT, EXPANDED, PLAIN, Kernel
from analogizer.learner import Indices
from analogizer.parallel import free_cores
from analogizer.parts import aligned_empty, frozen, map_parts
from analogizer.svm import points, tiles
from analogizer.svm.points import padded
from analogizer.svm.space import Rows
from analogizer.svm.tiles import Array

_MOST_BYTES = 128 << 20
_LEAST_WIDTH = 36  # multiply-adds in a measure; with fewer, computing is as quick as copying
_BLOCK = 256  # rows, between two checks for a stop


def is_worth_sharing(kernel: Kernel, rows: Rows, cache_bytes: int) -> bool:
    """For wide rows, while the measures and each core's values take a third of the cache."""
    every = rows.points(np.float32)
    size = (1 + free_cores()) * 4 * every.count * padded(every.count)
    return every.width(kernel) >= _LEAST_WIDTH and size <= min(_MOST_BYTES, cache_bytes // 3)


class SharedMatrix:
    """In float32, with rows and columns stably sorted by class."""

    def __init__(self, kernel: Kernel, rows: Rows, y: Indices, check: Callable[[], None]) -> None:
        self.source = rows
        ordered = rows.points(np.float32).take(np.argsort(y, kind="stable"))
        self._norms, self._every = ordered.norms, np.arange(len(y))
        self._measures = aligned_empty((len(y), padded(len(y))), ordered.rows.dtype)
        measure = DOT if kernel.measure == EXPANDED else kernel.measure
        unshaped = kernel._replace(measure=measure, shape=PLAIN)
        for start in range(0, len(y), _BLOCK):
            check()
            block = slice(start, start + _BLOCK)
            points.fill(unshaped, ordered, self._every[block], ordered, self._measures[block])

    def values(self, kernel: Kernel) -> Array:
        values = aligned_empty(self._measures.shape, self._measures.dtype)

        def shape(part: slice) -> None:
            values[part] = self._measures[part]
            tiles.shape(kernel, values[part], self._norms, self._every[part], self._norms, 0)

        map_parts(shape, len(self._every), 32 * len(self._norms))
        return frozen(values)
