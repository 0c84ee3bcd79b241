"""Serves the console's files, and the example table, under a strict Content-Security-Policy."""

from pathlib import Path

from flask import Blueprint, Response, request

from analogizer_service.api.routing import Access, route
from analogizer_service.errors import NotFound

blueprint = Blueprint("console", __name__, url_prefix="/ui")

_STATIC = Path(__file__).with_name("static")
_EXAMPLES = Path(__file__).parents[1] / "examples"
_MEDIA_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".csv": "text/csv",
}
# A request's path only ever picks from this list.
_FILES = {
    path.relative_to(root).as_posix(): path
    for folder, root in ((_STATIC, _STATIC), (_EXAMPLES, _EXAMPLES.parent))
    for path in folder.rglob("*")
    if path.suffix in _MEDIA_TYPES
}
_HEADERS = {
    # With no Trusted Types policy, the browser refuses to turn any string into markup or code.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    # Checked at each use, so that an upgrade never mixes old modules with new.
    "Cache-Control": "no-cache",
}


@route(
    blueprint,
    "GET",
    "",
    summary="Send a browser to the console",
    replies={302: None},
    access=Access.OPEN,
)
def find_console() -> Response:
    return Response(status=302, headers={"Location": "ui/"})


@route(
    blueprint,
    "GET",
    "/",
    summary="Open the console",
    replies={200: {"text/html": str}, 304: None},
    access=Access.OPEN,
)
def get_console() -> Response:
    return get_console_file("index.html")


@route(
    blueprint,
    "GET",
    "/<path:file>",
    summary="Get a file of the console",
    replies={200: dict.fromkeys(_MEDIA_TYPES.values(), str), 304: None},
    errors=[NotFound],
    access=Access.OPEN,
)
def get_console_file(file: str) -> Response:
    if file not in _FILES:
        raise NotFound(f"The console has no file {file[:100]!r}. It starts at /ui/.")
    path = _FILES[file]
    response = Response(path.read_bytes(), headers=_HEADERS, mimetype=_MEDIA_TYPES[path.suffix])
    response.add_etag()
    response.make_conditional(request)
    return response
