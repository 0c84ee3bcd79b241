"""The playground's route: a small fit in the plane, answered on a grid and then forgotten."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Literal

import numpy as np
from flask import Blueprint
from pydantic import AfterValidator, Field, StrictFloat, StrictInt, StrictStr
from typing_extensions import TypedDict

from analogizer.errors import InvalidInput, InvalidTable, NotConverged, NotSeparable
from analogizer.fields import Loss, Multiclass, Votes
from analogizer.learner import Floats
from analogizer.model import Model
from analogizer.replies import Axis, Label, MachineSummary
from analogizer.spec import inherit
from analogizer.table import from_json
from analogizer.training import train
from analogizer_service.api.body import parse_json, read_body
from analogizer_service.api.replies import JSON
from analogizer_service.api.routing import PREFIX, route
from analogizer_service.api.schemas import Payload
from analogizer_service.api.validation import validate
from analogizer_service.errors import Busy

blueprint = Blueprint("preview", __name__, url_prefix=PREFIX)

MOST_BYTES = 64 << 10
MOST_POINTS = 500
MOST_CLASSES = 4
MOST_RESOLUTION = 160
FIT_SECONDS = 2
AT_ONCE = 3
_QUEUE_SECONDS = 1
_DECIMALS = 4

_places = threading.BoundedSemaphore(AT_ONCE)


def _ascending(ends: list[float]) -> list[float]:
    if ends[0] >= ends[1]:
        raise ValueError("give the low end first, then a higher one")
    return ends


Coordinate = Annotated[StrictFloat, Field(ge=-1e6, le=1e6)]
Pair = Annotated[list[Coordinate], Field(min_length=2, max_length=2)]
Span = Annotated[Pair, AfterValidator(_ascending)]
ShortLabel = StrictInt | Annotated[StrictStr, Field(max_length=20)]


class Learning(Payload):
    """The fields of a fit that a preview takes, within narrower bounds. Nothing is scaled."""

    algorithm: Literal["svm", "knn"] = "svm"
    kernel: Literal["rbf", "linear", "poly", "sigmoid", "laplacian"] = "rbf"
    C: float = Field(1.0, gt=0, le=1e6)
    gamma: float | None = Field(None, gt=0, le=1e6, description="By default, `scale`.")
    degree: int = Field(3, ge=1, le=10)
    coef0: float = Field(0.0, ge=-1e3, le=1e3)
    loss: Loss = "hinge"
    multiclass: Multiclass = "ovo"
    k: int = Field(5, ge=1, le=50)
    weights: Votes = "uniform"
    metric: Literal["euclidean", "manhattan", "chebyshev"] = "euclidean"
    condense: bool = False


class PreviewRequest(Learning):
    rows: list[Pair] = Field(min_length=2, max_length=MOST_POINTS, description="[x, y] points.")
    labels: list[ShortLabel] = Field(max_length=MOST_POINTS, description="One for each row.")
    x: Span = Field(description="The grid's lowest and highest x.")
    y: Span = Field(description="The grid's lowest and highest y.")
    resolution: int = Field(64, ge=2, le=MOST_RESOLUTION, description="Grid points on each axis.")


class Preview(TypedDict):
    """Each grid is indexed [y][x], and its values are rounded to four decimals.

    `kept` holds the indices of the support vectors, or of the rows that a kNN keeps. `n_correct`
    counts the rows that get their own label. A kNN has no grid but `labels`.
    """

    params: dict[str, Any]
    classes: list[Label]
    machines: list[MachineSummary]
    kept: list[int]
    n_correct: int
    x: Axis
    y: Axis
    labels: list[list[Label]]
    decision_values: list[list[list[float]]] | None
    machine_values: list[list[list[float]]] | None


@route(
    blueprint,
    "POST",
    "/preview",
    summary="Fit a few points in the plane and answer on a grid, storing nothing",
    accepts={JSON: PreviewRequest},
    replies={200: Preview},
    errors=[InvalidTable, NotConverged, NotSeparable],
    example={
        "rows": [[0, 0], [2, 0]],
        "labels": ["a", "b"],
        "x": [-1, 3],
        "y": [-1, 1],
        "resolution": 5,
        "kernel": "linear",
    },
    long=True,
)
def preview() -> Preview:
    asked = validate(PreviewRequest, parse_json(read_body(MOST_BYTES)))
    if (n_classes := len(set(asked.labels))) > MOST_CLASSES:
        raise InvalidInput(
            f"A preview takes at most {MOST_CLASSES} classes, not {n_classes}. Merge some.",
            ["labels"],
        )
    with _place():
        return _describe(_fit(asked), asked)


@contextmanager
def _place() -> Iterator[None]:
    """Previews run in the web worker, so only a few at a time may take its cores."""
    if not _places.acquire(timeout=_QUEUE_SECONDS):
        raise Busy("Too many previews are under way. Try again shortly.")
    try:
        yield
    finally:
        _places.release()


def _fit(asked: PreviewRequest) -> Model:
    given = asked.model_dump(
        include=set(Learning.model_fields), exclude_unset=True, exclude_none=True
    )
    spec = inherit({}, given | {"scale": "none", "time_limit": FIT_SECONDS})
    table = from_json({"columns": ["x", "y"], "rows": asked.rows, "labels": asked.labels})
    try:
        return train(table, spec)
    except NotConverged:
        raise NotConverged(
            f"The fit did not converge, and a preview has only {FIT_SECONDS} s. Lower C or gamma."
        ) from None


def _describe(model: Model, asked: PreviewRequest) -> Preview:
    side, summary = asked.resolution, model.summary()
    x, y = (np.linspace(low, high, side) for low, high in (asked.x, asked.y))
    is_svm = asked.algorithm == "svm"
    grid = model.predict(np.stack(np.meshgrid(x, y), -1).reshape(-1, 2), machines=is_svm)
    own = model.predict(asked.rows).labels

    def gridded(values: Floats | None) -> Any:
        return None if values is None else values.round(_DECIMALS).reshape(side, side, -1)

    return Preview(
        params=summary["params"],
        classes=model.classes,
        machines=summary["machines"],
        kept=model.indices.tolist(),
        n_correct=sum(got == wanted for got, wanted in zip(own, asked.labels, strict=True)),
        x=Axis(name="x", values=x.tolist()),
        y=Axis(name="y", values=y.tolist()),
        labels=[grid.labels[start : start + side] for start in range(0, side * side, side)],
        decision_values=gridded(grid.decision_values if is_svm else None),
        machine_values=gridded(grid.machine_values),
    )
