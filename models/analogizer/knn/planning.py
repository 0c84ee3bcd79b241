"""Choosing how to search: each method is tried on a sample, and the work it did is extrapolated.

Work is counted, not timed, so the choice is repeatable. It never changes an answer.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from analogizer.distances import EUCLIDEAN, HAMMING, MINKOWSKI
from analogizer.knn.duplicates import Index, WithCopies, share_of_copies
from analogizer.knn.grid import Grid, principal_axes
from analogizer.knn.scan import Scan
from analogizer.knn.space import Space
from analogizer.knn.tree import Tree
from analogizer.learner import Arrays, Floats, Indices
from analogizer.parallel import single_threaded_blas
from analogizer.parts import frozen
from analogizer.simd.instructions import LANES

QUERIES_TO_REPAY_AN_INDEX = 24
_QUERIES_TO_REPAY_TRIALS = 2_000
_TRIAL_CYCLES_PER_COLUMN = 5e6
_CYCLES_NOT_WORTH_SAVING = 2_000
_GRID_SAMPLE_CELLS = 1 << 18
_TRIAL_CELLS = 1 << 22
_TRIAL_ROWS = 2_048
_COPIES_WORTH_MERGING = 0.5
_PROBES = 32
_MOST_AXES_OF_A_TREE = 32
_AXIS_COUNTS = (7, 15, 31, 63, 127, 255)


@dataclass(frozen=True)
class Plan:
    """A scan on this grid, or a tree on it if `tree` gives the tree's type of float."""

    grid: Grid
    tree: type | None = None

    def build(self, space: Space, rows: Floats) -> Arrays:
        if self.tree is None:
            return Scan.build(space, rows, self.grid)
        return Tree.build(space, rows, self.grid, self.tree)

    def cycles(self, n_panels: float) -> float:
        """Roughly what placing a query and bounding this many panels costs, with AVX2."""
        grid = self.grid
        if self.tree is None:
            each = 8 + grid.width * (0.75 if grid.norm == EUCLIDEAN else 1.15)
        else:
            each = 100 + grid.width * np.dtype(self.tree).itemsize * 1.2
        return n_panels * each + (0 if grid.axes is None else 400 + grid.axes.size / 4)


def open_index(space: Space, rows: Floats, ranks: Indices, arrays: Arrays) -> Index:
    if "copies" not in arrays:
        return _open(space, rows, ranks, arrays)
    distinct = _open(space, frozen(arrays["rows"]), frozen(arrays["ranks"]), arrays)
    return WithCopies(distinct, ranks, arrays)


def _open(space: Space, rows: Floats, ranks: Indices, arrays: Arrays) -> Tree | Scan:
    return (Tree if "leaves" in arrays else Scan)(space, rows, ranks, arrays)


def build_index(space: Space, rows: Floats, ranks: Indices, k: int, n_queries: float) -> Arrays:
    """The arrays of the quickest index that `n_queries` repay.

    "forecast" has the cycles that a query should take, and the queries that would repay trials.
    """
    sample_size = min(_TRIAL_ROWS, max(64, _GRID_SAMPLE_CELLS // rows.shape[1]))
    sample, copies = _sample(rows, sample_size), {}
    # A sample shows copies less often than the whole does, in proportion to its size.
    if share_of_copies(sample) * len(rows) / len(sample) > _COPIES_WORTH_MERGING:
        copies = WithCopies.build(rows, ranks)
        rows = frozen(copies["rows"])
        sample = _sample(rows, sample_size)
    grid = Grid.around(space.place(sample, are_queries=False), space.norm)
    plan = Plan(grid)
    cycles = plan.cycles(len(rows) / LANES) + k * _measuring_cycles(space, rows.shape[1])
    outgrown_at = max(_QUERIES_TO_REPAY_TRIALS, _TRIAL_CYCLES_PER_COLUMN * rows.shape[1] / cycles)
    if cycles <= _CYCLES_NOT_WORTH_SAVING:
        outgrown_at = math.inf
    elif n_queries >= outgrown_at:
        with single_threaded_blas():
            cycles, plan = min(_trials(space, rows, k, grid), key=lambda trial: trial[0])
        outgrown_at = math.inf
    return {**copies, **plan.build(space, rows), "forecast": np.array([cycles, outgrown_at])}


def _sample(rows: Floats, size: int, seed: int = 0) -> Floats:
    if size >= len(rows):
        return rows
    return frozen(rows[np.sort(np.random.default_rng(seed).choice(len(rows), size, replace=False))])


def _trials(space: Space, rows: Floats, k: int, grid: Grid) -> Iterator[tuple[float, Plan]]:
    """Each plan, with the cycles that a query would take on all the rows."""
    n, width = rows.shape
    sample = _sample(rows, min(max(_TRIAL_ROWS, n // 8), max(256, _TRIAL_CELLS // width)))
    probes = _sample(sample, _PROBES, seed=1)
    ranks = frozen(np.arange(len(sample)))
    k = min(k + 1, len(sample))  # each probe finds itself too

    def on_all_rows(count: float, least: int, most: float) -> float:
        """A count that stays at its least does not grow; one that reaches its most grows with n.

        Between them, growth slows as the rows get denser.
        """
        count = max(count / len(probes), least)
        power = math.log(count / least) / math.log(most / least) if most > least else 1
        return count * (n / len(sample)) ** min(power, 1) ** 1.5

    for plan in _plans(space, sample, grid):
        keys, found = np.empty((len(probes), k)), np.empty((len(probes), k), np.int64)
        index = _open(space, sample, ranks, plan.build(space, sample))
        n_panels, n_measured = index.search(probes, keys, found)
        panels = on_all_rows(n_panels, 4, len(sample) / LANES) if plan.tree else n / LANES
        measured = on_all_rows(n_measured, k, len(sample))
        yield plan.cycles(panels) + measured * _measuring_cycles(space, width), plan


def _plans(space: Space, sample: Floats, grid: Grid) -> Iterator[Plan]:
    yield Plan(grid)
    if space.norm == HAMMING:
        return
    # float64 is for data whose detail is too fine for float32, such as tight clusters far apart.
    yield from (Plan(grid, np.float32), Plan(grid, np.float64))
    if space.norm == EUCLIDEAN:
        counts = [count for count in _AXIS_COUNTS if count < min(grid.width * 0.6, len(sample) / 4)]
        counts += [grid.width] * (grid.width <= _MOST_AXES_OF_A_TREE)
        spread = grid.coordinates(space.place(_sample(sample, _TRIAL_ROWS), are_queries=False))
        axes = principal_axes(spread, max(counts, default=1))
        for count in counts:
            if count < grid.width:
                yield Plan(grid.along(axes[:count]))
            if count <= _MOST_AXES_OF_A_TREE:
                yield Plan(grid.along(axes[:count]), np.float32)


def _measuring_cycles(space: Space, width: int) -> float:
    return 200 + width * (10 if space.code == MINKOWSKI and space.p % 1 else 2.5)
