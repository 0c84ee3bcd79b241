"""Handing arrays to compiled loops, a part to each core."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numba import types
from numba.core.imputils import impl_ret_borrowed
from numpy.typing import NDArray

from analogizer.parallel import free_cores, parallel_map
from analogizer.simd.instructions import LINE_BYTES, Call, define

Result = TypeVar("Result")

# In multiply-adds: the least work worth waking a thread for, and the most between two checks.
_LEAST_WORK = 1 << 23
_MOST_WORK = 1 << 31


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """A C-ordered, read-only view, so that one compilation serves mapped arrays and all others."""
    flags = array.flags
    if flags.c_contiguous and not flags.writeable:
        return array
    view = array.view() if flags.c_contiguous else array.copy()
    view.setflags(write=False)
    return view


def _same_array(call: Call) -> Any:
    return impl_ret_borrowed(call.context, call.builder, call.kinds[0], call.values[0])


# Inside a compiled loop, `frozen` changes the array's type alone.
define(frozen, lambda array: array.copy(readonly=True), _same_array, [(types.Array,)])


def aligned_empty(shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
    """An array that starts on a cache line, so that no vector load straddles two."""
    size = math.prod(shape) * dtype.itemsize
    space = np.empty(size + LINE_BYTES, np.uint8)
    return np.ndarray(shape, dtype, space, -space.__array_interface__["data"][0] % LINE_BYTES)


def map_parts(
    work: Callable[[slice], Result], count: int, cost_each: float, multiple: int = 64
) -> list[Result]:
    """Share `count` items among the cores, in parts short enough for a stop to be noticed."""
    total = count * cost_each
    if total < _LEAST_WORK:
        return [work(slice(0, count))]
    threads = min(free_cores(), int(2 * total // _LEAST_WORK))
    n_parts = threads * math.ceil(total / threads / _MOST_WORK)
    size = math.ceil(count / n_parts / multiple) * multiple
    return map_blocks(work, count, size)


def map_blocks(work: Callable[[slice], Result], count: int, size: int) -> list[Result]:
    """Share `count` items among the cores, `size` at a time."""
    return parallel_map(work, [slice(at, min(at + size, count)) for at in range(0, count, size)])
