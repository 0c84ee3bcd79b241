"""Predictions. Every protocol ends in `predict_rows`."""

import json
from typing import Annotated, Any, Literal

from flask import Blueprint, Response, request
from pydantic import BeforeValidator, Field

from analogizer.errors import InvalidTable
from analogizer.model import Prediction
from analogizer.parallel import occupying_a_core
from analogizer.replies import PredictionReply
from analogizer.table import label_text
from analogizer_service.api.context import services
from analogizer_service.api.journal import note
from analogizer_service.api.replies import JSON, json_reply
from analogizer_service.api.routing import PREFIX, Access, route
from analogizer_service.api.rows import EXAMPLE, FILES, Rows, read_rows
from analogizer_service.api.schemas import Payload
from analogizer_service.errors import NotFound
from analogizer_service.store.cache import LoadedModel
from analogizer_service.tables import FileOptions, csv_reply

blueprint = Blueprint("predictions", __name__, url_prefix=f"{PREFIX}/models")

CSV = "text/csv"
# Proxies and clients refuse long headers.
_MOST_WARNINGS_BYTES = 2_000


class Include(Payload):
    include: Annotated[
        list[Literal["machines"]],
        BeforeValidator(lambda given: given.split(",") if isinstance(given, str) else given),
    ] = Field([], description="`machines` adds `machine_values`, each machine's raw f(x).")


class PredictQuery(FileOptions, Include):
    pass


class PredictRequest(Include, Rows):
    pass


class PredictReply(PredictionReply):
    """`decision_values[i][j]` belongs to `classes[j]`, and the label has the largest."""

    model: str
    version: int


def predict_rows(loaded: LoadedModel, rows: Any, machines: bool = False) -> Prediction:
    """Predict within the limits, and count the rows in the log and the metrics."""
    notes = note(model=loaded.name, version=loaded.version)
    prediction = occupying_a_core(loaded.model.predict, rows, machines, services().limits)
    notes["rows"] = len(prediction.labels)
    return prediction


@route(
    blueprint,
    "POST",
    "/<ref>/predict",
    summary="Predict labels and decision values",
    query=PredictQuery,
    accepts={JSON: PredictRequest} | FILES,
    replies={200: {JSON: PredictReply, CSV: str}},
    errors=[NotFound, InvalidTable],
    example=EXAMPLE,
    access=Access.PREDICT,
)
def predict(ref: str, query: PredictQuery) -> Response:
    """The body may also be a file, and `Accept: text/csv` asks for a CSV reply."""
    loaded = services().store.cache.get(ref)
    rows, asked = read_rows(loaded, query, Include)
    prediction = predict_rows(loaded, rows, machines=bool(asked.include))
    accept = request.environ.get("HTTP_ACCEPT", "")
    if "text/" in accept and request.accept_mimetypes.best_match([JSON, CSV]) == CSV:
        return _as_csv(prediction, loaded.version)
    return json_reply({"model": loaded.name, "version": loaded.version, **prediction.reply()})


def _as_csv(prediction: Prediction, version: int) -> Response:
    columns: dict[str, Any] = {} if prediction.ids is None else {"id": prediction.ids}
    columns["label"] = prediction.labels
    classes = [label_text(label) for label in prediction.classes]
    columns |= _named("decision", classes, prediction.decision_values)
    if prediction.probabilities is not None:
        columns |= _named("probability", classes, prediction.probabilities)
    if (values := prediction.machine_values) is not None:
        columns |= _named("machine", range(values.shape[1]), values)
    headers = {"Analogizer-Version": str(version), "Analogizer-Warnings": _fitting(prediction)}
    return Response(csv_reply(list(columns), list(columns.values())), headers=headers, mimetype=CSV)


def _named(prefix: str, names: Any, matrix: Any) -> dict[str, Any]:
    return {f"{prefix}_{name}": column for name, column in zip(names, matrix.T, strict=True)}


def _fitting(prediction: Prediction) -> str:
    """As many warnings as fit in a header, as a JSON list in ASCII."""
    shown: list[str] = []
    for warning in prediction.warnings:
        if len(json.dumps([*shown, warning])) > _MOST_WARNINGS_BYTES:
            return json.dumps([*shown, "There are more warnings. Ask for JSON to see them."])
        shown.append(warning)
    return json.dumps(shown)
