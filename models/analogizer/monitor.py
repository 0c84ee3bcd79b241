"""Progress, stopping and the time limit of a fit."""

import math
import threading
import time
from collections.abc import Callable, Sequence

from analogizer.errors import NotConverged, Stopped


class Monitor:
    """Follows one piece of work. Any thread may call it.

    Work that has parts calls `split`, and each part reports from 0 to 1 on its own monitor.
    """

    def __init__(
        self,
        time_limit: float | None = None,
        on_progress: Callable[[float], None] | None = None,
        should_stop: Callable[[], bool] | None = None,
    ) -> None:
        self._time_limit = math.inf if time_limit is None else time_limit
        self._deadline = time.monotonic() + self._time_limit
        self._on_progress = on_progress
        self._should_stop = should_stop
        self._lock = threading.Lock()
        self._parent: Monitor | None = None
        self._share = 1.0
        self._done = 0.0

    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def check(self) -> None:
        """Raise if the work was stopped or its time is up."""
        if self._should_stop is not None and self._should_stop():
            raise Stopped("The fit was cancelled.")
        if self.seconds_left() < 0:
            raise NotConverged(
                f"The fit did not converge within its time limit of {self._time_limit:g} s. "
                "Scale the features, lower C, or raise tol or time_limit."
            )

    def report(self, fraction: float) -> None:
        """Record that `fraction` of this work is done. Progress never goes back."""
        with self._lock:
            self._advance(min(fraction, 1.0) - self._done)

    def split(self, weights: Sequence[float], time_limit: float | None = None) -> list["Monitor"]:
        """One monitor for each part, counting in proportion to its weight.

        `time_limit` gives the parts a deadline of their own, from now, if that comes sooner.
        """
        total = sum(weights) or 1.0
        return [self._part(weight / total, time_limit) for weight in weights]

    def _part(self, share: float, time_limit: float | None) -> "Monitor":
        part = Monitor(time_limit, should_stop=self._should_stop)
        if self._deadline < part._deadline:
            part._time_limit, part._deadline = self._time_limit, self._deadline
        part._parent, part._share, part._lock = self, share, self._lock
        return part

    def _advance(self, gain: float) -> None:
        if gain <= 0:
            return
        self._done += gain
        if self._parent is not None:
            self._parent._advance(gain * self._share)
        elif self._on_progress is not None:
            self._on_progress(min(self._done, 1.0))
