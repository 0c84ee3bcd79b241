"""Many small pairs of classes in one compiled loop, since for them Python costs more than SMO.

It is the solver's easy case alone: SMO in float64 over lazily computed or shared rows. Whatever
does not converge promptly, or comes near float64's limits, is left for the full solver.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from analogizer.compiled import compiled
from analogizer.kernels import Kernel
from analogizer.learner import Floats, Indices
from analogizer.monitor import Monitor
from analogizer.parallel import free_cores, parallel_map
from analogizer.parts import aligned_empty, frozen
from analogizer.svm.dual import (
    LOAD,
    RESIDUAL,
    RIDGE,
    UPPER,
    orient_bounds,
    solution_of,
    start_from,
    survey_of,
)
from analogizer.svm.fitted import Solved
from analogizer.svm.formulations import Formulation, costs_of
from analogizer.svm.gram import ComputedGram
from analogizer.svm.machines import Sides
from analogizer.svm.points import padded
from analogizer.svm.rounding import Precision, float64_allowance
from analogizer.svm.settings import SVMSettings
from analogizer.svm.shared_matrix import SharedMatrix
from analogizer.svm.smo import step_pairs
from analogizer.svm.solver import TINY, TINY_TOL
from analogizer.svm.tiles import PADDING, PANEL_BYTES, ZERO, gather, lay_panels

_WIDTH = PANEL_BYTES // 8
_MOST_ROWS = 448
# Along a path each kernel row serves every C, so float64's slower rows matter less.
_MOST_ROWS_ON_A_PATH = 704
_PAIRS_AT_ONCE = 16
_NO_MATRIX = frozen(np.empty((0, 0)))


def solve_small_pairs(
    formulation: Formulation,
    sides: Sequence[Sides],
    sizes: Sequence[int],
    y: Indices,
    weights: Floats | None,
    path: Sequence[SVMSettings],
    monitors: Sequence[Monitor],
    shared: Callable[[], SharedMatrix] | None = None,
) -> list[list[Solved]]:
    """For each machine, its solutions for as many of `path`'s rising Cs as proved easy.

    `shared` gives the kernel matrix, if keeping one pays.
    """
    solved: list[list[Solved]] = [[] for _ in sides]
    space, settings = formulation.space, path[0]
    most_rows = _MOST_ROWS if len(path) == 1 else _MOST_ROWS_ON_A_PATH
    small = [machine for machine, size in enumerate(sizes) if size <= most_rows]
    plain = settings.loss != "hard_margin" and sides[0].negative is not None
    shared = shared if 2 * len(small) > len(sides) else None
    if not (small and plain and (shared or space.is_narrow)) or formulation.on_features:
        return solved
    matrix = shared().values(space.kernel) if shared else _NO_MATRIX
    gram = space.gram(np.arange(len(y)), Precision.DOUBLE)
    assert isinstance(gram, ComputedGram)
    by_class = np.argsort(y, kind="stable"), np.cumsum([0, *np.bincount(y)])
    costs = np.array([costs_of(each, weights) * np.ones(len(y)) for each in path])
    data = gram.points.rows, gram.points.norms, gram.diagonal, space.load * space.exposure.max()
    goal = float(settings.tol), float64_allowance(settings.tol) / Precision.DOUBLE.unit

    def solve(machines: list[int]) -> None:
        monitors[machines[0]].check()
        most, n_features = padded(max(sizes[each] for each in machines)), data[0].shape[1]
        scratch = (
            np.empty((most, n_features)),
            np.empty(most),
            aligned_empty((most // _WIDTH, n_features, _WIDTH), gram.dtype),
        )
        found = _solve_pairs(
            np.array([sides[each] for each in machines]), *by_class, space.kernel, matrix, *data,
            costs, settings.loss == "squared_hinge", *goal, scratch, tuple(map(frozen, scratch)),
        )  # fmt: skip
        for pair, solution in found:
            solved[machines[pair]].append(Solved(*solution))
        for machine in machines:
            monitors[machine].report(len(solved[machine]) / len(path))

    work = sum(sizes[machine] for machine in small) * len(path)
    n_groups = max(-(-len(small) // _PAIRS_AT_ONCE), min(len(small), free_cores(), work // 500))
    parallel_map(solve, [small[first::n_groups] for first in range(n_groups)])
    return solved


@compiled(no_cfunc_wrapper=True)
def _solve_pairs(
    pairs: Indices, order: Indices, class_starts: Indices, kernel: Kernel, matrix: Floats,
    all_rows: Floats, all_norms: Floats, all_diagonal: Floats, all_loads: Floats,
    costs: Floats, squared: bool, tol: float, max_mass: float, scratch: Any, views: Any,
) -> Any:  # fmt: skip
    """`views` are `scratch` read-only, as SMO is compiled to take its rows, norms and panels."""
    found, cache = [], np.empty(len(scratch[1]) ** 2)
    for pair in range(len(pairs)):
        members, places, signs = _merge_classes(order, class_starts, pairs[pair, 1], pairs[pair, 0])
        size, columns = len(members), -(-len(members) // PADDING) * PADDING
        diagonal, slots, used = np.empty(size), np.empty(size, np.int64), ZERO
        for i in range(size):
            diagonal[i], slots[i] = all_diagonal[members[i]], i if len(matrix) else -1
        rows, norms, panels = views[0][:columns], views[1][:columns], views[2][: columns // _WIDTH]
        table, last = cache[: size * columns].reshape(size, columns), np.empty((6, 0))
        if len(matrix):
            gather(matrix, places, places, table)
        else:
            for i in range(columns):
                row = members[min(i, size - 1)]
                scratch[1][i] = all_norms[row]
                for k in range(all_rows.shape[1]):
                    scratch[0][i, k] = all_rows[row, k]
            lay_panels(rows, scratch[2][: len(panels)])
        aim = min(tol, TINY_TOL) if size <= TINY else tol
        for cost in costs:
            dual = np.zeros((6, size))
            for i in range(size):
                dual[RESIDUAL, i], dual[LOAD, i] = signs[i], all_loads[members[i]]
                dual[UPPER, i] = np.inf if squared else cost[members[i]]
                dual[RIDGE, i] = 0.5 / cost[members[i]] if squared else 0.0
            orient_bounds(dual)
            if last.size:
                start_from(dual, last)
            steps, used = step_pairs(
                dual, diagonal, table, slots, used, kernel, rows, norms, panels,
                0.99 * aim, 20 * size + 1000, 0.0,
            )  # fmt: skip
            top, bottom, _, mass, _ = survey_of(dual)
            if not (top - bottom <= aim and mass <= max_mass):
                break
            solution, last = solution_of(dual, signs), dual
            support, values, slack, at_bound, intercept = solution[:5]
            for t in range(len(support)):  # As `Solved.flipped`, and in the rows of all classes.
                support[t], values[t] = members[support[t]], -values[t]
            found.append(
                (pair, (support, values, slack, at_bound, -intercept, *solution[5:], steps))
            )
    return found


@compiled(no_cfunc_wrapper=True, no_cpython_wrapper=True)
def _merge_classes(order: Indices, starts: Indices, first: int, second: int) -> Any:
    """Two classes' rows, ascending, their places in `order`, and the sign 1 for the first class."""
    a, b = starts[first], starts[second]
    size = starts[first + 1] - a + starts[second + 1] - b
    members, places, signs = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size)
    for i in range(size):
        if b == starts[second + 1] or (a < starts[first + 1] and order[a] < order[b]):
            places[i], signs[i], a = a, 1.0, a + 1
        else:
            places[i], signs[i], b = b, -1.0, b + 1
        members[i] = order[places[i]]
    return members, places, signs
