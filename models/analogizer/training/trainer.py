"""A whole fit: search, cross-validate, calibrate, then learn from every row."""

import math
import time

from analogizer.calibration import Calibration
from analogizer.learner import Floats, Indices
from analogizer.limits import DEFAULT_LIMITS, Limits
from analogizer.model import Model, Record
from analogizer.monitor import Monitor
from analogizer.parallel import single_threaded_blas
from analogizer.plane import Plane
from analogizer.replies import CrossValidation
from analogizer.spec import FitSpec, Params
from analogizer.table import Table
from analogizer.training.advice import row_warnings, silent_class_warnings
from analogizer.training.calibrating import calibrate, kind_of
from analogizer.training.checks import check_fit
from analogizer.training.folds import Folds, Scorecard
from analogizer.training.problem import Problem
from analogizer.training.sample import Sample
from analogizer.training.search import run_search

_DEFAULT_FOLDS = 5
_AUTO_CANDIDATES = 20


def train(
    table: Table, spec: FitSpec, monitor: Monitor | None = None, limits: Limits = DEFAULT_LIMITS
) -> Model:
    """The same table and spec give the same model. `spec.time_limit` counts from this call."""
    started = time.perf_counter()
    searching, validating, fitting = (monitor or Monitor()).split(_efforts(spec), spec.time_limit)
    sample = check_fit(table, spec, limits)
    params, search, cv, calibration = spec.params(), None, None, None
    warnings = list(table.warnings)
    with single_threaded_blas():
        if spec.search or spec.cv or spec.probability:
            folds = Folds(sample, spec.cv or _DEFAULT_FOLDS, spec.seed, limits)
            warnings += folds.warnings()
            if spec.search:
                found = run_search(folds, spec, searching, limits)
                search, cv, warnings = found.summary, found.best_scores, warnings + found.warnings
                params = spec.params(search["best_params"])
            if spec.probability or not spec.search:
                cv, calibration = _validate(folds, params, validating)
            params["cv"] = folds.count
        problem = Problem(sample, params, limits)
        learner = problem.fit(params, fitting)

        def answer(X: Floats) -> Indices:
            decisions = learner.decide(X)
            return (calibration.apply(decisions)[1] if calibration else decisions).argmax(axis=1)

        warnings += row_warnings(sample, params)
        warnings += silent_class_warnings(answer, problem.X, problem.sample)
        plane = None if problem.encoder.used is not None else Plane.through(problem.X)
    indices = problem.sample.rows[learner.kept]
    kept = sample.table.take(indices)
    record = Record(
        request=spec.given(),
        params=problem.resolved(params),
        classes=sample.classes,
        n_rows=len(sample.y),
        fit_seconds=time.perf_counter() - started,
        cv=cv,
        search=search,
        warnings=warnings,
    )
    return Model(record, problem.encoder, learner, calibration, kept, indices, plane)


def _efforts(spec: FitSpec) -> list[float]:
    """Roughly how many fits the search, the validation and the last fit each amount to."""
    n_folds = spec.cv or _DEFAULT_FOLDS
    n_candidates = _AUTO_CANDIDATES if spec.search == "auto" else 0
    if spec.grid:
        n_candidates = min(math.prod(map(len, spec.grid.values())), 10**6)
    validates = spec.probability or (spec.cv is not None and not spec.search)
    return [n_folds * n_candidates / 2, n_folds * validates / 1.5, 1]


def _validate(
    folds: Folds, params: Params, monitor: Monitor
) -> tuple[CrossValidation, Calibration | None]:
    """Scores, of the calibrated answers if there are any: those are what the model will give."""
    decisions, calibration = folds.decisions(params, monitor), None
    if params["probability"]:
        kind = kind_of(params, decisions.shape[1])
        weights = _calibration_weights(folds.sample, params)
        calibration = calibrate(decisions, folds.sample.y, weights, kind, monitor)
        decisions = calibration.apply(decisions)[1]
    card = Scorecard(folds, params["scoring"] == "roc_auc")
    for fold, rows in enumerate(folds.held_out):
        card.add(fold, decisions[rows])
    return card.scores(), calibration


def _calibration_weights(sample: Sample, params: Params) -> Floats | None:
    """Weigh classes as the fit does, or the calibration would undo its class weights."""
    return sample.weighted(params | {"resample": params["resample"] and "over"}).weights
