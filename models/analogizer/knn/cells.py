"""Sorting points into the cells of a k-d tree."""

import numpy as np

from analogizer.learner import Floats, Indices
from analogizer.simd.instructions import LANES
from analogizer.simd.loops import inner_loop, loop

_ROWS_TO_JUDGE_SPREAD = 64


@inner_loop
def _widest_column(points: Floats, members: Indices) -> int:
    step = 1 + len(members) // _ROWS_TO_JUDGE_SPREAD
    widest, most = 0, -1.0
    for j in range(points.shape[1]):
        low, high = np.inf, -np.inf
        for i in range(0, len(members), step):
            low, high = min(low, points[members[i], j]), max(high, points[members[i], j])
        if high - low > most:
            widest, most = j, high - low
    return widest


@inner_loop
def _split(values: Floats, members: Indices, n_low: int) -> None:
    """Hoare's selection: move the `n_low` least values, and their members, to the front."""
    first, last, luck = 0, len(values) - 1, 1
    while first < last:
        luck = luck * 48271 % 2147483647
        pivot, i, j = values[first + luck % (last - first + 1)], first, last
        while i <= j:
            while values[i] < pivot:
                i += 1
            while values[j] > pivot:
                j -= 1
            if i <= j:
                values[i], values[j] = values[j], values[i]
                members[i], members[j] = members[j], members[i]
                i, j = i + 1, j - 1
        if n_low <= j:
            last = j
        elif n_low >= i:
            first = i
        else:
            break


@loop
def arrange(points: Floats, order: Indices, values: Floats) -> None:
    """Order the points so that each aligned run of 16, 32, 64… of them is a cell of a k-d tree."""
    half = LANES
    while 2 * half < len(order):
        half *= 2
    while half >= LANES:
        for start in range(0, len(order) - half, 2 * half):
            members = order[start : start + 2 * half]
            column = _widest_column(points, members)
            for i in range(len(members)):
                values[i] = points[members[i], column]
            _split(values[: len(members)], members, half)
        half //= 2
