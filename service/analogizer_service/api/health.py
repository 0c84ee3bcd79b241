"""The routes that probes and Prometheus call."""

from typing import Literal

from flask import Blueprint, Response, request
from typing_extensions import TypedDict

from analogizer_service import metrics
from analogizer_service.api.context import services
from analogizer_service.api.replies import JSON
from analogizer_service.api.routing import Access, route
from analogizer_service.errors import StoreUnreachable

blueprint = Blueprint("health", __name__)


class Alive(TypedDict):
    status: Literal["alive"]


class Ready(TypedDict):
    status: Literal["ready"]


@route(
    blueprint,
    "GET",
    "/",
    summary="Send a browser to the console, and tell others that the server is alive",
    replies={200: Alive, 302: None},
    access=Access.OPEN,
)
def root() -> Alive | Response:
    if request.accept_mimetypes.best_match([JSON, "text/html"]) == "text/html":
        return Response(status=302, headers={"Location": "ui/"})
    return Alive(status="alive")


@route(
    blueprint,
    "GET",
    "/healthz",
    summary="Check that a worker answers",
    replies={200: Alive},
    access=Access.OPEN,
)
def healthz() -> Alive:
    return Alive(status="alive")


@route(
    blueprint,
    "GET",
    "/readyz",
    summary="Check that the database and the file store answer",
    replies={200: Ready},
    errors=[StoreUnreachable],
    access=Access.OPEN,
)
def readyz() -> Ready:
    services().store.check_ready()
    return Ready(status="ready")


@route(
    blueprint,
    "GET",
    "/metrics",
    summary="Read the Prometheus metrics of all workers",
    replies={200: {"text/plain": str}},
)
def read_metrics() -> Response:
    try:
        census = services().jobs.census()
    except StoreUnreachable:
        census = None
    return Response(metrics.exposition(census), content_type=metrics.CONTENT_TYPE)
