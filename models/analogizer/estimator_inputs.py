"""The arrays given to our estimators. Plain ones skip scikit-learn's slow validation."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from analogizer.learner import Floats
from analogizer.linear import all_finite
from analogizer.parts import frozen


def takes_plain_arrays(estimator: Any, learner: str) -> bool:
    """Whether the estimator has its attribute `learner`, and no column names to check."""
    return hasattr(estimator, learner) and not hasattr(estimator, "feature_names_in_")


def checked_training(estimator: Any, X: Any, y: Any) -> tuple[Floats, NDArray[Any]]:
    """The rows and their labels. The estimator notes the rows' width, and any column names."""
    is_coded = type(y) is np.ndarray and y.dtype.kind in "biuU"  # These can only be classes.
    if is_coded and (plain := _plain_rows(X)) is not None and y.shape == plain.shape[:1]:
        return validate_data(estimator, plain, y, skip_check_array=True)
    rows, labels = validate_data(estimator, X, y, dtype=np.float64, order="C")
    check_classification_targets(labels)
    return rows, labels


def checked_queries(estimator: Any, learner: str, X: Any) -> Floats:
    if (
        takes_plain_arrays(estimator, learner)
        and (plain := _plain_rows(X)) is not None
        and plain.shape[1] == estimator.n_features_in_
    ):
        return plain
    check_is_fitted(estimator, learner)
    return validate_data(estimator, X, dtype=np.float64, order="C", reset=False)


def _plain_rows(X: Any) -> Floats | None:
    """X, read-only and in C order, if it is a matrix of finite float64."""
    is_matrix = type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size > 0
    return rows if is_matrix and all_finite(rows := frozen(X)) else None
