"""Cross-validation: fit on the other folds, and answer for the one held out."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from analogizer.errors import AnalogizerError, InvalidInput
from analogizer.features import some_of
from analogizer.learner import Floats, Indices
from analogizer.limits import Limits
from analogizer.monitor import Monitor
from analogizer.parallel import core_count, free_cores, parallel_map
from analogizer.replies import CrossValidation
from analogizer.scores import label_scores, roc_auc, tally
from analogizer.spec import Params
from analogizer.training.problem import Problem, preparation
from analogizer.training.sample import Sample

Outcome = Floats | AnalogizerError
# The most decision values that one call of a learner returns.
_VALUES_AT_ONCE = 1 << 24


class Folds:
    def __init__(self, sample: Sample, n_folds: int, seed: int, limits: Limits) -> None:
        self.sample = sample
        self.count = min(n_folds, len(sample.y))
        fold_of_row = sample.folds(self.count, seed)
        self.held_out = [np.flatnonzero(fold_of_row == fold) for fold in range(self.count)]
        self._limits = limits

    def warnings(self) -> list[str]:
        rare = [
            self.sample.classes[code] for code in np.flatnonzero(self.sample.counts < self.count)
        ]
        if not rare:
            return []
        return [
            f"Some classes have fewer rows than the {self.count} folds: {some_of(rare)}. "
            "Their scores and probabilities are rough; add rows or lower cv."
        ]

    def fewest_training_rows(self, resample: str | None) -> int:
        counts = [self.sample.counts - self._held_counts(fold) for fold in range(self.count)]
        if resample == "under":
            return min(int(left[left > 0].min() * (left > 0).sum()) for left in counts)
        return min(int(left.sum()) for left in counts)

    def each(self, work: Callable[[int, Monitor], None], monitor: Monitor) -> None:
        """A fold to each core, while they fill the cores; the rest spread their own work."""
        parts = monitor.split([1] * self.count)
        together = self.count - self.count % free_cores()
        parallel_map(lambda fold: work(fold, parts[fold]), range(together))
        for fold in range(together, self.count):
            work(fold, parts[fold])

    def decide(
        self, fold: int, candidates: Sequence[Params], monitor: Monitor, seconds: float | None
    ) -> Iterator[tuple[int, Outcome]]:
        """Each candidate's position, and its decision values for the rows held out or its error."""
        others = np.ones(len(self.sample.y), dtype=bool)
        others[self.held_out[fold]] = False
        training, rows = self.sample.take(others), self.sample.rows[~others]
        present = np.flatnonzero(self.sample.counts > self._held_counts(fold))
        batches = self._batches(candidates, len(rows))
        for batch, part in zip(batches, monitor.split(list(map(len, batches))), strict=True):
            part.check()
            outcomes = self._try(training, rows, [candidates[at] for at in batch], part, seconds)
            for position, outcome in zip(batch, outcomes, strict=True):
                yield position, self._aligned(outcome, present)
            part.report(1)

    def decisions(self, params: Params, monitor: Monitor) -> Floats:
        """Every row's decision values, from the fit that did not see it."""
        if "k" in params:
            params = params | {"k": min(params["k"], self.fewest_training_rows(params["resample"]))}
        decisions = np.empty((len(self.sample.y), len(self.sample.classes)))

        def fill(fold: int, part: Monitor) -> None:
            for _, outcome in self.decide(fold, [params], part, None):
                if isinstance(outcome, AnalogizerError):
                    raise outcome
                decisions[self.held_out[fold]] = outcome

        self.each(fill, monitor)
        return decisions

    def _held_counts(self, fold: int) -> Indices:
        return np.bincount(self.sample.y[self.held_out[fold]], minlength=len(self.sample.classes))

    def _batches(self, candidates: Sequence[Params], n_rows: int) -> list[list[int]]:
        groups = defaultdict(list)
        for position, params in enumerate(candidates):
            groups[preparation(params)].append(position)
        size = max(1, _VALUES_AT_ONCE // (n_rows * len(self.sample.classes)))
        return [
            group[at : at + size] for group in groups.values() for at in range(0, len(group), size)
        ]

    def _try(
        self,
        training: Sample,
        rows: Indices,
        candidates: list[Params],
        monitor: Monitor,
        seconds: float | None,
    ) -> list[Outcome]:
        if len(training.classes) == 1:
            return [np.ones((len(rows), 1))] * len(candidates)
        # Folds that run side by side share the one allowance for kernel values.
        side_by_side = core_count() // free_cores()
        cache_bytes = self._limits.kernel_cache_bytes // side_by_side
        limits = replace(self._limits, kernel_cache_bytes=cache_bytes)
        problem = Problem(training, candidates[0], limits)
        X_test = problem.encoder.encode(training.table, limits, rows)[0]
        return problem.decide(candidates, X_test, monitor, seconds)

    def _aligned(self, outcome: Outcome, present: Indices) -> Outcome:
        """Give a class that the fold's training rows lack a column, just below all the others."""
        if isinstance(outcome, AnalogizerError):
            return outcome
        if len(present) == len(self.sample.classes):
            return outcome
        lowest = np.nextafter(outcome.min(axis=1, keepdims=True), -np.inf)
        aligned = np.repeat(lowest if len(present) > 1 else 0 * lowest, len(self.sample.classes), 1)
        aligned[:, present] = outcome
        return aligned


class Scorecard:
    """One candidate's scores. Labels are judged over all folds' rows, and areas fold by fold."""

    def __init__(self, folds: Folds, with_area: bool) -> None:
        self._folds, self._with_area = folds, with_area
        self._tallies: dict[int, Floats] = {}
        self._areas: dict[int, float] = {}

    def add(self, fold: int, decisions: Floats) -> None:
        sample, held = self._folds.sample, self._folds.held_out[fold]
        y, weights = sample.y[held], None if sample.weights is None else sample.weights[held]
        self._tallies[fold] = tally(y, decisions.argmax(axis=1), len(sample.classes), weights)
        if self._with_area and (area := roc_auc(y, decisions, weights)) is not None:
            self._areas[fold] = area

    def scores(self) -> CrossValidation:
        # In the order of the folds, not of their finishing, so that sums round the same way.
        scores = label_scores(np.sum([self._tallies[fold] for fold in sorted(self._tallies)], 0))
        if self._with_area:
            if not self._areas:
                raise InvalidInput(
                    "roc_auc needs two classes in a fold, and no fold has them. Lower cv.", ["cv"]
                )
            scores["roc_auc"] = math.fsum(self._areas.values()) / len(self._areas)
        return cast(CrossValidation, {"folds": self._folds.count, **scores})
