"""Handing small pairs of classes to one compiled loop, since for them Python costs more than SMO.

It is the solver's easy case alone: SMO over lazily computed or shared rows. Whatever does not
converge promptly, or comes near float64's limits, is left for the full solver.
"""

from collections.abc import Callable, Sequence

import numpy as np

from analogizer.learner import Floats, Indices
from analogizer.monitor import Monitor
from analogizer.parallel import free_cores, parallel_map
from analogizer.parts import aligned_empty, frozen
from analogizer.svm.fitted import Solutions
from analogizer.svm.formulations import Formulation, costs_of
from analogizer.svm.gram import ComputedGram
from analogizer.svm.machines import Sides
from analogizer.svm.pair_loop import solve_pairs
from analogizer.svm.points import padded
from analogizer.svm.rounding import Precision
from analogizer.svm.settings import SVMSettings
from analogizer.svm.shared_matrix import SharedMatrix
from analogizer.svm.solver import TINY, TINY_TOL
from analogizer.svm.tiles import PANEL_BYTES, Array

_MOST_ROWS = 448
# Along a path each kernel row serves every C, so more of the work is Python's.
_MOST_ROWS_ON_A_PATH = 704
_PAIRS_AT_ONCE = 16


class SmallPairs:
    """Machine m at the path's c-th C is numbered c · len(sides) + m.

    `reached[m]` is how many of the path's rising Cs have been solved for it.
    """

    def __init__(
        self,
        formulation: Formulation,
        sides: Sequence[Sides],
        sizes: Sequence[int],
        y: Indices,
        weights: Floats | None,
        path: Sequence[SVMSettings],
        monitors: Sequence[Monitor],
    ) -> None:
        self._space, self._sides, self._sizes = formulation.space, sides, sizes
        self._y, self._weights, self._path, self._monitors = y, weights, path, monitors
        self.reached = np.zeros(len(sides), np.int64)
        self._too_coarse = np.zeros(len(sides), bool)
        plain = path[0].loss != "hard_margin" and sides[0].negative is not None
        most_rows = _MOST_ROWS if len(path) == 1 else _MOST_ROWS_ON_A_PATH
        most_rows *= plain and not formulation.on_features
        self._small = [machine for machine, size in enumerate(sizes) if size <= most_rows]

    def unfinished(self) -> dict[int, int]:
        """The machines left for the full solver, and their sizes."""
        left = np.flatnonzero(self.reached < len(self._path)).tolist()
        return {machine: self._sizes[machine] for machine in left}

    def solve(self) -> list[Solutions]:
        """In float64."""
        return self._solve(self._small, Precision.DOUBLE)

    def solve_unproved(self, shared: Callable[[], SharedMatrix] | None) -> list[Solutions]:
        """In float32 while its rounding is below `tol`. `shared` gives the kernel matrix."""
        if Precision.SINGLE not in self._space.precisions:
            return self.solve()
        if shared and 2 * len(self._small) > len(self._sides):
            quick, matrix = self._small, shared().values(self._space.kernel)
        else:
            quick, matrix = [each for each in self._small if self._sizes[each] > TINY], None
        parts = self._solve(quick, Precision.SINGLE, matrix)
        settled = {*quick} - {*np.flatnonzero(self._too_coarse).tolist()}
        rest = [machine for machine in self._small if machine not in settled]
        return parts + self._solve(rest, Precision.DOUBLE)

    def _solve(
        self, machines: list[int], precision: Precision, matrix: Array | None = None
    ) -> list[Solutions]:
        space, y, settings = self._space, self._y, self._path[0]
        if not machines or (matrix is None and not space.is_narrow):
            return []
        gram = space.gram(np.arange(len(y)), precision)
        assert isinstance(gram, ComputedGram)
        matrix = frozen(np.empty((0, 0), gram.dtype)) if matrix is None else matrix
        by_class = np.argsort(y, kind="stable"), np.append(0, np.bincount(y).cumsum())
        costs = np.array([costs_of(each, self._weights) * np.ones(len(y)) for each in self._path])
        data = gram.points.rows, gram.points.norms, gram.diagonal, space.load * space.exposure.max()
        tol, unit = float(settings.tol), precision.unit
        tiny_tol = tol if precision is Precision.SINGLE else min(tol, TINY_TOL)
        goal = tol, tiny_tol, precision.allowance(tol) / unit, tol / unit, float(gram.cost)

        def solve(group: list[int]) -> Solutions:
            self._monitors[group[0]].check()
            sizes = [self._sizes[machine] for machine in group]
            scratch, out = _scratch(gram, max(sizes)), _room(sizes, len(costs))
            n_machines, n_terms = solve_pairs(
                np.array([(machine, *self._sides[machine]) for machine in group]), *by_class,
                space.kernel, matrix, *data, costs, settings.loss == "squared_hinge", goal,
                scratch, tuple(map(frozen, scratch)), self.reached, self._too_coarse, tuple(out),
            )  # fmt: skip
            for machine, reached in zip(group, self.reached[group].tolist(), strict=True):
                self._monitors[machine].report(reached / len(costs))
            terms: list[Array] = [term[:n_terms].copy() for term in out[1:]]
            return Solutions(out.figures[:n_machines], *terms)

        work = sum(self._sizes[machine] for machine in machines) * len(costs)
        least = -(-len(machines) // _PAIRS_AT_ONCE)
        n_groups = max(least, min(len(machines), free_cores(), work // 500))
        return parallel_map(solve, [machines[first::n_groups] for first in range(n_groups)])


def _scratch(gram: ComputedGram, size: int) -> tuple[Array, Array, Array]:
    """Room for a pair's rows, norms and panels."""
    count, n_features, dtype = padded(size), gram.points.rows.shape[1], gram.dtype
    width = PANEL_BYTES // dtype.itemsize
    panels = aligned_empty((count // width, n_features, width), dtype)
    return np.empty((count, n_features), dtype), np.empty(count, dtype), panels


def _room(sizes: Sequence[int], n_costs: int) -> Solutions:
    terms = (np.empty(sum(sizes) * n_costs, kind) for kind in (np.int64, float, float, bool))
    return Solutions(np.empty((len(sizes) * n_costs, 7)), *terms)
