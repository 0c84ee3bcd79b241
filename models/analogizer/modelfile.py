"""A model as one self-contained file. It holds numbers and JSON, and no code.

The kept rows are stored as uploaded; what the learner sees of them is derived on loading.
"""

import os
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from pydantic import TypeAdapter

from analogizer import container
from analogizer.baseline import Baseline
from analogizer.calibration import Calibration
from analogizer.errors import AnalogizerError, InvalidModelFile, OverLimit
from analogizer.features import Encoder, are_positions
from analogizer.knn.learner import KNN
from analogizer.learner import Arrays, Share, unshared
from analogizer.limits import DEFAULT_LIMITS, Limits
from analogizer.model import AnyLearner, Model, Record
from analogizer.plane import Plane
from analogizer.spec import inherit, is_precomputed
from analogizer.svm.learner import SVM
from analogizer.table import Table, label_text

# Leaves room to add up any number of them.
_LARGEST_COEFFICIENT = 1e250
# Each part's name in the file, and in a model.
_PARTS = {
    "table": "kept",
    **{name: name for name in ("encoder", "learner", "calibration", "plane")},
}
_LEARNERS: dict[str, type[AnyLearner]] = {
    "svm": SVM,
    "knn": KNN,
    "logistic": Baseline,
    "perceptron": Baseline,
}


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    description: dict[str, Any] = {"record": model.record}
    arrays: Arrays = {"rows.indices": model.indices}
    for name, attribute in _PARTS.items():
        if (part := getattr(model, attribute)) is not None:
            description[name], own = part.state()
            arrays |= {f"{name}.{key}": array for key, array in own.items()}
    # The names of columns and categories can outgrow a safetensors header, so they travel as bytes.
    columns = {name: description.pop(name) for name in ("table", "encoder")}
    arrays["rows.columns"] = np.frombuffer(orjson.dumps(columns), np.uint8)
    Path(path).write_bytes(container.pack(description, arrays))


def load_model(
    path: str | os.PathLike[str],
    share: Share = unshared,
    limits: Limits = DEFAULT_LIMITS,
) -> Model:
    """Open an exported model. Its arrays are mapped, so leave the file as it is while in use."""
    try:
        description, arrays = container.unpack(Path(path))
    except InvalidModelFile:
        raise
    except (KeyError, ValueError) as error:
        raise _inconsistent("its header cannot be read") from error
    try:
        model = _assemble(description, arrays, share, limits)
        _check_record(model)
    except OverLimit:
        raise
    except AnalogizerError as error:
        whole_sentence = isinstance(error, InvalidModelFile) and error.detail.endswith(".")
        raise error if whole_sentence else _inconsistent(error.detail.rstrip(".")) from None
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise _inconsistent("a field or array is missing or of the wrong type") from error
    return model


def _assemble(description: dict[str, Any], arrays: Arrays, share: Share, limits: Limits) -> Model:
    parts: dict[str, Arrays] = defaultdict(dict)
    for full_name, array in arrays.items():
        part_name, _, name = full_name.partition(".")
        parts[part_name][name] = array
    record: Record = description["record"]
    columns = orjson.loads(parts["rows"]["columns"].data)
    kept = Table.from_state(columns["table"], parts["table"])
    encoder = Encoder.from_state(columns["encoder"], parts["encoder"], kept)
    X = share("encoded-rows", lambda: {"X": encoder.encode(kept, limits)[0]})["X"]
    learner_type = _LEARNERS[record["params"]["algorithm"]]
    learner = learner_type.from_state(description["learner"], parts["learner"], X, share)
    n_classes, indices = len(record["classes"]), parts["rows"]["indices"]
    if not are_positions(indices, 2**62) or not len(indices) == len(learner.kept) == kept.n_rows:
        raise InvalidModelFile("its rows do not match its learner")
    if learner.n_classes != n_classes or n_classes < 2:
        raise InvalidModelFile("its classes do not match its learner")
    calibration = plane = None
    if record["params"]["probability"]:
        calibration = Calibration.from_state(
            description["calibration"], parts["calibration"], n_classes
        )
    if encoder.used is None:
        plane = Plane.from_state(parts["plane"], encoder.width)
    return Model(record, encoder, learner, calibration, kept, indices, plane)


def _check_record(model: Model) -> None:
    """What the model says about itself must have the declared shape, and agree with its parts."""
    _record_checker().validate_python(model.record, strict=True)
    inherit({}, model.request)
    for array in model.learner.state()[1].values():
        if array.dtype == np.float64 and not (np.abs(array) <= _LARGEST_COEFFICIENT).all():
            raise InvalidModelFile("its coefficients are out of range")
    classes, labels = model.classes, model.kept.labels
    if len(set(map(label_text, classes))) < len(classes) or classes != sorted(classes):
        raise InvalidModelFile("its classes are not distinct and sorted")
    if labels is None or (labels.codes < 0).any() or not set(classes) <= set(labels.levels):
        raise InvalidModelFile("its rows' labels are not its classes")
    if is_precomputed(model.record["params"]) != (model.encoder.used is not None):
        raise InvalidModelFile("its columns do not suit its kernel or metric")


@cache
def _record_checker() -> TypeAdapter[Record]:
    return TypeAdapter(Record)


def _inconsistent(reason: str) -> InvalidModelFile:
    return InvalidModelFile(f"The model file is inconsistent: {reason}. Export the model again.")
