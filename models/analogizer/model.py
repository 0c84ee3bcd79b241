"""A trained model: column kinds, an encoder, a learner and the training rows that it keeps."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from typing_extensions import TypedDict

from analogizer import boundary, evaluation, explanation, summary
from analogizer.baseline import Baseline
from analogizer.calibration import Calibration
from analogizer.errors import InvalidInput
from analogizer.features import Encoder, check_cells
from analogizer.knn.learner import KNN
from analogizer.learner import Floats, Indices
from analogizer.limits import DEFAULT_LIMITS, Limits
from analogizer.plane import Plane
from analogizer.replies import (
    Boundary,
    CrossValidation,
    Evaluation,
    Explanations,
    ModelSummary,
    PredictionReply,
    SearchSummary,
    SupportVector,
)
from analogizer.svm.learner import SVM
from analogizer.table import Column, Label, Schema, Table

AnyLearner = SVM | KNN | Baseline


class Record(TypedDict):
    """What a fit was asked for and what it found, as JSON values."""

    request: dict[str, Any]
    params: dict[str, Any]
    classes: list[Label]
    n_rows: int
    fit_seconds: float
    cv: CrossValidation | None
    search: SearchSummary | None
    warnings: list[str]


class Prediction(NamedTuple):
    """`decision_values[i, j]` belongs to `classes[j]`; `labels[i]` is `classes[codes[i]]`."""

    classes: list[Any]
    labels: list[Any]
    codes: Indices
    decision_values: Floats
    probabilities: Floats | None
    machine_values: Floats | None
    ids: list[Any] | None
    warnings: list[str]

    def reply(self) -> PredictionReply:
        """The fields that an answer over HTTP has. The arrays stay numpy arrays."""
        reply: Any = {
            "classes": self.classes,
            "labels": self.labels,
            "decision_values": self.decision_values,
        }
        if self.probabilities is not None:
            reply["probabilities"] = self.probabilities
        if self.machine_values is not None:
            reply["machine_values"] = self.machine_values
        if self.ids is not None:
            reply["ids"] = self.ids
        reply["warnings"] = self.warnings
        return reply


@dataclass(eq=False, repr=False)
class Model:
    """`kept` holds the kept rows as uploaded, and `indices` their places in the upload.

    Rows may be lists in the order of `columns`, dicts, a 2-D array, a data frame or a JSON table.
    Any thread may call any method.
    """

    record: Record
    encoder: Encoder
    learner: AnyLearner
    calibration: Calibration | None
    kept: Table
    indices: Indices
    plane: Plane | None

    def __post_init__(self) -> None:
        self.classes = self.record["classes"]
        self.columns: list[Column] = list(self.kept.columns)
        self.schema = Schema.of(self.kept)

    def __repr__(self) -> str:
        sizes = f"{len(self.classes)} classes, {len(self.columns)} columns"
        return f"<Model: {self.record['params']['algorithm']}, {sizes}>"

    @property
    def request(self) -> dict[str, Any]:
        """The fit's fields as they were asked for."""
        return self.record["request"]

    @property
    def n_machines(self) -> int:
        return 0 if isinstance(self.learner, KNN) else len(self.learner.machines)

    @cached_property
    def nbytes(self) -> int:
        """An estimate of the memory held, counting the encoded rows and a float32 copy of them."""
        n_kept, learned = len(self.indices), self.learner.state()[1].values()
        rows = self.kept.numbers.nbytes + 12 * n_kept * self.encoder.width
        objects = 500 * self.encoder.width + 64 * len(self.kept.ids or ()) + 10_000
        return rows + objects + sum(array.nbytes for array in learned)

    def predict(
        self, rows: Any, machines: bool = False, limits: Limits = DEFAULT_LIMITS
    ) -> Prediction:
        """Label the rows. `machines` adds each binary machine's raw f(x)."""
        table = self.schema.conform(rows, limits)
        X, warnings = self.encoder.encode(table, limits)
        return self.answer(X, table.warnings + warnings, table.ids, machines, limits)

    def answer(
        self,
        X: Floats,
        warnings: list[str],
        ids: list[Any] | None = None,
        machines: bool = False,
        limits: Limits = DEFAULT_LIMITS,
    ) -> Prediction:
        """`predict`, for rows that are already encoded."""
        classes, learner, values, probabilities = self.classes, self.learner, None, None
        check_cells(len(X), len(classes), "decision values", limits)
        if not machines:
            decisions = learner.decide(X)
        elif isinstance(learner, KNN):
            raise InvalidInput("A kNN model has no machines. Remove include.", ["include"])
        else:
            check_cells(len(X), self.n_machines, "machine values", limits)
            values = np.ascontiguousarray(learner.machine_values(X))
            decisions = learner.decide_from(values)
        if self.calibration is not None:
            probabilities, decisions = self.calibration.calibrate(X, decisions, learner)
        codes = decisions.argmax(1)
        labels = list(map(classes.__getitem__, codes.tolist()))
        return Prediction(classes, labels, codes, decisions, probabilities, values, ids, warnings)

    def summary(self) -> ModelSummary:
        return summary.summarise(self)

    def support_vectors(self, offset: int = 0, limit: int = 100) -> tuple[list[SupportVector], int]:
        """One page of the kept rows, and how many there are."""
        return explanation.list_kept(self, offset, limit), len(self.indices)

    def explain(self, rows: Any, top: int = 5, limits: Limits = DEFAULT_LIMITS) -> Explanations:
        """The `top` training rows behind each answer."""
        return explanation.explain(self, self.schema.conform(rows, limits), top, limits)

    def evaluate(self, rows: Any, limits: Limits = DEFAULT_LIMITS) -> Evaluation:
        """Score the model on labelled rows."""
        return evaluation.evaluate(self, self.schema.conform(rows, limits, labelled=True), limits)

    def boundary(
        self, x: str | None = None, y: str | None = None, resolution: int = 64
    ) -> Boundary:
        """The answers on a grid over the features `x` and `y`, or over the principal plane."""
        return boundary.draw(self, x, y, resolution)
