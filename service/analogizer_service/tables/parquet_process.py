"""The parent's side of the processes that decode Parquet.

Starting one takes far longer than decoding a small file, so one is kept for small files. A large
file has its own, which gives the memory back by ending.
"""

import atexit
import os
import subprocess
import sys
import threading
from contextlib import closing, suppress
from multiprocessing import Pipe
from pathlib import Path

from analogizer.errors import OverLimit
from analogizer.limits import Limits
from analogizer.table.cells import check_size

_CHILD = Path(__file__).with_name("parquet_child.py")
_MOST_SECONDS = 300
_SMALL_BYTES = 4 << 20
# A small file can take long too, and then the next ones do not wait for it.
_QUEUE_SECONDS = 2


class _Died(Exception):
    """The argument is what the process wrote to standard error."""


class _Decoder:
    def __init__(self) -> None:
        self._connection, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", _CHILD, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                env=os.environ | {"POLARS_MAX_THREADS": "2", "RUST_BACKTRACE": "0"},
            )

    def decode(self, data: bytes, limits: Limits, max_bytes: int) -> bytes:
        try:
            self._connection.send((limits.max_cells, limits.max_columns, max_bytes))
            self._connection.send_bytes(data)
            n_rows, width = map(int, self._receive().split())
            check_size(n_rows, width, limits)
            return b"".join(iter(self._receive, b""))
        except (EOFError, OSError):
            raise _Died(self.close()) from None

    def _receive(self) -> bytes:
        if not self._connection.poll(_MOST_SECONDS):
            raise subprocess.TimeoutExpired(str(_CHILD), _MOST_SECONDS)
        return self._connection.recv_bytes()

    def close(self) -> bytes:
        """End the process, and return what it wrote to standard error."""
        if self._connection.closed:
            return b""
        self._connection.close()
        self._process.kill()
        return self._process.communicate()[1]


class _KeptDecoder:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self._decoder: _Decoder | None = None

    def decode(self, data: bytes, limits: Limits, max_bytes: int) -> bytes:
        arrow = None
        try:
            if self._decoder:
                # It may have ended while idle, or of what an earlier file left. A new one tells.
                with suppress(_Died):
                    arrow = self._decoder.decode(data, limits, max_bytes)
            if arrow is None:
                self._decoder = _Decoder()
                arrow = self._decoder.decode(data, limits, max_bytes)
            return arrow
        finally:
            if arrow is None or len(arrow) > _SMALL_BYTES:
                self.close()

    def close(self) -> None:
        decoder, self._decoder = self._decoder, None
        if decoder:
            decoder.close()


_kept = _KeptDecoder()
atexit.register(_kept.close)


def to_arrow(data: bytes, limits: Limits, max_bytes: int) -> bytes:
    """A Parquet file as an Arrow stream."""
    try:
        if len(data) <= _SMALL_BYTES and _kept.lock.acquire(timeout=_QUEUE_SECONDS):
            try:
                return _kept.decode(data, limits, max_bytes)
            finally:
                _kept.lock.release()
        with closing(_Decoder()) as decoder:
            return decoder.decode(data, limits, max_bytes)
    except _Died as death:
        if b"memory allocation" not in death.args[0]:
            raise
        raise OverLimit(
            "The Parquet file unpacks to far more than its rows and columns account for. It is "
            "damaged, or has huge cells: remove them, or send the rows in several requests."
        ) from None
