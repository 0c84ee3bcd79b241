"""How one machine's processes tell each other, with no query, that the catalogue has changed."""

import mmap
import os
import random
import time
from pathlib import Path

_BELL_FILE = "changes"
_BELL_BYTES = 8
_LOOKS_A_WAIT = 8


class Bell:
    """A few mapped bytes. Ringing writes random ones, which unlike counting needs no lock."""

    def __init__(self, data_dir: Path) -> None:
        descriptor = os.open(data_dir / _BELL_FILE, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            # Written rather than truncated: on a full disk, storing into a hole is fatal.
            if os.fstat(descriptor).st_size < _BELL_BYTES:
                os.write(descriptor, bytes(_BELL_BYTES))
            self._bytes = mmap.mmap(descriptor, _BELL_BYTES)
        finally:
            os.close(descriptor)

    def ring(self) -> None:
        self._bytes[:] = random.randbytes(_BELL_BYTES)

    def read(self) -> bytes:
        return self._bytes[:]

    def wait(self, heard: bytes, seconds: float) -> bytes:
        """Sleep, but wake sooner if the bell no longer reads `heard`."""
        for _ in range(_LOOKS_A_WAIT):
            time.sleep(seconds / _LOOKS_A_WAIT)
            if self.read() != heard:
                break
        return self.read()
