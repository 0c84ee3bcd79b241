"""The compiled loop that solves small pairs of classes, each along a path of rising Cs."""

from typing import Any

import numpy as np

from analogizer.compiled import compiled
from analogizer.kernels import Kernel
from analogizer.learner import Floats, Indices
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
from analogizer.svm.rounding import error_bound
from analogizer.svm.smo import step_pairs
from analogizer.svm.solver import TINY
from analogizer.svm.tiles import PADDING, ZERO, Array, gather, lay_panels

_inner = compiled(no_cfunc_wrapper=True, no_cpython_wrapper=True)


@compiled(no_cfunc_wrapper=True)
def solve_pairs(
    pairs: Indices, order: Indices, class_starts: Indices, kernel: Kernel, matrix: Array,
    all_rows: Array, all_norms: Array, all_diagonal: Floats, all_loads: Floats,
    costs: Floats, squared: bool, goal: Any, scratch: Any, views: Any,
    reached: Indices, too_coarse: np.ndarray, out: Any,
) -> tuple[int, int]:  # fmt: skip
    """Fill `out`, the arrays of a `Solutions`, and return its numbers of machines and of terms.

    Each line of `pairs` is a machine and its two classes. Its path starts at `reached`, which is
    advanced, and `too_coarse` is set if rounding ends it. `views` are `scratch` read-only, as SMO
    is compiled to take its rows, norms and panels.
    """
    tol, tiny_tol, max_mass, max_error, width = goal
    cache, n_machines, n_terms = np.empty(len(scratch[1]) ** 2, all_rows.dtype), ZERO, ZERO
    for pair in range(len(pairs)):
        machine = pairs[pair, 0]
        members, places, signs = _merge_classes(order, class_starts, pairs[pair, 2], pairs[pair, 1])
        size, columns = len(members), -(-len(members) // PADDING) * PADDING
        diagonal, slots, used = np.empty(size), np.empty(size, np.int64), ZERO
        for i in range(size):
            diagonal[i], slots[i] = all_diagonal[members[i]], i if len(matrix) else -1
        rows, norms = views[0][:columns], views[1][:columns]
        panels = views[2][: columns // views[2].shape[2]]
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
        aim = tiny_tol if size <= TINY else tol
        for c in range(reached[machine], len(costs)):
            dual = _dual_after(last, members, signs, all_loads, costs[c], squared)
            steps, budget = 0, 20 * size + 1000
            while True:  # SMO's own copy of the residuals drifts, so it may stop too soon.
                taken, used = step_pairs(
                    dual, diagonal, table, slots, used, kernel, rows, norms, panels,
                    0.99 * aim, budget - steps, 0.0,
                )  # fmt: skip
                top, bottom, _, mass, squares = survey_of(dual)
                steps += taken
                if top - bottom <= aim or taken == 0 or steps == budget:
                    break
            exact = mass <= max_mass and error_bound(mass, squares, width) < max_error
            if not (exact and top - bottom <= aim):
                too_coarse[machine] = steps < budget
                break
            number = c * len(reached) + machine
            n_terms = _record(dual, members, signs, number, steps, out, n_machines, n_terms)
            n_machines, reached[machine], last = n_machines + 1, c + 1, dual
    return n_machines, n_terms


@_inner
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


@_inner
def _dual_after(
    last: Floats, members: Indices, signs: Floats, loads: Floats, costs: Floats, squared: bool
) -> Floats:
    """The table of a `Dual`, started from the solution `last` unless that is empty."""
    dual = np.zeros((6, len(members)))
    for i in range(len(members)):
        dual[RESIDUAL, i], dual[LOAD, i] = signs[i], loads[members[i]]
        dual[UPPER, i] = np.inf if squared else costs[members[i]]
        dual[RIDGE, i] = 0.5 / costs[members[i]] if squared else 0.0
    orient_bounds(dual)
    if last.size:
        start_from(dual, last)
    return dual


@_inner
def _record(
    dual: Floats, members: Indices, signs: Floats, number: int, steps: int, out: Any, line: int,
    start: int,
) -> int:  # fmt: skip
    """Add the solution as `Solved.flipped` would have it, and return where its terms end."""
    support, values, slack, at_bound, intercept, objective, gap, norm = solution_of(dual, signs)
    for t in range(len(support)):
        out[1][start + t], out[2][start + t] = members[support[t]], -values[t]
        out[3][start + t], out[4][start + t] = slack[t], at_bound[t]
    figures = out[0][line]
    figures[0], figures[1], figures[2], figures[3] = number, len(support), -intercept, objective
    figures[4], figures[5], figures[6] = gap, norm, steps
    return start + len(support)
