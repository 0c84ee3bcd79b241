"""The layouts in which protocols send rows, as something that a model's `predict` takes."""

import math
import re
from typing import Any

import numpy as np

from analogizer.errors import InvalidInput
from analogizer.limits import Limits
from analogizer.model import Model
from analogizer.table import column_cells
from analogizer_service.api.body import parse_json

_TEXT_OR_NAN = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|NaN', re.DOTALL)


def parse_with_nan(data: bytes) -> Any:
    """TensorFlow Serving allows a bare NaN, and MLflow's client writes one for a missing value."""
    if b"N" in data and b"NaN" in data:  # one byte is found many times sooner
        data = _TEXT_OR_NAN.sub(lambda found: b"null" if found[0] == b"NaN" else found[0], data)
    return parse_json(data)


def rows_of_tensors(tensors: dict[str, np.ndarray], model: Model) -> Any:
    """One matrix, or one tensor for each named column. An image's pixels are laid out flat."""
    if len(tensors) > 1:
        if all(tensor.size == 1 for tensor in tensors.values()):
            # A lone row is read far sooner as an object than as columns.
            return [{name: _cell(tensor.item()) for name, tensor in tensors.items()}]
        return {name: _at_most_2d(tensor) for name, tensor in tensors.items()}
    ((name, tensor),) = tensors.items()
    if tensor.ndim > 1 and tensor.shape[1:] != (1,):
        return _at_most_2d(tensor)
    if _n_features(model) == 1:
        return tensor.reshape(-1, 1)
    if _is_column(name, model):
        return tensors
    return tensor.reshape(1, -1) if tensor.ndim == 1 else tensor


def rows_of_instances(instances: list[Any], model: Model) -> list[Any]:
    """TensorFlow Serving's row format: each instance is a list, an object or a lone value."""
    first = instances[0] if instances else None
    if not isinstance(first, list | dict):
        return [[value] for value in instances] if _n_features(model) == 1 else instances
    if isinstance(first, list):
        return instances
    if name := _matrix_name(first, model):
        return [each.get(name) if isinstance(each, dict) else each for each in instances]
    return _unrolled(instances) if _holds_columns(first, model) else instances


def rows_of_inputs(inputs: list[Any] | dict[str, Any], model: Model, limits: Limits) -> Any:
    """TensorFlow Serving's columnar format: one tensor, or tensors by name."""
    if isinstance(inputs, list):
        return rows_of_instances(inputs, model)
    if name := _matrix_name(inputs, model):
        return rows_of_instances(inputs[name], model)
    if not _holds_columns(inputs, model):
        return [inputs]
    return column_cells({name: _column(values) for name, values in inputs.items()}, None, limits)


def _cell(value: Any) -> Any:
    return None if isinstance(value, float) and math.isnan(value) else value


def _at_most_2d(tensor: np.ndarray) -> np.ndarray:
    return tensor if tensor.ndim < 3 else tensor.reshape(len(tensor), math.prod(tensor.shape[1:]))


def _n_features(model: Model) -> int:
    return sum(column.width for column in model.columns)


def _is_column(name: str, model: Model) -> bool:
    return any(column.name == name for column in model.columns)


def _matrix_name(named: dict[str, Any], model: Model) -> str | None:
    """The name of a lone tensor that holds whole rows. Any name but a column's will do."""
    if len(named) != 1:
        return None
    ((name, values),) = named.items()
    return name if isinstance(values, list) and not _is_column(name, model) else None


def _holds_columns(named: dict[str, Any], model: Model) -> bool:
    """Whether each value is a list with an entry for each row, rather than one row's cell."""
    if not (named and all(isinstance(values, list) and values for values in named.values())):
        return False
    lists = (column.name for column in model.columns if column.holds == "list")
    return all(isinstance(named[name][0], list) for name in lists if name in named)


def _column(values: list[Any]) -> list[Any]:
    """A column of the shape [n] or [n, 1]."""
    if isinstance(values[0], list) and len(values[0]) == 1:
        return [cell[0] if isinstance(cell, list) and len(cell) == 1 else cell for cell in values]
    return values


def _unrolled(frames: list[Any]) -> list[dict[str, Any]]:
    """KServe's scikit-learn server reads each instance as a data frame: {"x": [1], "y": [2]}."""
    rows: list[dict[str, Any]] = []
    for position, frame in enumerate(frames):
        columns: list[Any] = list(frame.values()) if isinstance(frame, dict) else [None]
        if not all(isinstance(each, list) and len(each) == len(columns[0]) for each in columns):
            raise InvalidInput(
                f"Instance {position} is not an object of equally long lists, as instance 0 is. "
                "Give every instance the same form, such as one value for each column."
            )
        rows += (dict(zip(frame, cells, strict=True)) for cells in zip(*columns, strict=True))
    return rows
