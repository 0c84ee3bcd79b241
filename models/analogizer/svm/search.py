"""One fold of a search, sharing what candidates have in common.

All candidates share the centred rows, and the dot products of wide ones. Those that differ only in
C form a path: it is solved from the smallest C up, each from the last solution and over the same
kernel rows, and then all its machines meet the held-out rows in one pass.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from analogizer.errors import AnalogizerError, NotConverged, Stopped
from analogizer.kernels import GIVEN
from analogizer.learner import Floats, Indices
from analogizer.limits import DEFAULT_LIMITS, Limits
from analogizer.monitor import Monitor
from analogizer.parallel import single_threaded_blas
from analogizer.svm.expansion import Expansion
from analogizer.svm.fitted import Fitted, Solutions
from analogizer.svm.formulations import Formulation, Problem
from analogizer.svm.machines import Sides, decide, sides_of
from analogizer.svm.requirements import check_data
from analogizer.svm.scheduling import map_problems, problem_sizes
from analogizer.svm.settings import SVMSettings
from analogizer.svm.small_pairs import SmallPairs
from analogizer.svm.space import Rows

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
    by_path: dict[SVMSettings, list[_Candidate]] = defaultdict(list)
    entries = [_Candidate(settings, seconds_each) for settings in candidates]
    for entry in sorted(entries, key=lambda entry: entry.settings.C):
        by_path[replace(entry.settings, C=1.0)].append(entry)
    # A larger gamma tends to take longer, and cores finish together if the longest starts first.
    paths = [by_path[key] for key in sorted(by_path, key=lambda key: (key.kernel, -key.gamma))]
    monitors = monitor.split([len(path) for path in paths])
    spare_bytes = limits.kernel_cache_bytes // 4 if len(paths) > 2 else 0
    fold = _Fold(X, y, n_classes, X_test, weights, limits, spare_bytes)
    with single_threaded_blas():
        sizes = dict.fromkeys(range(len(paths)), len(y))
        map_problems(lambda at: fold.follow(paths[at], monitors[at]), sizes)
    return [entry.decisions if entry.error is None else entry.error for entry in entries]


@dataclass
class _Candidate:
    settings: SVMSettings
    seconds: float | None
    spent: float = 0.0
    decisions: Floats = field(default_factory=lambda: np.empty(0))
    error: AnalogizerError | None = None

    def solve(self, problem: Problem, monitor: Monitor, number: int) -> Solutions | None:
        started, solved = time.monotonic(), None
        left = None if self.seconds is None else self.seconds - self.spent
        try:
            solved = problem.solve(self.settings, monitor.split([1], left)[0], number)
        except AnalogizerError as error:
            self.fail(error, monitor)
        self.spent += time.monotonic() - started
        if self.error and self.seconds is not None and self.spent > self.seconds:
            self.error = NotConverged(f"It did not converge within its {self.seconds:.3g} s.")
        return solved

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
    spare_bytes: int  # for dot products that the paths share
    _rows: dict[str, Rows] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def follow(self, path: list[_Candidate], monitor: Monitor) -> None:
        settings = path[0].settings
        try:
            check_data(self.X, self.n_classes, settings, self.limits)
            formulation = Formulation(settings, self.X, monitor, self._rows_for(settings))
            sides = sides_of(self.n_classes, settings.multiclass)
            parts = self._solve(path, formulation, sides, monitor)
            self._decide(path, parts, len(sides), formulation.centre)
        except AnalogizerError as error:
            for entry in path:
                entry.fail(error, monitor)
        monitor.report(1.0)

    def _rows_for(self, settings: SVMSettings) -> Rows | None:
        kernel = settings.kernel_function
        with self._lock:
            if kernel.measure != GIVEN and settings.kernel not in self._rows:
                self._rows[settings.kernel] = Rows(kernel, self.X, self.spare_bytes)
            return self._rows.get(settings.kernel)

    def _solve(
        self, path: list[_Candidate], formulation: Formulation, sides: list[Sides], monitor: Monitor
    ) -> list[Solutions]:
        sizes = problem_sizes(sides, self.y)
        monitors = monitor.split([size**2 for size in sizes])
        settings = [entry.settings for entry in path]
        pairs = SmallPairs(
            formulation, sides, sizes, self.y, self.weights, settings, monitors, self.limits
        )
        parts = pairs.solve(prove=False)

        def solve(machine: int) -> None:
            if rest := [c for c in range(pairs.reached[machine], len(path)) if not path[c].error]:
                problem = Problem(
                    formulation, sides[machine], self.y, self.weights, self.limits, prove=False
                )
                for c, part in zip(rest, monitors[machine].split([1] * len(rest)), strict=True):
                    if solved := path[c].solve(problem, part, c * len(sides) + machine):
                        parts.append(solved)

        map_problems(solve, pairs.unfinished())
        return parts

    def _decide(
        self, path: list[_Candidate], parts: list[Solutions], n_machines: int, centre: Floats
    ) -> None:
        if not (solved := [c for c, entry in enumerate(path) if entry.error is None]):
            return
        numbers = np.arange(len(path) * n_machines).reshape(len(path), -1)[solved].ravel()
        fitted, settings = Fitted.of(parts, numbers, self.y, centre), path[0].settings
        kernel = settings.kernel_function
        expansion = Expansion(kernel, fitted.kept_rows(kernel, self.X), fitted)
        # The fit itself leaves the sign of so small a value to chance.
        values, _ = expansion.values(self.X_test, harmless=settings.tol / 10)
        # Each candidate's values for a row are a row of their own here.
        decisions, _ = decide(values.reshape(-1, n_machines), self.n_classes, settings.multiclass)
        for position, c in enumerate(solved):
            path[c].decisions = decisions[position :: len(solved)]
