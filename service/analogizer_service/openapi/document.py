"""The OpenAPI 3.1 document of an application's routes."""

import re
from collections.abc import Iterator, Mapping
from http import HTTPStatus
from importlib.metadata import metadata
from inspect import getdoc
from typing import Any

from flask import Flask

from analogizer_service.api.replies import JSON
from analogizer_service.api.routing import NAME, PREFIX, REF, Access, Route, routes_of
from analogizer_service.openapi.failures import Failures, error_shape
from analogizer_service.openapi.schemas import Json, Schemas

_PATH_PART = re.compile(r"<(?:\w+:)?(\w+)>")

# part -> (description, pattern, example)
_PARTS = {
    "name": ("The dataset's or model's name.", NAME, "points"),
    "ref": ("`name`, `name@3` or `name@alias`. A bare name means `name@live`.", REF, "points"),
    "alias": ("A name for a version.", NAME, "live"),
    "label": ("An alias.", NAME, "live"),
    "version": ("A version's number, or an alias.", NAME, "1"),
    "id": ("The job's or the row's id.", None, "1"),
}

# The first part of a path -> its tag. Under the API's prefix, that part is itself the tag.
_TAGS = {"v2": "open-inference", "v1": "kserve-v1", "models": "mlflow"}
_ABOUT_TAGS = {
    "datasets": "Stored tables, in revisions.",
    "models": "Fit, predict, inspect, promote, export and import.",
    "jobs": "Fits that are queued, running or over.",
    "open-inference": "The Open Inference Protocol (KServe V2), as Triton and MLServer speak it.",
    "kserve-v1": "KServe V1 and TensorFlow Serving.",
    "mlflow": "MLflow's scoring server, with /models/{ref} as its address.",
    "server": "Health, metrics and pages.",
}

_ABOUT = (
    "The examples work in order: store the dataset `points`, fit the model `points`, and then "
    "predict. A method that a path does not list gets 405, `method_not_allowed`."
)
_KEY = {
    "type": "http",
    "scheme": "bearer",
    "description": "The API key, or for predictions the predict key. A server that listens only "
    "on loopback needs none unless one is set.",
}
_NEEDS = {Access.PREDICT: "The predict key is enough.", Access.OPEN: "Needs no key."}


def build_document(app: Flask) -> Json:
    routes = routes_of(app)
    schemas = Schemas(kind for route in routes.values() for kind in _types(route))
    failures = Failures(schemas)
    paths: Json = {}
    for endpoint, route in routes.items():
        operation = _operation(route, app.view_functions[endpoint], schemas)
        operation["responses"] |= failures.responses(route)
        paths.setdefault(path_of(route), {})[route.method.lower()] = operation
    about = metadata("analogizer")
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Analogizer",
            "version": about["Version"],
            "summary": about["Summary"],
            "description": _ABOUT,
        },
        "tags": [{"name": name, "description": text} for name, text in _ABOUT_TAGS.items()],
        "paths": paths,
        "components": {
            "schemas": schemas.components(),
            "examples": failures.examples,
            "securitySchemes": {"key": _KEY},
        },
    }


def path_of(route: Route) -> str:
    return _PATH_PART.sub(r"{\1}", route.rule)


def _operation(route: Route, view: Any, schemas: Schemas) -> Json:
    parameters = [_path_parameter(part) for part in _PATH_PART.findall(route.rule)]
    operation = {
        "operationId": view.__name__,
        "tags": [_tag(route.rule)],
        "summary": route.summary,
        "description": "\n\n".join(filter(None, [getdoc(view), _NEEDS.get(route.access)])),
        "security": [] if route.access is Access.OPEN else [{"key": []}],
        "parameters": parameters + (schemas.parameters(route.query) if route.query else []),
        "responses": {
            str(status): _response(status, reply, schemas)
            for status, reply in route.replies.items()
        },
    }
    if accepted := _content(_accepted(route), schemas):
        if route.example is not None:
            accepted[JSON]["example"] = route.example
        operation["requestBody"] = {"required": True, "content": accepted}
    return operation


def _tag(rule: str) -> str:
    first = rule.removeprefix(PREFIX).split("/")[1]
    return first if rule.startswith(PREFIX) else _TAGS.get(first, "server")


def _path_parameter(part: str) -> Json:
    parameter: Json = {"name": part, "in": "path", "required": True, "schema": {"type": "string"}}
    if part in _PARTS:
        parameter["description"], pattern, parameter["example"] = _PARTS[part]
        if pattern:
            parameter["schema"]["pattern"] = f"^{pattern}$"
    return parameter


def _response(status: int, reply: Any, schemas: Schemas) -> Json:
    response: Json = {"description": HTTPStatus(status).phrase}
    if content := _content(_by_media_type(reply), schemas):
        response["content"] = content
    return response


def _content(types: Mapping[str, Any], schemas: Schemas) -> Json:
    return {media_type: {"schema": schemas.of(kind)} for media_type, kind in types.items()}


def _by_media_type(kind: Any) -> Mapping[str, Any]:
    if kind is None:
        return {}
    return kind if isinstance(kind, Mapping) else {JSON: kind}


def _accepted(route: Route) -> Mapping[str, Any]:
    """JSON comes first, so that the page opens on its example."""
    accepted = {**_by_media_type(route.body), **route.accepts}
    return dict(sorted(accepted.items(), key=lambda item: item[0] != JSON))


def _types(route: Route) -> Iterator[Any]:
    yield error_shape(route)
    yield from _accepted(route).values()
    for reply in route.replies.values():
        yield from _by_media_type(reply).values()
    if route.query:
        yield route.query
