"""A scan that bounds each row's distance on the grid, and measures those it cannot rule out."""

from functools import partial
from typing import Any

import numpy as np

from analogizer.distances import EUCLIDEAN, remoteness
from analogizer.knn.grid import Grid, Pairs, round_to_pairs
from analogizer.knn.grid_distances import TILE, grid_distances
from analogizer.knn.nearest import clear, offer, sort
from analogizer.knn.space import Space, gain_for, reach
from analogizer.learner import Arrays, Floats, Indices
from analogizer.parts import aligned_empty, frozen, map_blocks
from analogizer.simd.instructions import LANES
from analogizer.simd.loops import inlined, inner_loop, loop
from analogizer.simd.vectors import (
    at_most,
    bit_count,
    load,
    lowest_bit,
    minimum,
    smallest,
    store,
)

_FARTHEST = 2**31 - 1
_BLOCK = LANES * LANES  # rows summarised by one vector of minima
_CHUNK_BYTES = 1 << 20  # of panels, which stay in the cache while a batch passes over them
_CHUNK_ROWS = (1024, 8192)  # fewest and most
_CELLS_AT_ONCE = 1 << 19


class Scan:
    def __init__(self, space: Space, rows: Floats, ranks: Indices, arrays: Arrays) -> None:
        self._grid = grid = Grid.from_arrays(space.norm, arrays)
        self._space = space
        panels = frozen(arrays["panels"])
        self._search = partial(_search, *space.terms, grid.scale, grid.slack, rows, ranks, panels)
        fitting = np.clip(_CHUNK_BYTES // (4 * grid.n_pairs), *_CHUNK_ROWS)
        self._chunk = -(-min(int(fitting), len(rows)) // _BLOCK) * _BLOCK

    @staticmethod
    def build(space: Space, rows: Floats, grid: Grid) -> Arrays:
        panels = aligned_empty(
            (-(-len(rows) // LANES), grid.n_pairs + 1, LANES), np.dtype(np.int32)
        )
        step = max(16, _CELLS_AT_ONCE // (LANES * rows.shape[1]))

        def fill(block: slice) -> None:
            part = rows[block.start * LANES : block.stop * LANES]
            pairs = np.empty((len(part) + -len(part) % LANES, grid.n_pairs + 1), np.int32)
            round_to_pairs(grid.coordinates(space.place(part, are_queries=False)), pairs)
            pairs[len(part) :] = pairs[len(part) - 1]
            panels[block] = pairs.reshape(-1, LANES, pairs.shape[1]).swapaxes(1, 2)

        map_blocks(fill, len(panels), step)
        return {"panels": panels, **grid.arrays()}

    def search(self, X: Floats, keys: Floats, found: Indices) -> tuple[int, int]:
        """Fill `keys` and `found`. Returns how many panels it bounded and rows it measured."""
        queries = np.empty((len(X), self._grid.n_pairs + 1), np.int32)
        scratch = np.empty((TILE + 2, self._chunk), np.int32)
        coordinates = self._grid.coordinates(self._space.place(X, are_queries=True))
        return self._search(X, coordinates, keys, found, queries, scratch)


@inlined
def _summarise(bounds: Pairs, minima: Pairs) -> Any:
    """Store the least bound in each lane of each block, and return the least in each lane."""
    least = load(bounds, 0)
    for start in range(0, len(bounds), _BLOCK):
        lows = load(bounds, start)
        for at in range(start + LANES, min(start + _BLOCK, len(bounds)), LANES):
            lows = minimum(lows, load(bounds, at))
        store(lows, minima, start // LANES)
        least = minimum(least, lows)
    return least


@inlined
def _cutoff(minima: Pairs, least: Any, k: int, high: int, spare: Pairs) -> int:
    """A value of at most `high` that about k bounds do not exceed."""
    if k <= LANES // 2:  # the k-th least lane is close enough, and takes no branch to find
        store(least, spare, 0)
        for lane in range(LANES):
            enough = bit_count(at_most(least, spare[lane])) >= k
            high = min(high, spare[lane] if enough else _FARTHEST)
        return high
    low, guess = int(smallest(least)), high
    for _ in range(12):
        count = 0
        for at in range(0, len(minima), LANES):
            count += bit_count(at_most(load(minima, at), guess))
        if count > k + 1 + k // 4:
            high = guess
        elif count < k and guess < high:
            low = guess
        else:
            return guess
        guess = int(np.sqrt((low + 2.0) * (high + 2.0))) - 2  # bounds start at -1
    return high


@inner_loop
def _list_rows(bounds: Pairs, minima: Pairs, above: int, upto: int, shortlist: Pairs) -> int:
    """List the rows with above < bound <= upto, and return how many there are."""
    count = 0
    for group in range(0, len(minima), LANES):
        lanes, end = at_most(load(minima, group), upto), min(group * LANES + _BLOCK, len(bounds))
        while lanes:
            for row in range(group * LANES + lowest_bit(lanes), end, LANES):
                shortlist[count] = row
                count += (bounds[row] > above) & (bounds[row] <= upto)
            lanes &= lanes - 1
    return count


@inlined
def _grid_limit(norm: int, scale: float, slack: float, radius: float) -> int:
    limit = radius * scale + slack
    return int(min(limit * limit / 2 if norm == EUCLIDEAN else limit, _FARTHEST))


@loop
def _search(
    code: int,
    p: float,
    norm: int,
    stretch: float,
    scale: float,
    slack: float,
    rows: Floats,
    ranks: Indices,
    panels: Pairs,
    X: Floats,
    coordinates: Floats,
    keys: Floats,
    found: Indices,
    queries: Pairs,
    scratch: Pairs,
) -> tuple[int, int]:
    """`scratch` has a row of bounds for each query of a tile, then the minima and the shortlist."""
    round_to_pairs(coordinates, queries)
    shortlist = scratch[TILE + 1]
    for q in range(len(X)):
        clear(keys[q], found[q])
    n_measured, chunk, width = 0, scratch.shape[1], X.shape[1]
    for first in range(0, len(rows), chunk):
        part = panels[first // LANES : (first + chunk) // LANES]
        minima = scratch[TILE][: (len(part) + LANES - 1) // LANES * LANES]
        for q in range(len(X)):
            if q % TILE == 0:
                grid_distances(norm, queries[q : q + TILE], part, scratch)
            bounds = scratch[q % TILE][: len(part) * LANES]
            query, best_keys, best = X[q], keys[q], found[q]
            gain = gain_for(code, stretch, query)
            limit = _grid_limit(norm, scale, slack, reach(code, gain, width, best_keys[0]))
            least = _summarise(bounds, minima)
            # The most promising rows go first, so that the limit is tight for the others.
            done, upto = smallest(least) - 1, _cutoff(minima, least, len(best), limit, shortlist)
            while done < limit:
                for row in shortlist[: _list_rows(bounds, minima, done, upto, shortlist)]:
                    if bounds[row] > limit or first + row >= len(rows):
                        continue
                    n_measured += 1
                    key = remoteness(code, p, query, rows[first + row])
                    if offer(best_keys, best, key, first + row, ranks):
                        radius = reach(code, gain, width, best_keys[0])
                        limit = _grid_limit(norm, scale, slack, radius)
                done, upto = upto, limit
    for q in range(len(X)):
        sort(keys[q], found[q], ranks)
    return len(X) * len(panels), n_measured
