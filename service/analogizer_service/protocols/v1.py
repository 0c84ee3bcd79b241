"""KServe V1 and TensorFlow Serving, which share their paths. A reply has the fields of both."""

from typing import Any, Literal, NotRequired

from flask import Blueprint
from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from analogizer.errors import InvalidInput, InvalidTable
from analogizer.replies import Explanations
from analogizer_service.api.body import read_body
from analogizer_service.api.context import services
from analogizer_service.api.predictions import predict_rows
from analogizer_service.api.replies import JSON
from analogizer_service.api.routing import Access, route
from analogizer_service.api.validation import validate
from analogizer_service.protocols import outputs
from analogizer_service.protocols.dialects import INFERENCE
from analogizer_service.protocols.inputs import parse_with_nan, rows_of_inputs
from analogizer_service.protocols.outputs import Predictions
from analogizer_service.protocols.versions import ModelNames, live_names, model_route
from analogizer_service.store.cache import LoadedModel

blueprint = Blueprint("v1", __name__, url_prefix="/v1")

_EXAMPLE = {"instances": [[1.5, 0.2]]}
_SELECTORS = ("version", "label")
_DEFAULT_SIGNATURE = "serving_default"


class InstancesRequest(BaseModel):
    """Give either `instances` or `inputs`."""

    instances: list[Any] | None = Field(None, description="Rows, as lists or as objects.")
    inputs: list[Any] | dict[str, Any] | None = Field(
        None, description="A matrix, or a list for each named column."
    )
    signature_name: str | None = Field(
        None, description="`predict` (the default), `decision_function` or `predict_proba`."
    )


class InstancesReply(Predictions):
    """`outputs` repeats `predictions` for a request with `inputs`, as TensorFlow Serving has it."""

    outputs: NotRequired[list[Any]]


class VersionError(TypedDict):
    error_code: Literal["OK"]
    error_message: str


class VersionStatus(TypedDict):
    version: str
    state: Literal["AVAILABLE"]
    status: VersionError


class ModelStatus(TypedDict):
    name: str
    ready: bool
    model_version_status: list[VersionStatus]


@route(
    blueprint,
    "GET",
    "/models",
    summary="List the models that have a live version",
    replies={200: ModelNames},
    error_reply=INFERENCE,
)
def v1_list_models() -> ModelNames:
    return live_names()


@model_route(
    blueprint,
    "GET",
    "",
    *_SELECTORS,
    summary="Check that a model can predict",
    replies={200: ModelStatus},
)
def v1_model_status(ref: str) -> ModelStatus:
    """A bare name gives the status of every version, the live one first."""
    cache = services().store.cache
    name, version, _ = cache.get(ref)
    others = [n for n in reversed(cache.versions(name)) if n != version] if ref == name else []
    fine = VersionError(error_code="OK", error_message="")
    statuses = [
        VersionStatus(version=str(number), state="AVAILABLE", status=fine)
        for number in (version, *others)
    ]
    return ModelStatus(name=name, ready=True, model_version_status=statuses)


@model_route(
    blueprint,
    "POST",
    ":predict",
    *_SELECTORS,
    summary="Predict from instances",
    accepts={JSON: InstancesRequest},
    replies={200: InstancesReply},
    errors=[InvalidTable],
    example=_EXAMPLE,
)
def v1_predict(ref: str) -> InstancesReply:
    asked, loaded, rows = _read(ref)
    name = asked.signature_name
    if not name or name == _DEFAULT_SIGNATURE:
        name = outputs.PREDICT
    outputs.check_output(name, loaded.model)
    reply: Any = outputs.predictions(name, loaded.model, predict_rows(loaded, rows))
    if asked.inputs is not None:
        reply["outputs"] = reply["predictions"]
    return reply


@model_route(
    blueprint,
    "POST",
    ":explain",
    summary="Show the training rows behind each answer",
    accepts={JSON: InstancesRequest},
    replies={200: Explanations},
    errors=[InvalidTable],
    example=_EXAMPLE,
    access=Access.FULL,
    long=True,
)
def v1_explain(ref: str) -> Explanations:
    _, loaded, rows = _read(ref)
    return loaded.model.explain(rows, limits=services().limits)


def _read(ref: str) -> tuple[InstancesRequest, LoadedModel, Any]:
    context = services()
    data = read_body(context.settings.max_predict_bytes)
    loaded = context.store.cache.get(ref)
    asked = validate(InstancesRequest, parse_with_nan(data))
    given = [form for form in (asked.instances, asked.inputs) if form is not None]
    if len(given) != 1:
        raise InvalidInput(
            "The body needs exactly one of 'instances' and 'inputs', as in "
            '{"instances": [[1, 2], [3, 4]]}.'
        )
    return asked, loaded, rows_of_inputs(given[0], loaded.model, context.limits)
