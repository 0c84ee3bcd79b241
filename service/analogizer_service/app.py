"""The Flask application: its routes, and what every request passes through."""

import time
from collections.abc import Iterable
from functools import cache, partial
from typing import Any

from flask import Flask, Request, Response, request
from werkzeug.routing import MapAdapter

from analogizer_service.api import (
    datasets,
    fits,
    health,
    inspection,
    jobs,
    models,
    predictions,
    preview,
)
from analogizer_service.api.context import Services
from analogizer_service.api.guard import Guard
from analogizer_service.api.journal import Journal, begin
from analogizer_service.api.problems import handle_error
from analogizer_service.api.routing import routes_of
from analogizer_service.console import pages as console
from analogizer_service.jobs.queue import Jobs
from analogizer_service.openapi import pages
from analogizer_service.protocols import mlflow, v1, v2_infer, v2_metadata
from analogizer_service.protocols.dialects import dialect_at
from analogizer_service.settings import Settings
from analogizer_service.store import Store

BLUEPRINTS = [
    health.blueprint,
    datasets.blueprint,
    models.blueprint,
    fits.blueprint,
    jobs.blueprint,
    predictions.blueprint,
    inspection.blueprint,
    preview.blueprint,
    console.blueprint,
    v2_infer.blueprint,
    v2_metadata.blueprint,
    v1.blueprint,
    mlflow.blueprint,
    pages.blueprint,
]

_URL_PARTS = ("REQUEST_METHOD", "HTTP_HOST", "RAW_URI", "HTTP_UPGRADE")
_MOST_URLS = 1_024


def create_app(settings: Settings) -> "App":
    """Call it after any fork: it opens the store."""
    store = Store(settings)
    return App(Services(settings, store, Jobs(store, settings)))


class App(Flask):
    def __init__(self, services: Services) -> None:
        super().__init__(__name__, static_folder=None)
        self.services = self.extensions["analogizer"] = services
        self.url_map.merge_slashes = False
        for blueprint in BLUEPRINTS:
            self.register_blueprint(blueprint)
        self.register_error_handler(Exception, partial(handle_error, unrouted=dialect_at))
        self.journal = Journal(services.settings.log_requests)
        self._guard = Guard(services.settings)
        self._routes = routes_of(self)
        self._adapters: dict[tuple[Any, ...], MapAdapter] = {}

    def wsgi_app(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        started = time.perf_counter()
        identifier = begin(environ)

        def start(status: str, headers: list[tuple[str, str]]) -> Any:
            self.journal.record(environ, int(status[:3]), time.perf_counter() - started)
            headers += (("X-Request-ID", identifier), ("X-Content-Type-Options", "nosniff"))
            return start_response(status, headers + self._guard.cors_headers(environ))

        return super().wsgi_app(environ, start)  # type: ignore[arg-type]

    def create_url_adapter(self, request: Request | None) -> MapAdapter | None:
        """Flask's, remembered with its match: routing takes longer than a prediction."""
        if request is None:
            return None
        url = tuple(map(request.environ.get, _URL_PARTS))
        if (adapter := self._adapters.get(url)) is None:
            adapter = self.url_map.bind_to_environ(request.environ)
            adapter.match = cache(adapter.match)  # type: ignore[method-assign]
            if len(self._adapters) >= _MOST_URLS:
                self._adapters.clear()
            self._adapters[url] = adapter
        return adapter

    def ensure_sync(self, func: Any) -> Any:
        """No view is a coroutine, and Flask would inspect one for each request."""
        return func

    def finalize_request(self, rv: Any, from_error_handler: bool = False) -> Response:
        """There are no sessions to save or hooks to run."""
        return rv if isinstance(rv, Response) else self.make_response(rv)

    def preprocess_request(self) -> Response | None:
        environ = request.environ
        route = environ["analogizer.route"] = self._routes.get(request.endpoint or "")
        return self._guard.check(environ, route)
