"""One fold of a search, sharing what candidates have in common.

All candidates share the centred rows. Those that differ only in C form a path: it is solved from
the smallest C up, each from the last solution and over the same kernel rows, and then all its
machines meet the held-out rows in one pass.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from analogizer.errors import AnalogizerError, NotConverged, Stopped
from analogizer.kernels import GIVEN
from analogizer.learner import Floats, Indices
from analogizer.limits import DEFAULT_LIMITS, Limits
from analogizer.monitor import Monitor
from analogizer.parallel import single_threaded_blas
from analogizer.svm.expansion import Expansion
from analogizer.svm.fitted import Fitted, Solved
from analogizer.svm.formulations import Formulation, Problem
from analogizer.svm.machines import decide, sides_of
from analogizer.svm.requirements import check_data
from analogizer.svm.scheduling import map_problems, problem_sizes
from analogizer.svm.settings import SVMSettings
from analogizer.svm.shared_matrix import SharedMatrix, is_worth_sharing
from analogizer.svm.small_pairs import solve_small_pairs
from analogizer.svm.space import Rows, Space

Outcome = Floats | AnalogizerError


def held_out_decisions(
    X: Floats,
    y: Indices,
    n_classes: int,
    candidates: Sequence[SVMSettings],
    X_test: Floats,
    weights: Floats | None = None,
    monitor: Monitor | None = None,
    limits: Limits = DEFAULT_LIMITS,
    seconds_each: float | None = None,
) -> list[Outcome]:
    """Each candidate's decision values on X_test, or the error that ended it.

    A candidate ends with NotConverged once its machines have taken `seconds_each`. Small ones that
    converge at once are not counted.
    """
    monitor = monitor or Monitor()
    fold = _Fold(X, y, n_classes, X_test, weights, limits, len(candidates) > 1)
    by_path: dict[SVMSettings, list[_Candidate]] = defaultdict(list)
    entries = [_Candidate(settings, seconds_each) for settings in candidates]
    for entry in sorted(entries, key=lambda entry: entry.settings.C):
        by_path[replace(entry.settings, C=1.0)].append(entry)
    # A larger gamma tends to take longer, and cores finish together if the longest starts first.
    paths = [by_path[key] for key in sorted(by_path, key=lambda key: (key.kernel, -key.gamma))]
    monitors = monitor.split([len(path) for path in paths])
    with single_threaded_blas():
        if n_classes == 2 and paths:
            map_problems(lambda at: fold.follow(paths[at], monitors[at]), [len(y)] * len(paths))
        else:
            for path, part in zip(paths, monitors, strict=True):
                fold.follow(path, part)
    return [entry.decisions if entry.error is None else entry.error for entry in entries]


@dataclass
class _Candidate:
    settings: SVMSettings
    seconds: float | None
    spent: float = 0.0
    machines: dict[int, Solved] = field(default_factory=dict)
    decisions: Floats = field(default_factory=lambda: np.empty(0))
    error: AnalogizerError | None = None

    def solve(self, problem: Problem, machine: int, monitor: Monitor) -> None:
        started = time.monotonic()
        left = None if self.seconds is None else self.seconds - self.spent
        try:
            self.machines[machine] = problem.solve(self.settings, monitor.split([1], left)[0])
        except AnalogizerError as error:
            self.fail(error, monitor)
        self.spent += time.monotonic() - started
        if self.error and self.seconds is not None and self.spent > self.seconds:
            self.error = NotConverged(f"It did not converge within its {self.seconds:.3g} s.")

    def fail(self, error: AnalogizerError, monitor: Monitor) -> None:
        """Record an error of this candidate's own. The end of the whole search is raised."""
        if isinstance(error, Stopped):
            raise error
        monitor.check()
        self.error = error


@dataclass
class _Fold:
    X: Floats
    y: Indices
    n_classes: int
    X_test: Floats
    weights: Floats | None
    limits: Limits
    is_search: bool  # rather than one candidate's cross-validation
    _matrix: SharedMatrix | None = None
    _rows: dict[str, Rows] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def follow(self, path: list[_Candidate], monitor: Monitor) -> None:
        settings = path[0].settings
        try:
            check_data(self.X, self.n_classes, settings, self.limits)
            formulation = Formulation(settings, self.X, monitor, self._rows_for(settings))
            self._solve(path, formulation, monitor)
            if solved := [entry for entry in path if entry.error is None]:
                self._decide(solved, formulation.centre)
        except AnalogizerError as error:
            for entry in path:
                entry.fail(error, monitor)
        monitor.report(1.0)

    def _rows_for(self, settings: SVMSettings) -> Rows | None:
        kernel = settings.kernel_function
        with self._lock:
            if kernel.measure != GIVEN and settings.kernel not in self._rows:
                self._rows[settings.kernel] = Rows(kernel, self.X)
            return self._rows.get(settings.kernel)

    def _solve(self, path: list[_Candidate], formulation: Formulation, monitor: Monitor) -> None:
        sides = sides_of(self.n_classes, path[0].settings.multiclass)
        sizes = problem_sizes(sides, self.y)
        monitors = monitor.split([size**2 for size in sizes])
        settings = [entry.settings for entry in path]
        shared = self._sharing(formulation.space, monitor)
        easy = solve_small_pairs(
            formulation, sides, sizes, self.y, self.weights, settings, monitors, shared
        )

        def solve(machine: int) -> None:
            for entry, solved in zip(path, easy[machine], strict=False):
                entry.machines[machine] = solved
            if rest := [entry for entry in path[len(easy[machine]) :] if entry.error is None]:
                problem = Problem(
                    formulation, sides[machine], self.y, self.weights, self.limits, prove=False
                )
                for entry, part in zip(rest, monitors[machine].split([1] * len(rest)), strict=True):
                    entry.solve(problem, machine, part)

        map_problems(solve, sizes)

    def _sharing(self, space: Space, monitor: Monitor) -> Callable[[], SharedMatrix] | None:
        """With two classes, paths run side by side and have no pairs to share between."""
        rows = space.rows
        if rows is None or self.n_classes == 2 or not self.is_search:
            return None
        if not is_worth_sharing(space.kernel, rows, self.limits.kernel_cache_bytes):
            return None

        def matrix() -> SharedMatrix:
            if self._matrix is None or self._matrix.source is not rows:
                self._matrix = None  # Free it before making the next.
                self._matrix = SharedMatrix(space.kernel, rows, self.y, monitor.check)
            return self._matrix

        return matrix

    def _decide(self, solved: list[_Candidate], centre: Floats) -> None:
        settings = solved[0].settings
        machines = [each for entry in solved for _, each in sorted(entry.machines.items())]
        fitted = Fitted.of(machines, self.y, centre)
        kernel = settings.kernel_function
        values, _ = Expansion(kernel, fitted.kept_rows(kernel, self.X), fitted).values(self.X_test)
        for entry, own in zip(solved, np.hsplit(values, len(solved)), strict=True):
            entry.decisions, _ = decide(own, self.n_classes, settings.multiclass)
            entry.machines.clear()
