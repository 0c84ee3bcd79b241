"""Decodes Parquet files that arrive on a connection, into plain Arrow.

An answer is a message with the shape, then the Arrow stream in messages, then an empty one.
It runs as a process of its own under a cap on memory: a few kilobytes of Parquet can ask for
gigabytes, and a damaged file can make the decoder abort. Any failure ends it.
"""

import io
import os
import resource
import sys
import threading
from multiprocessing.connection import Connection
from typing import Any

import polars as pl

_BASE_BYTES = 1 << 30
_BYTES_A_CELL = 48
_MOST_TEXT_PER_BYTE = 200
_BUFFER_BYTES = 1 << 20
# Longer than the parent waits for an answer.
_IDLE_SECONDS = 600


class _Messages(io.RawIOBase):
    """Sends what is written at once, since a whole copy would count against the cap."""

    def __init__(self, parent: Connection) -> None:
        self._parent = parent

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._parent.send_bytes(data)
        return len(data)


def cap_memory(n_bytes: int) -> None:
    _, hard = resource.getrlimit(resource.RLIMIT_DATA)
    soft = n_bytes if hard == resource.RLIM_INFINITY else min(n_bytes, hard)
    resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))


def decode(
    parent: Connection, data: bytes, max_cells: int, max_columns: int, max_bytes: int
) -> None:
    allowance = _BASE_BYTES + len(data) + 2 * min(max_bytes, _MOST_TEXT_PER_BYTE * len(data))
    cap_memory(allowance)
    scan = pl.scan_parquet(io.BytesIO(data))
    n_rows, schema = scan.select(pl.len()).collect().item(), scan.collect_schema()
    lists = [name for name, dtype in schema.items() if isinstance(dtype, pl.List | pl.Array)]
    width = len(schema)

    def fits() -> bool:
        return width <= max_columns and n_rows * width <= max_cells

    if lists and fits():
        cap_memory(allowance + _BYTES_A_CELL * n_rows * width)
        first = scan.head(1).collect()
        width += sum(max(0, len(first.get_column(name).explode()) - 1) for name in lists)
    parent.send_bytes(b"%d %d" % (n_rows, width))
    if fits():
        cap_memory(allowance + _BYTES_A_CELL * n_rows * width)
        with io.BufferedWriter(_Messages(parent), _BUFFER_BYTES) as arrow:
            scan.collect().write_ipc_stream(arrow)
        parent.send_bytes(b"")


def main(parent: Connection) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # The parent reads it only after a failure, so a full pipe must not hold this process up.
    os.set_blocking(sys.stderr.fileno(), False)
    threading.excepthook = lambda _: os._exit(1)
    try:
        # This thread goes on listening, so that it notices at once when the parent is gone.
        while parent.poll(_IDLE_SECONDS):
            limits = parent.recv()
            threading.Thread(target=decode, args=(parent, parent.recv_bytes(), *limits)).start()
    finally:
        os._exit(0)


if __name__ == "__main__":
    main(Connection(int(sys.argv[1])))
