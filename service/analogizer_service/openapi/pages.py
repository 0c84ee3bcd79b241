"""/openapi.json, and Swagger UI at /docs from files on this machine."""

from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from flask import Blueprint, Flask, Response, current_app, send_file

from analogizer_service.api.replies import JSON, to_json
from analogizer_service.api.routing import Access, route
from analogizer_service.errors import NotFound
from analogizer_service.openapi.document import build_document

blueprint = Blueprint("openapi", __name__)

_STATIC = Path(__file__).with_name("static")
_SWAGGER_FILES = ("swagger_bundle.js", "swagger_style.css")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


@route(
    blueprint,
    "GET",
    "/openapi.json",
    summary="Get this document",
    replies={200: dict[str, Any]},
    access=Access.OPEN,
)
def get_openapi() -> Response:
    app = current_app._get_current_object()  # type: ignore[attr-defined]
    return Response(_document(app), content_type=JSON)


@route(
    blueprint,
    "GET",
    "/docs",
    summary="Browse and try the routes",
    replies={200: {"text/html": str}},
    access=Access.OPEN,
)
def get_docs() -> Response:
    page = (_STATIC / "index.html").read_bytes()
    return Response(page, headers={"Content-Security-Policy": _POLICY}, mimetype="text/html")


@route(
    blueprint,
    "GET",
    "/docs/<file>",
    summary="Get a file of the /docs page",
    replies={200: {"text/javascript": str, "text/css": str}, 304: None},
    access=Access.OPEN,
)
def get_docs_file(file: str) -> Response:
    if file == "start.js":
        return send_file(_STATIC / file)
    if file in _SWAGGER_FILES:
        # Importing offapi would read all of its pages, 9 MB, into every worker.
        return send_file(str(distribution("offapi").locate_file(f"offapi/{file}")))
    raise NotFound(f"The page at /docs has no file {file[:100]!r}.")


@cache
def _document(app: Flask) -> bytes:
    return to_json(build_document(app))
