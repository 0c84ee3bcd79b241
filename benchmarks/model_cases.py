"""Whole models, and the scikit-learn pipelines that do the same work."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from joblib.externals.loky import get_reusable_executor
from sklearn.datasets import load_iris
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from analogizer.model import Model
from analogizer.spec import inherit
from analogizer.table import Coded, Column, Table
from analogizer.training import train
from benchmarks.datasets import Dataset


def table_of(data: Dataset, test: bool = False) -> Table:
    X, y = (data.X_test, data.y_test) if test else (data.X, data.y)
    columns = [Column(f"x{position}", "number") for position in range(X.shape[1])]
    labels = Coded(y.astype(np.int32), list(range(data.n_classes)))
    return Table(columns, X, {}, "label", labels)


def fitted(table: Table, **fields: Any) -> Model:
    return train(table, inherit({}, fields))


def scaled(estimator: Any) -> Pipeline:
    return Pipeline([("scale", StandardScaler()), ("learn", estimator)])


@contextmanager
def worker_processes() -> Iterator[None]:
    """Start the processes behind scikit-learn's `n_jobs` before any clock, and end them after."""
    cross_val_score(scaled(SVC()), *load_iris(return_X_y=True), cv=20, n_jobs=-1)
    try:
        yield
    finally:
        get_reusable_executor(reuse=True).shutdown()
