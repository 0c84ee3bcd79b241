"""What a route may use, and how it reaches it."""

import threading
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from flask import current_app

from analogizer_service.settings import Settings

if TYPE_CHECKING:
    from analogizer_service.jobs.queue import Jobs
    from analogizer_service.store import Store

# Each worker keeps its other threads for predictions and health checks.
LONG_REQUESTS = 64


def _places() -> threading.Semaphore:
    return threading.BoundedSemaphore(LONG_REQUESTS)


@dataclass(frozen=True)
class Services:
    settings: Settings
    store: "Store"
    jobs: "Jobs"
    working_places: threading.Semaphore = field(default_factory=_places)
    waiting_places: threading.Semaphore = field(default_factory=_places)


def services() -> Services:
    return current_app.extensions["analogizer"]
