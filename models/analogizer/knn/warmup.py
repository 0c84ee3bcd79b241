"""Compiling, or loading from the cache, every loop that a kNN runs."""

import numpy as np

from analogizer.knn.fitting import fit_knn
from analogizer.knn.settings import KNNSettings


def warm_up() -> None:
    X, y = np.eye(2), np.arange(2)
    for metric in ("euclidean", "precomputed"):
        fit_knn(X, y, 2, KNNSettings(k=1, metric=metric)).decide(X)
