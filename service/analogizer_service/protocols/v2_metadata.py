"""The Open Inference Protocol's routes that describe the server and its models."""

from importlib.metadata import version

from flask import Blueprint

from analogizer_service.api.context import services
from analogizer_service.api.routing import Access, route
from analogizer_service.errors import StoreUnreachable
from analogizer_service.protocols.dialects import INFERENCE
from analogizer_service.protocols.signature import input_tensors, output_tensors
from analogizer_service.protocols.v2_schemas import (
    IndexEntry,
    ModelConfig,
    ModelMetadata,
    ModelReady,
    ServerLive,
    ServerMetadata,
    ServerReady,
    TensorConfig,
    TensorMetadata,
)
from analogizer_service.protocols.versions import ModelNames, live_names, model_route, stored_models

blueprint = Blueprint("v2_metadata", __name__, url_prefix="/v2")

PLATFORM = "analogizer"
_EXTENSIONS = ["binary_tensor_data", "model_configuration", "model_repository"]


@route(
    blueprint,
    "GET",
    "",
    summary="Get the server's metadata",
    replies={200: ServerMetadata},
    access=Access.PREDICT,
    error_reply=INFERENCE,
)
def v2_server_metadata() -> ServerMetadata:
    return ServerMetadata(name=PLATFORM, version=version("analogizer"), extensions=_EXTENSIONS)


@route(
    blueprint,
    "GET",
    "/health/live",
    summary="Check that a worker answers",
    replies={200: ServerLive},
    access=Access.OPEN,
    error_reply=INFERENCE,
)
def v2_live() -> ServerLive:
    return ServerLive(live=True)


@route(
    blueprint,
    "GET",
    "/health/ready",
    summary="Check that the database and the file store answer",
    replies={200: ServerReady},
    errors=[StoreUnreachable],
    access=Access.OPEN,
    error_reply=INFERENCE,
)
def v2_ready() -> ServerReady:
    services().store.check_ready()
    # The specification names the field `live`, and the KServe client reads `ready`.
    return ServerReady(live=True, ready=True)


@route(
    blueprint,
    "GET",
    "/models",
    summary="List the models that have a live version",
    replies={200: ModelNames},
    error_reply=INFERENCE,
)
def v2_list_models() -> ModelNames:
    return live_names()


@route(
    blueprint,
    "POST",
    "/repository/index",
    summary="List every version of every model",
    replies={200: list[IndexEntry]},
    error_reply=INFERENCE,
)
def v2_repository_index() -> list[IndexEntry]:
    """A version is loaded when it is first used, so all are ready, and `ready` filters none."""
    cache = services().store.cache
    return [
        IndexEntry(name=entry["name"], version=str(number), state="READY", reason="")
        for entry in stored_models()
        for number in cache.versions(entry["name"])
    ]


@model_route(
    blueprint, "GET", "", "version", summary="Get a model's metadata", replies={200: ModelMetadata}
)
def v2_model_metadata(ref: str) -> ModelMetadata:
    cache = services().store.cache
    name, _, model = cache.get(ref)
    return ModelMetadata(
        name=name,
        versions=[str(number) for number in cache.versions(name)],
        platform=PLATFORM,
        inputs=input_tensors(model),
        outputs=output_tensors(model),
    )


@model_route(
    blueprint,
    "GET",
    "/config",
    "version",
    summary="Get a model's configuration, as Triton has it",
    replies={200: ModelConfig},
)
def v2_model_config(ref: str) -> ModelConfig:
    name, _, model = services().store.cache.get(ref)
    return ModelConfig(
        name=name,
        platform=PLATFORM,
        # To Triton, 0 means that `dims` includes the batch's dimension.
        max_batch_size=0,
        input=[_configured(tensor) for tensor in input_tensors(model)],
        output=[_configured(tensor) for tensor in output_tensors(model)],
    )


@model_route(
    blueprint,
    "GET",
    "/ready",
    "version",
    summary="Check that a model can predict",
    replies={200: ModelReady},
)
def v2_model_ready(ref: str) -> ModelReady:
    return ModelReady(name=services().store.cache.get(ref).name, ready=True)


def _configured(tensor: TensorMetadata) -> TensorConfig:
    datatype = "STRING" if tensor["datatype"] == "BYTES" else tensor["datatype"]
    return TensorConfig(name=tensor["name"], data_type=f"TYPE_{datatype}", dims=tensor["shape"])
