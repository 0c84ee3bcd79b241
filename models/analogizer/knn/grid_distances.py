"""Distances on the grid, squared if Euclidean, from queries to panels of 16 rows.

`queries` is (n, n_pairs + 1) and `panels` is (n_panels, n_pairs + 1, 16), as `round_to_pairs`
writes them. Each query fills one row of `bounds`.
"""

from typing import Any

import numpy as np

from analogizer.distances import CHEBYSHEV, EUCLIDEAN, HAMMING, inner_loop
from analogizer.knn.grid import Pairs
from analogizer.simd import (
    LANES,
    apart,
    as_pairs,
    as_wholes,
    load,
    maximum,
    minimum,
    pair_dot,
    pair_maximum,
    splat,
    store,
)

TILE = 4  # queries that share each load of a panel


@inner_loop
def _step(norm: int, sums: Any, query: int, rows: Any) -> Any:
    """Take one more pair of coordinates into each row's sum."""
    a, b = as_pairs(splat(query)), as_pairs(rows)
    if norm == EUCLIDEAN:
        return sums + pair_dot(a, b)
    if norm == CHEBYSHEV:
        return as_wholes(maximum(as_pairs(sums), apart(a, b)))
    ones = as_pairs(splat(np.int32(0x10001)))
    return sums + pair_dot(minimum(apart(a, b), ones) if norm == HAMMING else apart(a, b), ones)


@inner_loop
def _finish(norm: int, sums: Any, query_squares: int, row_squares: Any) -> Any:
    if norm == EUCLIDEAN:
        return splat(query_squares) + row_squares - sums - sums
    return pair_maximum(as_pairs(sums)) if norm == CHEBYSHEV else sums


@inner_loop
def _one_query(norm: int, query: Pairs, panels: Pairs, bounds: Pairs) -> None:
    last = len(query) - 1
    for panel in range(len(panels)):
        at = panel * len(query) * LANES
        sums = splat(np.int32(0))
        for j in range(last):
            sums = _step(norm, sums, query[j], load(panels, at + j * LANES))
        squares = load(panels, at + last * LANES)
        store(bounds, panel * LANES, _finish(norm, sums, query[last], squares))


@inner_loop
def _four_queries(norm: int, queries: Pairs, panels: Pairs, bounds: Pairs) -> None:
    last, stride = queries.shape[1] - 1, bounds.shape[1]
    q0, q1, q2, q3 = queries[0], queries[1], queries[2], queries[3]
    for panel in range(len(panels)):
        at = panel * len(q0) * LANES
        s0 = s1 = s2 = s3 = splat(np.int32(0))
        for j in range(last):
            rows = load(panels, at + j * LANES)
            s0, s1 = _step(norm, s0, q0[j], rows), _step(norm, s1, q1[j], rows)
            s2, s3 = _step(norm, s2, q2[j], rows), _step(norm, s3, q3[j], rows)
        squares, to = load(panels, at + last * LANES), panel * LANES
        store(bounds, to, _finish(norm, s0, q0[last], squares))
        store(bounds, to + stride, _finish(norm, s1, q1[last], squares))
        store(bounds, to + 2 * stride, _finish(norm, s2, q2[last], squares))
        store(bounds, to + 3 * stride, _finish(norm, s3, q3[last], squares))


@inner_loop
def grid_distances(norm: int, queries: Pairs, panels: Pairs, bounds: Pairs) -> None:
    """For at most TILE queries."""
    if len(queries) == TILE:
        _four_queries(norm, queries, panels, bounds)
    else:
        for q in range(len(queries)):
            _one_query(norm, queries[q], panels, bounds[q])
