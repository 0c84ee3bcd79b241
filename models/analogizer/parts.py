"""Handing arrays to compiled loops, a part to each core."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

from numpy.typing import NDArray

from analogizer.parallel import free_cores, parallel_map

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
    return parallel_map(work, [slice(at, min(at + size, count)) for at in range(0, count, size)])
