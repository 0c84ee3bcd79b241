"""Fitting a kNN, and trying many settings on one fold."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from analogizer.distances import METRICS
from analogizer.errors import AnalogizerError, InvalidInput, InvalidTable, NotConverged
from analogizer.knn.condensing import condense
from analogizer.knn.learner import KNN, check_distances
from analogizer.knn.settings import KNNSettings, check_enough_rows
from analogizer.learner import Floats, Indices
from analogizer.limits import DEFAULT_LIMITS, Limits
from analogizer.monitor import Monitor


def fit_knn(
    X: Floats,
    y: Indices,
    n_classes: int,
    settings: KNNSettings,
    weights: Floats | None = None,
    monitor: Monitor | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> KNN:
    """X is finite (n × n if precomputed), y holds class codes and `weights` multiply votes."""
    monitor = monitor or Monitor()
    X, y = np.ascontiguousarray(X, np.float64), np.ascontiguousarray(y, np.int64)
    if weights is not None:
        weights = np.ascontiguousarray(weights, np.float64)
    if METRICS[settings.metric].precomputed:
        _check_matrix(X, settings)
    kept = np.arange(len(X))
    if settings.condense:
        kept = condense(X, y, weights, settings, monitor)
        X, y, weights = X[kept], y[kept], None if weights is None else weights[kept]
    learner = KNN(settings, n_classes, kept, X, y, weights)
    monitor.report(1)
    return learner


def _check_matrix(X: Floats, settings: KNNSettings) -> None:
    if X.shape[0] != X.shape[1]:
        raise InvalidTable(
            "A precomputed matrix must be square, with one column for each training row, "
            f"but this one has {X.shape[0]} rows and {X.shape[1]} columns.",
            ["metric"],
        )
    if settings.metric == "precomputed":
        check_distances(X)


def held_out_decisions(
    X: Floats,
    y: Indices,
    n_classes: int,
    candidates: Sequence[KNNSettings],
    X_test: Floats,
    weights: Floats | None = None,
    monitor: Monitor | None = None,
    limits: Limits = DEFAULT_LIMITS,
    seconds_each: float | None = None,
) -> list[Floats | AnalogizerError]:
    """Each candidate's decision values on X_test, or the error that it met.

    Candidates that differ only in k and weights share one search, and pool their seconds.
    """
    monitor = monitor or Monitor()
    results: dict[KNNSettings, Floats | AnalogizerError] = {}
    families = defaultdict(list)
    for candidate in candidates:
        try:
            check_enough_rows(candidate.k, len(X))
            families[replace(candidate, k=1, weights="uniform")].append(candidate)
        except InvalidInput as error:
            results[candidate] = error
    for family, part in zip(families.values(), monitor.split([1] * len(families)), strict=True):
        seconds = None if seconds_each is None else seconds_each * len(family)
        widest = max(family, key=lambda candidate: candidate.k)
        fitting, searching = part.split([widest.condense, 1], seconds)
        try:
            learner = fit_knn(X, y, n_classes, widest, weights, fitting, limits)
            search = learner.prepare(n_queries=len(X_test))
            keys, found = search.nearest(learner.checked(X_test), widest.k, searching)
        except (InvalidInput, NotConverged) as error:
            monitor.check()
            results.update(dict.fromkeys(family, error))
        else:
            for one in family:
                results[one] = learner.voters.shares(keys, found, one.k, one.weights == "distance")
        part.report(1)
    monitor.report(1)
    return [results[candidate] for candidate in candidates]
