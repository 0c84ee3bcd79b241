"""The hard margin, and deciding that there is none.

Wherever the dual objective is not negative, margin ≤ √(2 / Σα). So once Σα passes 2 / floor², the
margin is proved to be below the floor. For a linear kernel, a linear program has the last word.
"""

import numpy as np

from analogizer.errors import NotSeparable
from analogizer.learner import Floats, Indices
from analogizer.monitor import Monitor
from analogizer.svm.fitted import Solved
from analogizer.svm.solver import Solver, Unbounded
from analogizer.svm.space import Space

# The narrowest margin that counts, as a share of the rows' radius in kernel space.
MARGIN_FLOOR = 1e-5
_THINNEST_LINEAR_MARGIN = 1e-12
_INFEASIBLE = 2
_ROWS_ADDED = 200


def most_total(squared_radius: float, floor: float) -> float:
    """The Σα beyond which the margin is less than `floor` of the radius."""
    return 2 / floor**2 / (squared_radius or 1.0)


def solve_hard_margin(
    solver: Solver, space: Space, members: Indices, signs: Floats, tol: float, monitor: Monitor
) -> Solved:
    def solve(floor: float) -> Solved:
        most = most_total(space.squared_radius(members), floor)
        return solver.solve(most, 0.0, tol, monitor, max_total=most)

    try:
        return solve(MARGIN_FLOOR)
    except Unbounded as unbounded:
        suspects = unbounded.support
    if not space.kernel.is_linear or space.rows is None:
        raise NotSeparable(
            "No boundary separates the classes with a margin of at least "
            f'{MARGIN_FLOOR:g} of their radius. Use a soft margin ("loss": "hinge"), or a more '
            "flexible kernel, such as rbf with a larger gamma.",
            loc=["loss"],
        )
    X = space.rows.some(members).rows[: len(members)]
    if _hyperplane_exists(X, signs, suspects, monitor):
        try:
            return solve(_THINNEST_LINEAR_MARGIN)
        except Unbounded:
            pass
    raise NotSeparable(
        'No hyperplane separates the classes. Use a soft margin ("loss": "hinge"), '
        'or a kernel such as "rbf".',
        loc=["loss"],
    )


def _hyperplane_exists(X: Floats, signs: Floats, chosen: Indices, monitor: Monitor) -> bool:
    """Whether y(w·x + b) ≥ 1 can hold for all rows. The program starts with the chosen rows, which
    mostly settle it, and takes on those that its answer gets wrong."""
    from scipy.optimize import linprog  # Slow to import, and seldom needed.

    spans = np.abs(X).max(axis=0)
    sided = signs[:, None] * np.column_stack([X / np.where(spans > 0, spans, 1), np.ones(len(X))])
    while True:
        result = linprog(
            np.zeros(sided.shape[1]),
            A_ub=-sided[chosen],
            b_ub=-np.ones(len(chosen)),
            bounds=(None, None),
            options={"time_limit": max(monitor.seconds_left(), 0.0)},
        )
        monitor.check()
        if result.x is None:
            return bool(result.status != _INFEASIBLE)
        margins = sided @ result.x
        wrong = np.setdiff1d(np.argsort(margins)[: min(_ROWS_ADDED, np.sum(margins <= 0))], chosen)
        if len(wrong) == 0:
            return True
        chosen = np.concatenate([chosen, wrong])
