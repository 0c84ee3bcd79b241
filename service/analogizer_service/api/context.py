"""What a route may use, and how it reaches it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from flask import current_app

from analogizer.limits import Limits
from analogizer_service.errors import Busy
from analogizer_service.jobs.queue import Jobs
from analogizer_service.settings import Settings
from analogizer_service.store import Store

# Each worker keeps its other connections for predictions and health checks.
LONG_REQUESTS = 64


def _places() -> threading.Semaphore:
    return threading.BoundedSemaphore(LONG_REQUESTS)


@dataclass(frozen=True)
class Services:
    settings: Settings
    store: Store
    jobs: Jobs
    working_places: threading.Semaphore = field(default_factory=_places)
    waiting_places: threading.Semaphore = field(default_factory=_places)
    stopping: threading.Event = field(default_factory=threading.Event)

    @cached_property
    def limits(self) -> Limits:
        return self.settings.limits


def services() -> Services:
    return current_app.extensions["analogizer"]


@contextmanager
def working() -> Iterator[None]:
    """Hold one of the worker's places for uploads and other long requests."""
    places = services().working_places
    if not places.acquire(blocking=False):
        raise Busy("Too many uploads and other long requests are under way. Try again shortly.")
    try:
        yield
    finally:
        places.release()
