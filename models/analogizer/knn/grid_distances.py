"""Distances on the grid from queries to panels of 16 rows.

A Euclidean distance comes as half its square, ⌊‖a‖²/2⌋ + ⌊‖b‖²/2⌋ − a·b, which is never too large.
`queries` is (n, n_pairs + 1) and `panels` is (n_panels, n_pairs + 1, 16), as `round_to_pairs`
writes them. Each query fills one row of `bounds`.
"""

from typing import Any

import numpy as np

from analogizer.distances import CHEBYSHEV, EUCLIDEAN, HAMMING, MANHATTAN
from analogizer.knn.grid import Pairs
from analogizer.simd.instructions import LANES
from analogizer.simd.loops import inlined, inner_loop
from analogizer.simd.pairs import as_pairs, as_wholes, pair_dot, pair_maximum
from analogizer.simd.vectors import load, maximum, minimum, splat, store

TILE = 4  # queries that share each load of a panel


@inlined
def _step(norm: int, sums: Any, query: int, rows: Any) -> Any:
    """Take one more pair of coordinates into each row's sum."""
    a, b = as_pairs(splat(query)), as_pairs(rows)
    if norm == EUCLIDEAN:
        return sums - pair_dot(a, b)
    if norm == CHEBYSHEV:
        return as_wholes(maximum(as_pairs(sums), abs(a - b)))
    ones = as_pairs(splat(np.int32(0x10001)))
    return sums + pair_dot(minimum(abs(a - b), ones) if norm == HAMMING else abs(a - b), ones)


@inlined
def _start(norm: int, query: int, rows: Any) -> Any:
    return splat(query) + rows if norm == EUCLIDEAN else splat(np.int32(0))


@inlined
def _finish(norm: int, sums: Any) -> Any:
    return pair_maximum(as_pairs(sums)) if norm == CHEBYSHEV else sums


@inlined
def _one_query(norm: int, query: Pairs, panels: Pairs, bounds: Pairs) -> None:
    for panel in range(len(panels)):
        at = panel * len(query) * LANES
        sums = _start(norm, query[0], load(panels, at))
        for j in range(1, len(query)):
            sums = _step(norm, sums, query[j], load(panels, at + j * LANES))
        store(_finish(norm, sums), bounds, panel * LANES)


@inlined
def _four_queries(norm: int, queries: Pairs, panels: Pairs, bounds: Pairs) -> None:
    q0, q1, q2, q3 = queries[0], queries[1], queries[2], queries[3]
    for panel in range(len(panels)):
        at = panel * len(q0) * LANES
        rows = load(panels, at)
        s0, s1 = _start(norm, q0[0], rows), _start(norm, q1[0], rows)
        s2, s3 = _start(norm, q2[0], rows), _start(norm, q3[0], rows)
        for j in range(1, len(q0)):
            rows = load(panels, at + j * LANES)
            s0, s1 = _step(norm, s0, q0[j], rows), _step(norm, s1, q1[j], rows)
            s2, s3 = _step(norm, s2, q2[j], rows), _step(norm, s3, q3[j], rows)
        to, stride = panel * LANES, bounds.shape[1]
        store(_finish(norm, s0), bounds, to)
        store(_finish(norm, s1), bounds, to + stride)
        store(_finish(norm, s2), bounds, to + 2 * stride)
        store(_finish(norm, s3), bounds, to + 3 * stride)


@inlined
def _queries(norm: int, queries: Pairs, panels: Pairs, bounds: Pairs) -> None:
    if len(queries) == TILE:
        _four_queries(norm, queries, panels, bounds)
    else:
        for q in range(len(queries)):
            _one_query(norm, queries[q], panels, bounds[q])


@inner_loop
def grid_distances(norm: int, queries: Pairs, panels: Pairs, bounds: Pairs) -> None:
    """For at most TILE queries. Each branch inlines the loops with the norm as a constant."""
    if norm == EUCLIDEAN:
        _queries(int(EUCLIDEAN), queries, panels, bounds)
    elif norm == MANHATTAN:
        _queries(int(MANHATTAN), queries, panels, bounds)
    elif norm == CHEBYSHEV:
        _queries(int(CHEBYSHEV), queries, panels, bounds)
    else:
        _queries(int(HAMMING), queries, panels, bounds)
