"""The rows given to a fitted scikit-learn estimator of ours."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted, validate_data

from analogizer.learner import Floats
from analogizer.linear import all_finite
from analogizer.parts import frozen


def takes_plain_arrays(estimator: Any, learner: str) -> bool:
    """Whether the estimator has its attribute `learner`, and no column names to check."""
    return hasattr(estimator, learner) and not hasattr(estimator, "feature_names_in_")


def checked_queries(estimator: Any, learner: str, X: Any) -> Floats:
    """scikit-learn's validation takes longer than predicting one row, so plain arrays skip it."""
    if (
        type(X) is np.ndarray
        and X.dtype == np.float64
        and takes_plain_arrays(estimator, learner)
        and X.shape[1:] == (estimator.n_features_in_,)
        and len(X) > 0
        and all_finite(rows := frozen(X))
    ):
        return rows
    check_is_fitted(estimator, learner)
    return validate_data(estimator, X, dtype=np.float64, order="C", reset=False)
