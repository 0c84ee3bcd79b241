"""A k-d tree with 16 children to a node, for data with few real dimensions.

A panel holds 16 items with each coordinate side by side, so one pass bounds them all. At level 0
the items are points; above, item i is the box round panel i of the level below. It is float64.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from analogizer.distances import EUCLIDEAN, MANHATTAN, remoteness
from analogizer.knn.nearest import clear, frozen, offer, sort
from analogizer.knn.space import Space, gain_for, reach
from analogizer.learner import Arrays, Floats, Indices
from analogizer.simd.loops import inlined, inner_loop, loop
from analogizer.simd.vectors import (
    LANES,
    apart,
    at_most,
    load,
    lowest_bit,
    maximum,
    smallest,
    splat,
    store,
)

_ROWS_TO_JUDGE_SPREAD = 64


class Tree:
    def __init__(self, space: Space, rows: Floats, ranks: Indices, arrays: Arrays) -> None:
        parts = (frozen(arrays[name]) for name in ("order", "leaves", "boxes", "levels"))
        self._search: Callable[..., tuple[int, int]] = partial(
            _search, *space.terms, rows, ranks, *parts
        )
        self._space, self._depth = space, len(arrays["levels"])

    @staticmethod
    def build(points: Floats) -> Arrays:
        order = np.arange(len(points))
        _arrange(frozen(points), order, np.empty(len(points)))
        leaves = lows = highs = _panels(points[order])
        boxes, levels, n_panels = [np.empty((0, 2, *leaves.shape[1:]))], [(0, len(points))], 0
        while len(lows) > 1:
            levels.append((n_panels, len(lows)))
            lows, highs = _panels(lows.min(axis=2)), _panels(highs.max(axis=2))
            boxes.append(np.stack([lows, highs], axis=1))
            n_panels += len(lows)
        # Each level's first panel among the boxes, and its number of items.
        layout = np.array(levels, np.int64)
        return {"order": order, "leaves": leaves, "boxes": np.concatenate(boxes), "levels": layout}

    def search(self, X: Floats, keys: Floats, found: Indices) -> tuple[int, int]:
        """Fill `keys` and `found`. Returns how many panels it bounded and rows it measured."""
        bounds, trail = np.empty(self._depth * LANES), np.empty((self._depth, 2), np.int64)
        points = self._space.place(X, are_queries=True)
        return self._search(X, points, keys, found, bounds, trail)


def _panels(items: Floats) -> Floats:
    """(n, width) as (n / 16, width, 16), filled up with the last item."""
    padded = np.concatenate([items, np.repeat(items[-1:], -len(items) % LANES, axis=0)])
    return np.ascontiguousarray(padded.reshape(-1, LANES, items.shape[1]).transpose(0, 2, 1))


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
def _arrange(points: Floats, order: Indices, values: Floats) -> None:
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


@inlined
def _bound_panel(
    norm: int, point: Floats, leaves: Floats, boxes: Floats, level: int, panel: int
) -> Floats:
    """The distances, squared if Euclidean, from a point to a panel's points or boxes."""
    size = len(point) * LANES
    bounds = zero = splat(0.0)
    for j in range(len(point)):
        x = splat(point[j])
        if level:
            at = 2 * panel * size + j * LANES
            gap = maximum(maximum(load(boxes, at) - x, x - load(boxes, at + size)), zero)
        else:
            gap = apart(load(leaves, panel * size + j * LANES), x)
        if norm == EUCLIDEAN:
            bounds += gap * gap
        elif norm == MANHATTAN:
            bounds += gap
        else:
            bounds = maximum(bounds, gap)
    return bounds


@loop
def _search(
    code: int,
    p: float,
    norm: int,
    stretch: float,
    rows: Floats,
    ranks: Indices,
    order: Indices,
    leaves: Floats,
    boxes: Floats,
    levels: Indices,
    X: Floats,
    points: Floats,
    keys: Floats,
    found: Indices,
    bounds: Floats,
    trail: Indices,
) -> tuple[int, int]:
    """Depth first, nearest item first.

    For each level, `trail` holds the open panel and a bit for each of its items yet to be seen.
    """
    n_panels = n_measured = 0
    for q in range(len(X)):
        query, point, best_keys, best = X[q], points[q], keys[q], found[q]
        clear(best_keys, best)
        gain, limit = gain_for(code, stretch, query), np.inf
        level, item = len(levels), 0
        while True:
            if level:
                level -= 1
                panel = levels[level, 0] + item
                store(bounds, level * LANES, _bound_panel(norm, point, leaves, boxes, level, panel))
                n_items = min(LANES, levels[level, 1] - item * LANES)
                for lane in range(n_items, LANES):
                    bounds[level * LANES + lane] = np.inf
                trail[level, 0], trail[level, 1] = item, (1 << n_items) - 1
                n_panels += 1
            else:
                row = order[item]
                n_measured += 1
                if offer(best_keys, best, remoteness(code, p, query, rows[row]), row, ranks):
                    limit = reach(code, gain, len(query), best_keys[0])
                    limit = limit * limit + 1e-300 if norm == EUCLIDEAN else limit
            while level < len(levels):
                trail[level, 1] &= at_most(load(bounds, level * LANES), limit)
                if trail[level, 1]:
                    break
                level += 1
            else:
                break
            waiting = load(bounds, level * LANES)
            lane = lowest_bit(at_most(waiting, smallest(waiting)) & trail[level, 1])
            trail[level, 1] ^= 1 << lane
            bounds[level * LANES + lane] = np.inf
            item = trail[level, 0] * LANES + lane
        sort(best_keys, best, ranks)
    return n_panels, n_measured
