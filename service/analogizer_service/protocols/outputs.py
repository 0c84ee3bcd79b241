"""What a model can be asked for, under the names of scikit-learn's methods."""

from typing import Any, NotRequired

import numpy as np
from typing_extensions import TypedDict

from analogizer.errors import InvalidInput
from analogizer.learner import Floats
from analogizer.model import Model, Prediction

PREDICT, DECISION_FUNCTION, PREDICT_PROBA = "predict", "decision_function", "predict_proba"


class Predictions(TypedDict):
    """A label, a number or a list of numbers for each row."""

    predictions: list[Any]
    warnings: NotRequired[list[str]]


def output_shapes(model: Model) -> dict[str, list[int]]:
    """The outputs that this model has. −1 stands for the number of rows."""
    n_classes = len(model.classes)
    shapes = {PREDICT: [-1], DECISION_FUNCTION: [-1] if n_classes == 2 else [-1, n_classes]}
    if model.calibration is not None or _is_knn(model):
        shapes[PREDICT_PROBA] = [-1, n_classes]
    return shapes


def check_output(name: str, model: Model) -> None:
    if name == PREDICT or name in (offered := output_shapes(model)):
        return
    remedy = ', or fit it with "probability": true' if name == PREDICT_PROBA else ""
    raise InvalidInput(
        f"This model has no output {name[:100]!r}. Ask for one of {', '.join(offered)}{remedy}."
    )


def predictions(name: str, model: Model, prediction: Prediction) -> Predictions:
    """One output, as KServe V1 and MLflow send it. Its name has been checked."""
    values: Any = prediction.labels if name == PREDICT else numbers(name, model, prediction)
    if prediction.warnings:
        return Predictions(predictions=values, warnings=prediction.warnings)
    return Predictions(predictions=values)


def numbers(name: str, model: Model, prediction: Prediction) -> Floats:
    values = prediction.decision_values
    if name == PREDICT_PROBA:
        # A kNN model's decision values are its shares of the vote.
        return values if prediction.probabilities is None else prediction.probabilities
    if values.shape[1] != 2:
        return values
    # One value a row, positive for the second class: f(x), log-odds, or the lead in the vote.
    if model.calibration is None and not _is_knn(model):
        return np.ascontiguousarray(values[:, 1])
    return values[:, 1] - values[:, 0]


def _is_knn(model: Model) -> bool:
    return model.n_machines == 0
