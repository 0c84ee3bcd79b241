"""Spreads connections evenly over the workers.

Left to the kernel, whichever worker wakes first takes a whole burst, and a client's pool of
kept-alive connections then stays on one core.
"""

import mmap
import time

_AWAY = 2**31 - 1
_GIVE_WAY_SECONDS = 0.02
_STALL_SECONDS = 0.1


class Loads:
    """Each worker's number of connections, in memory that forked processes share."""

    def __init__(self, n_seats: int) -> None:
        self._counts = memoryview(mmap.mmap(-1, 4 * n_seats)).cast("i")
        self._free = list(range(n_seats))
        self._others_stalled_until = 0.0
        for seat in self._free:
            self.withdraw(seat)

    def take_seat(self) -> int:
        return self._free.pop()

    def leave_seat(self, seat: int) -> None:
        self.withdraw(seat)
        self._free.append(seat)

    def report(self, seat: int, n_connections: int) -> None:
        self._counts[seat] = n_connections

    def withdraw(self, seat: int) -> None:
        self._counts[seat] = _AWAY

    def should_give_way(self, seat: int, waiting_since: float) -> bool:
        """Whether to leave a waiting connection to a worker that has fewer."""
        now = time.monotonic()
        if now < self._others_stalled_until or self._counts[seat] <= min(self._counts):
            return False
        if now - waiting_since > _GIVE_WAY_SECONDS:
            self._others_stalled_until = now + _STALL_SECONDS
            return False
        return True
