"""Keeps a trainer running beside the web workers."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from typing import Self

_LONGEST_PAUSE = 30
_STOP_SECONDS = 8

log = logging.getLogger(__name__)


def own_command(name: str) -> list[str]:
    """One of our commands, as a child that ends with this process."""
    return [sys.executable, "-P", "-m", "analogizer_service", name, "--parent", str(os.getpid())]


class TrainerProcess:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._started = self._next_start = self._pause = 0.0
        self._owner = os.getpid()

    def __enter__(self) -> Self:
        self.keep_running()
        return self

    def __exit__(self, *_: object) -> None:
        if os.getpid() == self._owner:  # forked workers leave through here too
            self.stop()

    def keep_running(self) -> None:
        """Start it if it is not running. One that keeps dying is started ever more slowly."""
        now = time.monotonic()
        if self._process is not None and self._process.poll() is not None:
            lasted = now - self._started > _LONGEST_PAUSE
            self._pause = 0 if lasted else self._pause
            log.error("The trainer stopped; starting another in %g s", self._pause)
            self._process, self._next_start = None, now + self._pause
            self._pause = min(2 * self._pause or 0.5, _LONGEST_PAUSE)
        if self._process is None and now >= self._next_start:
            self._started, self._process = now, self._start()

    def _start(self) -> subprocess.Popen[bytes]:
        # The child inherits the mask, so Ctrl-C reaches it only as our orderly SIGTERM.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            return subprocess.Popen(own_command("trainer"), stdin=subprocess.DEVNULL)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def stop(self) -> None:
        if self._process is None:
            return
        self._process.terminate()
        try:
            self._process.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()


def stop_with_parent(parent: int) -> None:
    """In a child: a server that is killed outright must not leave it behind."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.25)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(_STOP_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, name="parent-watch", daemon=True).start()
