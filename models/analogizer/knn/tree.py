"""A k-d tree with 16 children to a node, for data with few real dimensions.

A panel holds 16 items with each coordinate side by side, so one pass bounds them all. At level 0
the items are points; above, item i is the box round panel i of the level below.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from analogizer.distances import EUCLIDEAN, MANHATTAN, remoteness
from analogizer.knn.cells import arrange
from analogizer.knn.grid import Grid
from analogizer.knn.nearest import clear, offer, sort
from analogizer.knn.space import Space, gain_for, reach
from analogizer.learner import Arrays, Floats, Indices
from analogizer.parts import frozen, map_blocks
from analogizer.simd.instructions import LANES
from analogizer.simd.loops import inlined, loop
from analogizer.simd.vectors import (
    at_most,
    load_lanes,
    lowest_bit,
    maximum,
    only,
    smallest,
    splat,
    store,
)

_CELLS_AT_ONCE = 1 << 19


class Tree:
    def __init__(self, space: Space, rows: Floats, ranks: Indices, arrays: Arrays) -> None:
        self._space, self._depth = space, len(arrays["levels"])
        self._grid, self._dtype = Grid.from_arrays(space.norm, arrays), arrays["leaves"].dtype
        error = self._grid.error + float(np.finfo(self._dtype).eps)
        parts = (frozen(arrays[name]) for name in ("order", "leaves", "boxes", "levels"))
        self._search: Callable[..., tuple[int, int]] = partial(
            _search, *space.terms, self._grid.scale, error, rows, ranks, *parts
        )

    @staticmethod
    def build(space: Space, rows: Floats, grid: Grid, dtype: type) -> Arrays:
        grid, order = grid.widened(), np.arange(len(rows))
        points = np.empty((len(rows), grid.width))
        step = max(256, _CELLS_AT_ONCE // rows.shape[1])

        def fill(block: slice) -> None:
            part = space.place(rows[block], are_queries=False)
            points[block] = grid.coordinates(part)

        map_blocks(fill, len(rows), step)
        arrange(points, order, np.empty(len(points)))
        points = points.astype(dtype, copy=False)
        leaves = lows = highs = _panels(points, order)
        boxes = [np.empty((0, 2, grid.width, LANES), leaves.dtype)]
        levels, n_panels = [(0, len(points))], 0
        while len(lows) > 1:
            levels.append((n_panels, len(lows)))
            every = np.arange(len(lows))
            lows, highs = _panels(lows.min(axis=2), every), _panels(highs.max(axis=2), every)
            boxes.append(np.stack([lows, highs], axis=1))
            n_panels += len(lows)
        return {
            "order": order,
            "leaves": leaves,
            "boxes": np.concatenate(boxes),
            "levels": np.array(levels, np.int64),  # the first panel in `boxes`, the number of items
            **grid.arrays(),
        }

    def search(self, X: Floats, keys: Floats, found: Indices) -> tuple[int, int]:
        """Fill `keys` and `found`. Returns how many panels it bounded and rows it measured."""
        points = self._grid.coordinates(self._space.place(X, are_queries=True)).astype(self._dtype)
        bounds = np.empty(self._depth * LANES, self._dtype)
        return self._search(X, points, keys, found, bounds, np.empty((self._depth, 2), np.int64))


def _panels(items: Floats, order: Indices) -> Floats:
    """(n, width) as (n / 16, width, 16), filled up with the last item."""
    padded = np.concatenate([order, order[-1:].repeat(-len(order) % LANES)])
    return np.ascontiguousarray(items[padded.reshape(-1, LANES)].transpose(0, 2, 1))


@inlined
def _bound_panel(
    norm: int, point: Floats, leaves: Floats, boxes: Floats, level: int, panel: int
) -> Floats:
    """The distances, squared if Euclidean, from a point to a panel's points or boxes."""
    size = len(point) * LANES
    bounds = zero = splat(point[0]) - splat(point[0])  # in the tree's own precision
    for j in range(len(point)):
        x = splat(point[j])
        if level:
            at = 2 * panel * size + j * LANES
            gap = maximum(
                maximum(load_lanes(boxes, at) - x, x - load_lanes(boxes, at + size)), zero
            )
        else:
            gap = abs(load_lanes(leaves, panel * size + j * LANES) - x)
        if norm == EUCLIDEAN:
            bounds += gap * gap
        elif norm == MANHATTAN:
            bounds += gap
        else:
            bounds = maximum(bounds, gap)
    return bounds


@inlined
def _tree_limit(norm: int, error: float, width: int, length: float, radius: float) -> float:
    """The largest bound that a point within `radius` of the query's can be given.

    Rounding moves a point by `error` times its length, which is at most `length + radius`. Each
    term of the sum then adds a relative error, and float32 underflows.
    """
    limit = (radius + error * (2 * length + radius)) * (1 + (width + 4) * 2.0**-22) + 1e-18
    return limit * limit if norm == EUCLIDEAN else limit


@loop
def _search(
    code: int,
    p: float,
    norm: int,
    stretch: float,
    scale: float,
    error: float,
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
        length = 0.0
        for j in range(len(point)):
            length += abs(point[j])
        level, item = len(levels), 0
        while True:
            if level:
                level -= 1
                panel = levels[level, 0] + item
                store(_bound_panel(norm, point, leaves, boxes, level, panel), bounds, level * LANES)
                n_items = min(LANES, levels[level, 1] - item * LANES)
                trail[level, 0], trail[level, 1] = item, (1 << n_items) - 1
                n_panels += 1
            else:
                row = order[item]
                n_measured += 1
                if offer(best_keys, best, remoteness(code, p, query, rows[row]), row, ranks):
                    radius = scale * reach(code, gain, len(query), best_keys[0])
                    limit = _tree_limit(norm, error, len(point), length, radius)
            while level < len(levels):
                trail[level, 1] &= at_most(load_lanes(bounds, level * LANES), limit)
                if trail[level, 1]:
                    break
                level += 1
            else:
                break
            waiting = trail[level, 1]
            lane = lowest_bit(waiting)
            if waiting & (waiting - 1):
                nearness = only(load_lanes(bounds, level * LANES), waiting)
                lane = lowest_bit(at_most(nearness, smallest(nearness)) & waiting)
            trail[level, 1] ^= 1 << lane
            item = trail[level, 0] * LANES + lane
        sort(best_keys, best, ranks)
    return n_panels, n_measured
