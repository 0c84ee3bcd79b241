"""Exact, fast kNN and SVM classifiers, and the models that the Analogizer service trains."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from analogizer.knn.estimator import KNNClassifier
    from analogizer.modelfile import load_model
    from analogizer.svm.estimator import SVMClassifier

__all__ = ["KNNClassifier", "SVMClassifier", "load_model"]

# Imported on first use: the estimators pull in scikit-learn, which serving does not need.
_HOMES = {
    "KNNClassifier": "analogizer.knn.estimator",
    "SVMClassifier": "analogizer.svm.estimator",
    "load_model": "analogizer.modelfile",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'analogizer' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
