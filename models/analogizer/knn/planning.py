"""Choosing how to search: each method is tried on a sample, and the work it did is extrapolated.

Work is counted, not timed, so the choice is repeatable. It never changes an answer.
"""

import math
from collections.abc import Iterator

import numpy as np

from analogizer.distances import EUCLIDEAN, HAMMING, MINKOWSKI
from analogizer.knn.duplicates import Index, WithCopies, share_of_copies
from analogizer.knn.grid import Grid, principal_axes
from analogizer.knn.nearest import frozen
from analogizer.knn.scan import Scan
from analogizer.knn.space import Space
from analogizer.knn.tree import Tree
from analogizer.learner import Arrays, Floats, Indices
from analogizer.parallel import single_threaded_blas
from analogizer.simd.vectors import LANES

_QUERIES_TO_REPAY_TRIALS = 2_000
_CYCLES_NOT_WORTH_SAVING = 600
_GRID_SAMPLE_CELLS = 1 << 18
_TRIAL_CELLS = 1 << 22
_TRIAL_ROWS = 2_048
_COPIES_WORTH_MERGING = 0.5
_PROBES = 32
_AXIS_COUNTS = (7, 15, 31, 63, 127, 255)


def open_index(space: Space, rows: Floats, ranks: Indices, arrays: Arrays) -> Index:
    if "copies" not in arrays:
        return _open(space, rows, ranks, arrays)
    distinct = _open(space, frozen(arrays["rows"]), frozen(arrays["ranks"]), arrays)
    return WithCopies(distinct, ranks, arrays)


def _open(space: Space, rows: Floats, ranks: Indices, arrays: Arrays) -> Tree | Scan:
    return (Tree if "leaves" in arrays else Scan)(space, rows, ranks, arrays)


def build_index(space: Space, rows: Floats, ranks: Indices, k: int, n_queries: float) -> Arrays:
    """The arrays of the quickest index, and under "cycles" what a query is expected to cost."""
    sample_size = min(_TRIAL_ROWS, max(64, _GRID_SAMPLE_CELLS // rows.shape[1]))
    sample, copies = _sample(rows, sample_size), {}
    # A sample shows copies less often than the whole does, in proportion to its size.
    if share_of_copies(sample) * len(rows) / len(sample) > _COPIES_WORTH_MERGING:
        copies = WithCopies.build(rows, ranks)
        rows = frozen(copies["rows"])
        sample = _sample(rows, sample_size)
    grid = Grid.around(space.place(sample, are_queries=False), space.norm)
    plan: Grid | None = grid
    cycles = _scan_cycles(grid, len(rows))
    if n_queries >= _QUERIES_TO_REPAY_TRIALS and cycles > _CYCLES_NOT_WORTH_SAVING:
        with single_threaded_blas():
            cycles, plan = min(_trials(space, rows, k, grid), key=lambda trial: trial[0])
    else:
        cycles += k * _measuring_cycles(space, rows.shape[1])
    return {**copies, **_build(space, rows, plan), "cycles": np.array([cycles])}


def _build(space: Space, rows: Floats, plan: Grid | None) -> Arrays:
    """A plan is the grid to scan on, or None for the tree."""
    if plan is None:
        return Tree.build(space.place(rows, are_queries=False))
    return Scan.build(space, rows, plan)


def _sample(rows: Floats, size: int, seed: int = 0) -> Floats:
    if size >= len(rows):
        return rows
    return frozen(rows[np.sort(np.random.default_rng(seed).choice(len(rows), size, replace=False))])


def _trials(space: Space, rows: Floats, k: int, grid: Grid) -> Iterator[tuple[float, Grid | None]]:
    """Each plan, with the cycles that a query would take on all the rows."""
    n, width = rows.shape
    sample = _sample(rows, min(max(_TRIAL_ROWS, n // 8), max(256, _TRIAL_CELLS // width)))
    probes = _sample(sample, _PROBES, seed=1)
    ranks = frozen(np.arange(len(sample)))
    k = min(k + 1, len(sample))  # each probe finds itself too

    def on_all_rows(count: float, least: int, most: float) -> float:
        """A count that stays at its least does not grow; one that reaches its most grows with n."""
        count = max(count / len(probes), least)
        power = math.log(count / least) / math.log(most / least) if most > least else 1
        return count * (n / len(sample)) ** min(power, 1)

    def trial(plan: Grid | None) -> float:
        index = _open(space, sample, ranks, _build(space, sample, plan))
        keys, found = np.empty((len(probes), k)), np.empty((len(probes), k), np.int64)
        n_panels, n_measured = index.search(probes, keys, found)
        cycles = on_all_rows(n_measured, k, len(sample)) * _measuring_cycles(space, width)
        if plan is not None:
            return cycles + _scan_cycles(plan, n)
        return cycles + on_all_rows(n_panels, 4, len(sample) / LANES) * (80 + 8 * width)

    yield trial(grid), grid
    if space.norm != HAMMING:
        yield trial(None), None
    counts = [count for count in _AXIS_COUNTS if count < min(width * 0.6, len(sample) / 4)]
    if space.norm == EUCLIDEAN and counts:
        spread = grid.coordinates(space.place(_sample(sample, _TRIAL_ROWS), are_queries=False))
        axes = principal_axes(spread, counts[-1])
        for count in counts:
            plan = grid.along(axes[:count])
            yield trial(plan), plan


def _scan_cycles(grid: Grid, n_rows: int) -> float:
    projecting = 0 if grid.axes is None else 2_000 + grid.axes.size / 6
    return n_rows * (0.35 + grid.n_pairs / (11 if grid.norm == EUCLIDEAN else 7)) + projecting


def _measuring_cycles(space: Space, width: int) -> float:
    return 200 + width * (10 if space.code == MINKOWSKI and space.p % 1 else 2.5)
