"""The trainer's side of the processes that fit.

One warm process, the nursery, has everything imported and compiled, and forks a child for each
fit. So a fit starts in milliseconds, gives all its memory back, and can be killed at no cost to
the next. Closing a connection ends the process behind it, which is how they die with the trainer.
"""

import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import Pipe
from multiprocessing.reduction import send_handle
from pathlib import Path
from typing import Any, Self

from analogizer.errors import AnalogizerError
from analogizer_service.errors import CannotStart, Internal, OutOfMemory
from analogizer_service.jobs.ledger import Work
from analogizer_service.settings import Settings

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


class FitLost(Exception):
    """The nursery died and took the fit with it, through no fault of the fit's."""


class Fit:
    """One fit's process. Closing it kills the process."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.messages, self.their_messages = Pipe()
        # The nursery sends the exit code over this, and kills the child if it closes.
        self.lifeline, self.their_lifeline = Pipe()
        self.progress = 0.0
        self.deadline: float | None = None
        self.summary: dict[str, Any] = {}

    def follow(self, seconds: float) -> bool:
        """Wait a while for news. True once the model is trained; raises the fit's error."""
        if not self.messages.poll(seconds):
            return False
        match self._receive():
            case ("started", time_limit):
                self.deadline = time.monotonic() + time_limit
            case ("progress", fraction):
                self.progress = fraction
            case ("trained", summary):
                self.summary = summary
        return bool(self.summary)

    def save(self, path: Path) -> None:
        with self._noticing_death():
            self.messages.send(path)
        self._receive()

    def close(self) -> None:
        for end in (self.lifeline, self.messages, self.their_lifeline, self.their_messages):
            end.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _receive(self) -> tuple[str, Any]:
        with self._noticing_death():
            kind, content = self.messages.recv()
        if kind == "error":
            raise content
        return kind, content

    @contextmanager
    def _noticing_death(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, OSError):
            try:
                exit_code = self.lifeline.recv()
            except (EOFError, OSError):
                raise FitLost from None
            raise self._cause_of_death(exit_code) from None

    def _cause_of_death(self, exit_code: int) -> AnalogizerError:
        if exit_code == -signal.SIGKILL:
            return out_of_memory("The system killed the fit, as it does when memory runs out.")
        ending = signal.strsignal(-exit_code) if exit_code < 0 else f"status {exit_code}"
        if limit := self._settings.fit_memory_bytes:
            # Compiled libraries abort when they are refused memory.
            return out_of_memory(
                f"The fit stopped ({ending}), most likely at its limit of {limit:,} bytes."
            )
        return Internal(f"The fit's process crashed ({ending}). The trainer's log may say why.")


def out_of_memory(cause: str) -> OutOfMemory:
    return OutOfMemory(
        f"{cause} Use fewer rows or columns, lower ANALOGIZER_KERNEL_CACHE_BYTES, or give the "
        "trainer more memory."
    )


class FitProcesses:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._start_nursery()

    def wait_until_warm(self, stopping: threading.Event) -> bool:
        while not self._control.poll(0.1):
            if stopping.is_set():
                return False
        try:
            return self._control.recv()
        except (EOFError, OSError):
            raise CannotStart("The fitting process did not start; the log says why.") from None

    def start(self, job_id: str, work: Work) -> Fit:
        fit = Fit(self._settings)
        try:
            with self._lock:
                if self._nursery.poll() is not None:
                    self._control.close()
                    self._start_nursery()
                self._control.send(work["spec"])
                for end in (fit.their_messages, fit.their_lifeline):
                    send_handle(self._control, end.fileno(), self._nursery.pid)
                    end.close()
            fit.messages.send((job_id, work))
        except OSError:
            fit.close()
            with self._lock:
                self._stop_nursery()
            raise FitLost from None
        return fit

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_nursery()

    def _start_nursery(self) -> None:
        self._control, theirs = Pipe()
        command = [sys.executable, "-P", "-m", "analogizer_service.jobs.nursery"]
        # It inherits the mask. Ctrl-C reaches the whole group, but only the trainer should act.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        try:
            with theirs:
                self._nursery = subprocess.Popen(
                    [*command, str(theirs.fileno())],
                    stdin=subprocess.DEVNULL,
                    pass_fds=[theirs.fileno()],
                )
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)
        self._control.send(self._settings)

    def _stop_nursery(self) -> None:
        self._control.close()
        try:
            self._nursery.wait(4)
        except subprocess.TimeoutExpired:
            self._nursery.kill()
            self._nursery.wait()
