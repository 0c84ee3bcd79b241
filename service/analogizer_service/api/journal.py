"""Gives each request an id, and records it in the log and the metrics."""

import logging
import random
import re
import threading
import time
from collections import deque
from typing import Any

from flask import request

from analogizer_service import logs, metrics

_FLUSH_SECONDS = 0.1
_MOST_PENDING = 100_000
_USABLE_ID = re.compile(r"[A-Za-z0-9._:=-]{1,128}")

log = logging.getLogger(__name__)


def begin(environ: dict[str, Any], **notes: Any) -> str:
    """Give the request its id: the caller's X-Request-ID if that is plain, else a new one."""
    identifier = environ.get("HTTP_X_REQUEST_ID")
    if not (identifier and _USABLE_ID.fullmatch(identifier)):
        identifier = f"{random.getrandbits(64):016x}"
    environ["analogizer.request_id"], environ["analogizer.notes"] = identifier, notes
    return identifier


def note(**fields: Any) -> dict[str, Any]:
    """Add fields to this request's line in the log, and return them all."""
    notes = request.environ["analogizer.notes"]
    notes |= fields
    return notes


class Journal:
    """A thread writes in batches, so that no request waits for the log."""

    def __init__(self, log_requests: bool) -> None:
        self._log_requests = log_requests and log.isEnabledFor(logging.INFO)
        self._pending: deque[tuple[float, dict[str, Any]]] = deque(maxlen=_MOST_PENDING)
        self._flushing = threading.Lock()
        threading.Thread(target=self._keep_flushing, name="journal", daemon=True).start()

    def record(self, environ: dict[str, Any], status: int, seconds: float) -> None:
        # The rule stands in for the path and query, which may hold a row's id or a column's name.
        route = environ.get("analogizer.route")
        entry = {
            "request_id": environ["analogizer.request_id"],
            "method": route.method if route else "other",
            "route": route.rule if route else "unknown",
            "status": status,
            "seconds": round(seconds, 6),
            "client": environ.get("REMOTE_ADDR"),
            **environ["analogizer.notes"],
        }
        self._pending.append((time.time(), entry))

    def flush(self) -> None:
        with self._flushing:
            batch = [self._pending.popleft() for _ in range(len(self._pending))]
            for _, entry in batch:
                metrics.count_request(
                    entry["method"], entry["route"], entry["status"], entry["seconds"]
                )
                if "rows" in entry:
                    metrics.count_rows(entry["model"], entry["rows"])
            if batch and self._log_requests:
                logs.write([logs.line(when, "info", "request", entry) for when, entry in batch])

    def _keep_flushing(self) -> None:
        while True:
            time.sleep(_FLUSH_SECONDS)
            try:
                self.flush()
            except OSError as error:
                log.error("Cannot write the metrics: %s", error.strerror)
