"""Handing small pairs of classes to one compiled loop, since for them Python costs more than SMO.

It is the solver's easy case alone: SMO over lazily computed rows or shared blocks. Whatever does
not converge promptly, or comes near float64's limits, is left for the full solver.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from analogizer.learner import Floats, Indices
from analogizer.limits import Limits
from analogizer.monitor import Monitor
from analogizer.parallel import core_count, free_cores, parallel_map
from analogizer.parts import aligned_empty, frozen
from analogizer.svm.fitted import Solutions
from analogizer.svm.formulations import Formulation, costs_of
from analogizer.svm.gram import Gram
from analogizer.svm.hard_margin import MARGIN_FLOOR, most_total
from analogizer.svm.machines import Sides
from analogizer.svm.pair_blocks import Blocks
from analogizer.svm.pair_loop import Goal, solve_pairs
from analogizer.svm.points import NARROW, padded
from analogizer.svm.rounding import Precision
from analogizer.svm.settings import SVMSettings
from analogizer.svm.smo import overshoot_for
from analogizer.svm.solver import TINY, TINY_TOL
from analogizer.svm.tiles import PANEL_BYTES, Array

# The most rows of a pair: alone, along a path where each kernel row serves every C, and with
# shared blocks. Those pay from some width in multiply-adds, and very wide rows soon need BLAS.
_MOST_ROWS, _MOST_ON_A_PATH, _MOST_IF_SHARED = 448, 704, 1024
_SHARED_FROM, _VERY_WIDE = 36, 256
_MOST_FEATURES = 3_000  # of kernel_features, whose n² values would be copied twice more
# Wider than this, the copies of the rows buy no speed, and a stop goes unnoticed for seconds.
_SHARED_UP_TO = 4096
_PAIRS_AT_ONCE = 16


@dataclass
class SmallPairs:
    """Machine m at the path's c-th C is numbered c · len(sides) + m.

    `reached[m]` is how many of the path's rising Cs have been solved for it.
    """

    formulation: Formulation
    sides: Sequence[Sides]
    sizes: Sequence[int]
    y: Indices
    weights: Floats | None
    path: Sequence[SVMSettings]
    monitors: Sequence[Monitor]
    limits: Limits

    def __post_init__(self) -> None:
        self.reached = np.zeros(len(self.sides), np.int64)
        self._too_coarse = np.zeros(len(self.sides), bool)

    def unfinished(self) -> dict[int, int]:
        """The machines left for the full solver, and their sizes."""
        left = np.flatnonzero(self.reached < len(self.path)).tolist()
        return {machine: self.sizes[machine] for machine in left}

    def solve(self, prove: bool = True) -> list[Solutions]:
        """In float64. Without `prove`, in float32 for as long as its rounding is below `tol`."""
        small = self._small()
        if prove or Precision.SINGLE not in self.formulation.space.precisions:
            return self._solve(small, Precision.DOUBLE)
        quick = {machine for machine in small if self.sizes[machine] > TINY}
        parts = self._solve(sorted(quick), Precision.SINGLE)
        rest = [machine for machine in small if machine not in quick or self._too_coarse[machine]]
        return parts + self._solve(rest, Precision.DOUBLE)

    def _small(self) -> list[int]:
        space, is_pairwise = self.formulation.space, self.sides[0].negative is not None
        if not is_pairwise or (self.formulation.on_features and len(self.y) > _MOST_FEATURES):
            return []
        if self._shares_blocks:
            # A larger linear pair needs the full solver's ladder of Cs.
            is_cheap = space.width < _VERY_WIDE and not space.kernel.is_linear
            most_rows = _MOST_IF_SHARED if is_cheap else _MOST_ROWS
        elif space.rows is None or space.width <= NARROW:
            most_rows = _MOST_ROWS if len(self.path) == 1 else _MOST_ON_A_PATH
        else:
            return []
        return [machine for machine, size in enumerate(self.sizes) if size <= most_rows]

    @cached_property
    def _shares_blocks(self) -> bool:
        counts, space = np.bincount(self.y), self.formulation.space
        counts = counts[counts < _MOST_IF_SHARED]
        fit = 8 * int(counts @ counts) <= self.limits.kernel_cache_bytes // (2 * core_count())
        return fit and len(self.sides) > 1 and _SHARED_FROM <= space.width <= _SHARED_UP_TO

    def _solve(self, machines: list[int], precision: Precision) -> list[Solutions]:
        if not machines:
            return []
        space, y, settings = self.formulation.space, self.y, self.path[0]
        lines = ((machine, *self.sides[machine]) for machine in machines)
        pairs = np.fromiter(lines, (np.int64, 3), len(machines))
        counts = np.bincount(y)
        counts *= np.bincount(pairs[:, 1:].ravel(), minlength=len(counts)) > 0
        order = np.argsort(y, kind="stable")
        order = order[counts[y[order]] > 0]
        gram = space.gram(order, precision)
        blocks = tuple(Blocks.of(gram, counts, self._shares_blocks))
        goal, squared = self._goal(gram, precision), settings.loss == "squared_hinge"
        is_hard = settings.loss == "hard_margin"
        each_C = [goal.max_total if is_hard else costs_of(each, self.weights) for each in self.path]
        costs = np.array([cost * np.ones(len(y)) for cost in each_C])
        loads = space.load * space.exposure.max()
        problem = space.kernel, blocks, order, gram.diagonal, loads, costs
        n_copied = 0 if self._shares_blocks or space.rows is None else blocks[0].shape[1]

        def solve(group: Indices) -> Solutions:
            self.monitors[group[0, 0]].check()
            own = group[:, 0].tolist()
            sizes = [self.sizes[machine] for machine in own]
            scratch, out = _scratch(max(sizes), n_copied, gram.dtype), _room(sizes, len(costs))
            n_machines, n_terms = solve_pairs(
                group, *problem, squared, tuple(goal), overshoot_for(space.kernel), scratch,
                tuple(map(frozen, scratch[:3])), self.reached, self._too_coarse, tuple(out),
            )  # fmt: skip
            for machine, reached in zip(own, self.reached[own].tolist(), strict=True):
                self.monitors[machine].report(reached / len(costs))
            terms: list[Array] = [term[:n_terms].copy() for term in out[1:]]
            return self.formulation.finished(Solutions(out.figures[:n_machines], *terms))

        work = sum(self.sizes[machine] for machine in machines) * len(costs)
        threads = max(1, min(len(machines), free_cores(), work // 500))
        n_groups = threads * -(-len(machines) // (threads * _PAIRS_AT_ONCE))
        return parallel_map(solve, [pairs[first::n_groups].copy() for first in range(n_groups)])

    def _goal(self, gram: Gram, precision: Precision) -> Goal:
        tol, unit, max_total = float(self.path[0].tol), precision.unit, math.inf
        if self.path[0].loss == "hard_margin":
            max_total = most_total(float(np.abs(gram.diagonal).max()), MARGIN_FLOOR)
        # Exactness costs nothing only while the pairs are few.
        tiny_tol = min(tol, TINY_TOL) if len(self.y) <= 4 * TINY else tol
        max_mass = precision.allowance(tol) / unit
        return Goal(tol, tiny_tol, max_total, max_mass, tol / unit, float(gram.cost))


def _scratch(size: int, n_features: int, dtype: np.dtype[Any]) -> tuple[Array, ...]:
    """Room for a pair's rows, norms, panels and matrix. Rows that only pad must be finite."""
    count, width = padded(size), PANEL_BYTES // dtype.itemsize
    rows, norms = np.zeros((count, n_features), dtype), np.zeros(count, dtype)
    panels = aligned_empty((count // width, n_features, width), dtype)
    return rows, norms, panels, aligned_empty((count**2,), dtype)


def _room(sizes: Sequence[int], n_costs: int) -> Solutions:
    terms = (np.empty(sum(sizes) * n_costs, kind) for kind in (np.int64, float, float, bool))
    return Solutions(np.empty((len(sizes) * n_costs, 7)), *terms)
