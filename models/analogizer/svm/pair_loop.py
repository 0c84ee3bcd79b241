"""The compiled loop that solves small pairs of classes, each along a path of rising Cs."""

from typing import Any, NamedTuple

import numpy as np

from analogizer.compiled import compiled
from analogizer.kernels import GIVEN, Kernel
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
from analogizer.svm.pair_blocks import lay_pair
from analogizer.svm.rounding import error_bound
from analogizer.svm.smo import step_pairs
from analogizer.svm.solver import TINY
from analogizer.svm.tiles import PADDING, ZERO, gather, lay_panels

_inner = compiled(no_cfunc_wrapper=True, no_cpython_wrapper=True)


class Goal(NamedTuple):
    """The gap to reach, and the most that Σα, its mass and its error bound may then be."""

    tol: float
    tiny_tol: float
    max_total: float
    max_mass: float
    max_error: float
    width: float


@compiled(no_cfunc_wrapper=True)
def solve_pairs(
    pairs: Indices, kernel: Kernel, blocks: Any, order: Indices, all_diagonal: Floats,
    loads: Floats, costs: Floats, squared: bool, goal: Any, overshoot: float, scratch: Any,
    views: Any, reached: Indices, too_coarse: np.ndarray, out: Any,
) -> tuple[int, int]:  # fmt: skip
    """Fill `out`, the arrays of a `Solutions`, and return its numbers of machines and of terms.

    Each line of `pairs` is a machine and its two classes. Its path starts at `reached`, which is
    advanced, and `too_coarse` is set if rounding ends it. `order` lists the rows of `blocks`.
    Without blocks of their own, a pair's rows are copied to `scratch` and SMO computes what it
    uses. `views` are the same arrays read-only, as SMO is compiled to take them.
    """
    tol, tiny_tol, max_total, max_mass, max_error, width = goal
    all_rows, all_norms, _, starts, own, _ = blocks
    is_lazy = kernel.measure != GIVEN and len(own) == 0
    n_machines = n_terms = ZERO
    for pair in range(len(pairs)):
        machine, later, earlier = pairs[pair, 0], pairs[pair, 1], pairs[pair, 2]
        n_earlier = starts[earlier + 1] - starts[earlier]
        size = n_earlier + starts[later + 1] - starts[later]
        columns = -(-size // PADDING) * PADDING
        table, last = scratch[3][: size * columns].reshape(size, columns), np.empty((6, 0))
        members, slots = np.empty(size, np.int64), np.empty(size, np.int64)
        signs, diagonal = np.empty(size), np.empty(size)
        for i in range(size):
            place = starts[earlier] + i if i < n_earlier else starts[later] + i - n_earlier
            members[i], signs[i] = order[place], 1.0 if i < n_earlier else -1.0
            slots[i], diagonal[i] = -1 if is_lazy else i, all_diagonal[place]
            if is_lazy:
                scratch[1][i] = all_norms[place]
                for k in range(all_rows.shape[1]):
                    scratch[0][i, k] = all_rows[place, k]
        rows, norms, used = views[0][:columns], views[1][:columns], ZERO
        panels = views[2][: columns // views[2].shape[2]]
        if is_lazy:
            lay_panels(rows, scratch[2][: len(panels)])
        elif kernel.measure == GIVEN:
            gather(all_rows, members, members, table)
        else:
            lay_pair(kernel, blocks, earlier, later, table)
        aim = tiny_tol if size <= TINY else tol
        for c in range(reached[machine], len(costs)):
            dual = _dual_after(last, members, signs, loads, costs[c], squared)
            steps, budget = 0, 20 * size + 1000
            while True:  # SMO's own copy of the residuals drifts, so it may stop too soon.
                taken, used = step_pairs(
                    dual, diagonal, table, slots, used, kernel, rows, norms, panels,
                    0.99 * aim, budget - steps, 0.0, overshoot,
                )  # fmt: skip
                top, bottom, total, mass, squares = survey_of(dual)
                steps += taken
                if top - bottom <= aim or taken == 0 or steps == budget:
                    break
            exact = mass <= max_mass and error_bound(mass, squares, width) < max_error
            if not (exact and top - bottom <= aim and total <= max_total):
                too_coarse[machine] = steps < budget
                break
            number = c * len(reached) + machine
            n_terms = _record(dual, members, signs, number, steps, out, n_machines, n_terms)
            n_machines, reached[machine], last = n_machines + 1, c + 1, dual
    return n_machines, n_terms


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
    n_earlier = 0
    for i in support:
        n_earlier += signs[i] > 0
    a, b = 0, n_earlier  # Each class's rows ascend, and are merged.
    for at in range(start, start + len(support)):
        if b == len(support) or (a < n_earlier and members[support[a]] < members[support[b]]):
            t, a = a, a + 1
        else:
            t, b = b, b + 1
        out[1][at], out[2][at] = members[support[t]], -values[t]
        out[3][at], out[4][at] = slack[t], at_bound[t]
    figures = out[0][line]
    figures[0], figures[1], figures[2], figures[3] = number, len(support), -intercept, objective
    figures[4], figures[5], figures[6] = gap, norm, steps
    return start + len(support)
