"""The Open Inference Protocol's `infer`, with the binary tensor extension."""

import zlib
from functools import lru_cache
from typing import Any

from flask import Blueprint, Response, request

from analogizer.errors import InvalidInput, InvalidTable, Unreadable
from analogizer.model import Model, Prediction
from analogizer_service.api.body import read_body
from analogizer_service.api.context import services
from analogizer_service.api.predictions import predict_rows
from analogizer_service.api.replies import JSON, WholeResponse, to_json
from analogizer_service.api.validation import validate
from analogizer_service.protocols import outputs
from analogizer_service.protocols.inputs import parse_with_nan, rows_of_tensors
from analogizer_service.protocols.tensors import label_datatype, read_tensors, to_bytes
from analogizer_service.protocols.v2_schemas import InferReply, InferRequest
from analogizer_service.protocols.versions import model_route
from analogizer_service.store.cache import LoadedModel

blueprint = Blueprint("v2_infer", __name__, url_prefix="/v2")

BINARY = "application/octet-stream"
JSON_LENGTH = "Inference-Header-Content-Length"

_EXAMPLE = {
    "inputs": [{"name": "input-0", "shape": [1, 2], "datatype": "FP64", "data": [1.5, 0.2]}]
}
_LONGEST_KEPT_HEADER = 16 << 10
_WINDOW_BITS = {"gzip": zlib.MAX_WBITS | 16, "deflate": zlib.MAX_WBITS}


@model_route(
    blueprint,
    "POST",
    "/infer",
    "version",
    summary="Predict from tensors",
    accepts={JSON: InferRequest, BINARY: bytes},
    replies={200: {JSON: InferReply, BINARY: bytes}},
    errors=[InvalidTable],
    example=_EXAMPLE,
)
def v2_infer(ref: str) -> Response:
    """The input is one matrix, or one tensor for each named column, with BYTES for categories.

    A binary body is the JSON and then the tensors' bytes, with the JSON's length in the header
    `Inference-Header-Content-Length`. A binary reply has the same form.
    """
    environ, context = request.environ, services()
    header, binary = _split(read_body(context.settings.max_predict_bytes), environ)
    loaded = context.store.cache.get(ref)
    repeats = binary and len(header) <= _LONGEST_KEPT_HEADER
    asked = _kept_request(header) if repeats else _request(header)
    wanted = _wanted(asked, loaded.model)
    tensors = read_tensors(asked.inputs, binary, context.settings.max_cells)
    prediction = predict_rows(loaded, rows_of_tensors(tensors, loaded.model))
    return _response(*_reply(asked, wanted, loaded, prediction), environ)


def _request(header: bytes) -> InferRequest:
    return validate(InferRequest, parse_with_nan(header))


# The JSON before binary tensors only describes them, so a client sends the same each time.
_kept_request = lru_cache(maxsize=64)(_request)


def _split(body: bytes, environ: dict[str, Any]) -> tuple[bytes, memoryview]:
    """The JSON, and the bytes after it."""
    given = environ.get("HTTP_INFERENCE_HEADER_CONTENT_LENGTH")
    if given is None:
        return body, memoryview(b"")
    length = int(given) if given.isdecimal() and len(given) < 20 else 0
    if not 0 < length <= len(body):
        raise Unreadable(
            f"{JSON_LENGTH} is {given[:30]!r}, and the body has {len(body):,} bytes. Give the "
            "length in bytes of the JSON that starts the body, before any compression."
        )
    return body[:length], memoryview(body)[length:]


def _wanted(asked: InferRequest, model: Model) -> dict[str, bool]:
    """Each output's name, and whether it is wanted as bytes."""
    by_default = asked.parameters is not None and asked.parameters.binary_data_output
    wanted = {}
    for each in asked.outputs or ():
        outputs.check_output(each.name, model)
        given = each.parameters
        if given and (given.classification or given.shared_memory_region):
            raise InvalidInput(
                f"The output {each.name!r} asks for classification or shared memory, which this "
                "server does not have. Remove the parameter; 'predict' gives the labels."
            )
        wanted[each.name] = (
            by_default if not given or given.binary_data is None else given.binary_data
        )
    return wanted or {outputs.PREDICT: by_default}


def _reply(
    asked: InferRequest, wanted: dict[str, bool], loaded: LoadedModel, prediction: Prediction
) -> tuple[InferReply, list[bytes]]:
    reply = InferReply(model_name=loaded.name, model_version=str(loaded.version), outputs=[])
    if asked.id is not None:
        reply["id"] = asked.id
    if prediction.warnings:
        reply["parameters"] = {"warnings": " ".join(prediction.warnings)}
    parts = []
    for name, as_bytes in wanted.items():
        datatype, shape, values = _tensor(name, loaded.model, prediction)
        tensor: Any = {"name": name, "datatype": datatype, "shape": shape}
        if as_bytes:
            parts.append(to_bytes(values, datatype))
            tensor["parameters"] = {"binary_data_size": len(parts[-1])}
        else:
            tensor["data"] = values
        reply["outputs"].append(tensor)
    return reply, parts


def _tensor(name: str, model: Model, prediction: Prediction) -> tuple[str, tuple[int, ...], Any]:
    """An output's datatype, shape and flat values."""
    if name != outputs.PREDICT:
        values = outputs.numbers(name, model, prediction)
        return "FP64", values.shape, values.ravel()
    labels, datatype = prediction.labels, label_datatype(model.classes)
    return datatype, (len(labels),), list(map(str, labels)) if datatype == "BYTES" else labels


def _response(reply: InferReply, parts: list[bytes], environ: dict[str, Any]) -> Response:
    body, headers = to_json(reply), {}
    if parts:
        headers[JSON_LENGTH] = str(len(body))
        body = b"".join([body, *parts])
    # HTTP libraries offer a list of encodings unasked. A client that wants one names it alone.
    if (encoding := environ.get("HTTP_ACCEPT_ENCODING")) in _WINDOW_BITS:
        body = zlib.compress(body, zlib.Z_BEST_SPEED, _WINDOW_BITS[encoding])
        headers["Content-Encoding"] = encoding
    response = WholeResponse(body, content_type=BINARY if parts else JSON)
    for name, value in headers.items():  # several times quicker than passing them all above
        response.headers.add(name, value)
    return response
