"""Chores that repeat on a thread and carry on through an outage."""

import logging
import threading
from collections.abc import Callable
from typing import Self

from analogizer_service.errors import DiskFull, StoreUnreachable

log = logging.getLogger(__name__)

OUTAGES = (StoreUnreachable, DiskFull)


class Repeating:
    """Calls `chore` every `seconds`, from one interval after it is made until `stop`."""

    def __init__(self, seconds: float, chore: Callable[[], object]) -> None:
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(seconds, chore), daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join(timeout=2)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _run(self, seconds: float, chore: Callable[[], object]) -> None:
        pause = seconds
        while not self._stopped.wait(pause):
            pause = seconds
            try:
                chore()
            except OUTAGES:
                # The cause was logged where it arose; the longer pause keeps that from flooding.
                pause = max(seconds, 0.75)
            except Exception:
                log.exception("A background task failed and will be tried again")
