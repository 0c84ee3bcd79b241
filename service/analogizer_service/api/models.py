"""Models: their versions, aliases and files."""

from flask import Blueprint, Response, request
from pydantic import Field
from werkzeug.wsgi import wrap_file

from analogizer.errors import InvalidModelFile
from analogizer_service.api.body import read_body
from analogizer_service.api.context import services
from analogizer_service.api.routing import PREFIX, route
from analogizer_service.api.schemas import Paging, Payload
from analogizer_service.errors import Conflict, DiskFull, NotFound
from analogizer_service.store.records import Alias, ModelEntry, Page, Version

blueprint = Blueprint("models", __name__, url_prefix=f"{PREFIX}/models")

MODEL_FILE = "application/octet-stream"


class AliasTarget(Payload):
    version: int = Field(ge=1, strict=True, description="The version that the alias names.")


class ImportQuery(Payload):
    promote: bool = Field(True, description="Make the new version `live`.")


@route(blueprint, "GET", "", summary="List models", query=Paging, replies={200: Page[ModelEntry]})
def list_models(query: Paging) -> Page[ModelEntry]:
    return services().store.models.list(query.offset, query.limit)


@route(
    blueprint, "GET", "/<ref>", summary="Get a version", replies={200: Version}, errors=[NotFound]
)
def get_model(ref: str) -> Version:
    return services().store.models.get(ref)


@route(
    blueprint,
    "GET",
    "/<name>/versions",
    summary="List a model's versions, oldest first",
    query=Paging,
    replies={200: Page[Version]},
    errors=[NotFound],
)
def list_versions(name: str, query: Paging) -> Page[Version]:
    return services().store.models.versions(name, query.offset, query.limit)


@route(
    blueprint,
    "DELETE",
    "/<ref>",
    summary="Delete a version, or with a bare name the whole model",
    replies={204: None},
    errors=[NotFound, Conflict, DiskFull],
)
def delete_model(ref: str) -> None:
    services().store.models.delete(ref)


@route(
    blueprint,
    "PUT",
    "/<name>/aliases/<alias>",
    summary="Point an alias at a version: promote, or roll back",
    body=AliasTarget,
    replies={200: Alias},
    errors=[NotFound, DiskFull],
    example={"version": 1},
)
def set_alias(name: str, alias: str, body: AliasTarget) -> Alias:
    return services().store.models.set_alias(name, alias, body.version)


@route(
    blueprint,
    "DELETE",
    "/<name>/aliases/<alias>",
    summary="Delete an alias",
    replies={204: None},
    errors=[NotFound, DiskFull],
)
def delete_alias(name: str, alias: str) -> None:
    services().store.models.delete_alias(name, alias)


@route(
    blueprint,
    "GET",
    "/<ref>/export",
    summary="Download a version as one self-contained file",
    replies={200: {MODEL_FILE: bytes}},
    errors=[NotFound],
)
def export_model(ref: str) -> Response:
    filename, path = services().store.models.export(ref)
    headers = {
        "Content-Disposition": f'attachment; filename="{filename}"',
        "Content-Length": str(path.stat().st_size),
    }
    content = wrap_file(request.environ, path.open("rb"), 1 << 20)
    return Response(content, headers=headers, content_type=MODEL_FILE, direct_passthrough=True)


@route(
    blueprint,
    "POST",
    "/<name>/import",
    summary="Add an exported file as a new version",
    query=ImportQuery,
    accepts={MODEL_FILE: bytes},
    replies={201: Version},
    errors=[InvalidModelFile, DiskFull],
    long=True,
)
def import_model(name: str, query: ImportQuery) -> Version:
    data = read_body(services().settings.max_body_bytes)
    return services().store.models.import_file(name, data, query.promote)
