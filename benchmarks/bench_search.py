"""A search of 20 candidates × 5 folds, with its refit, beside GridSearchCV on the same folds."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from analogizer.parallel import core_count
from analogizer.training.sample import Sample
from analogizer.warmup import warm_up
from benchmarks import datasets, peers
from benchmarks.measuring import Record, compare
from benchmarks.model_cases import fitted, scaled, table_of, worker_processes
from benchmarks.options import Options
from benchmarks.targets import SEARCH, no_slower

# The rows of each set: as many as let the peers finish in some ten seconds.
SETS = {
    "svmguide1|narrow-clean": 3_089,
    "satimage|many-class": 1_500,
    "a9a|wide-noisy": 1_500,
    "digits": 900,
    "narrow-noisy": 1_200,
}
# Candidates' scores may differ by the few rows that lie within the solvers' tolerance.
SCORE_TOLERANCE = 0.01


def run(options: Options) -> Iterator[Record]:
    warm_up(fitting=True)
    with worker_processes():
        yield from _searches(options)


def _searches(options: Options) -> Iterator[Record]:
    for name, n_rows in ({"cancer": 200} if options.quick else SETS).items():
        for data in datasets.available([name], options):
            yield svm_search(data.head(n_rows))
    for data in datasets.available(["iris" if options.quick else "satimage|digits"], options):
        grid = {"k": list(range(1, 20, 2)), "weights": ["uniform", "distance"]}
        theirs = {"n_neighbors": grid["k"], "weights": grid["weights"]}
        yield compare(
            no_slower("Search, kNN"),
            data.title,
            partial(_our_scores, table_of(data), algorithm="knn", search=grid),
            {"scikit-learn": _grid_search(data, KNeighborsClassifier(), theirs)},
            partial(np.allclose, atol=0.05 if options.quick else 2 * SCORE_TOLERANCE),
        )


def svm_search(data: datasets.Dataset) -> Record:
    gammas = [4.0**power / data.X.shape[1] for power in range(-2, 3)]
    grid = {"C": [0.1, 1.0, 10.0, 100.0], "gamma": gammas}
    settings = {"cache_size": 2000, "break_ties": True}
    contenders = {"scikit-learn": _grid_search(data, SVC(**settings), grid)}
    if intel := peers.optional("sklearnex.svm"):
        # It spreads each fit over the cores itself; whether that beats a fit to each depends.
        for jobs in (1, core_count()):
            search = _grid_search(data, intel.SVC(**settings), grid, np.float32, jobs)
            contenders[f"intelex, n_jobs={jobs}"] = search
    ours = partial(_our_scores, table_of(data), search=grid)

    def agree(our_scores: list[float], theirs: Any) -> bool:
        """Under a gamma so large that every f(x) is within `tol` of zero, a score is partly luck.
        Such a score must be near the peer's, and meet it once `tol` is small."""
        gaps = np.abs(our_scores - theirs)
        if SCORE_TOLERANCE < gaps.max() <= 3 * SCORE_TOLERANCE:
            gaps = np.minimum(gaps, np.abs(ours(tol=1e-7) - theirs))
        return gaps.max() <= SCORE_TOLERANCE

    return compare(SEARCH, data.title, ours, contenders, agree)


def _our_scores(table: Any, **fields: Any) -> list[float]:
    results = fitted(table, scoring="accuracy", **fields).record["search"]["results"]
    return [result["score"] for result in results]


def _grid_search(
    data: datasets.Dataset, estimator: Any, grid: dict, dtype: Any = np.float64, jobs: int = -1
) -> Any:
    folds = PredefinedSplit(Sample.of(table_of(data)).folds(5, seed=0))
    grid = {f"learn__{name}": values for name, values in grid.items()}
    search = GridSearchCV(scaled(estimator), grid, cv=folds, n_jobs=jobs)
    X = data.X.astype(dtype)
    # Start the worker processes and their imports before the clock.
    first = {name: values[:1] for name, values in grid.items()}
    few = np.concatenate([np.flatnonzero(data.y == code)[:8] for code in range(data.n_classes)])
    GridSearchCV(scaled(estimator), first, cv=4, n_jobs=jobs).fit(X[few], data.y[few])
    return lambda: search.fit(X, data.y).cv_results_["mean_test_score"]
