"""Compiling, or loading from the cache, every loop that a kNN runs."""

import numpy as np

from analogizer.knn.fitting import fit_knn
from analogizer.knn.settings import KNNSettings


def warm_up() -> None:
    # Copies, and enough distinct rows for the trials, which run every kind of scan and tree.
    X = np.random.default_rng(0).random((2_000, 12)).repeat(2, axis=0)
    y = np.zeros(len(X), np.int64)
    learner = fit_knn(X, y, 1, KNNSettings(metric="dot"))
    learner.decide(X[:1])
    learner.prepare()
    learner.decide(X[:1])
    fit_knn(X[:1, :1], y[:1], 1, KNNSettings(k=1, metric="precomputed")).decide(X[:1, :1])
