"""Decodes Parquet from standard input into a line with its shape, then plain Arrow.

It runs as a process of its own under a cap on memory: a few kilobytes of Parquet can ask for
gigabytes, and a damaged file can make the decoder abort.
"""

import io
import resource
import sys

import polars as pl

_BASE_BYTES = 1 << 30
_BYTES_A_CELL = 48
_MOST_TEXT_PER_BYTE = 200


def cap_memory(n_bytes: int) -> None:
    _, hard = resource.getrlimit(resource.RLIMIT_DATA)
    soft = n_bytes if hard == resource.RLIM_INFINITY else min(n_bytes, hard)
    resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))


def main(max_cells: int, max_columns: int, max_bytes: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    data = sys.stdin.buffer.read()
    allowance = _BASE_BYTES + len(data) + 2 * min(max_bytes, _MOST_TEXT_PER_BYTE * len(data))
    cap_memory(allowance)
    scan = pl.scan_parquet(io.BytesIO(data))
    n_rows, width = scan.select(pl.len()).collect().item(), len(scan.collect_schema())

    def fits() -> bool:
        return width <= max_columns and n_rows * width <= max_cells

    if fits():
        cap_memory(allowance + _BYTES_A_CELL * n_rows * width)
        lists = (s for s in scan.head(1).collect() if isinstance(s.dtype, pl.List | pl.Array))
        width += sum(max(0, len(series.explode()) - 1) for series in lists)
    print(n_rows, width, flush=True)
    if fits():
        cap_memory(allowance + _BYTES_A_CELL * n_rows * width)
        scan.collect().write_ipc_stream(sys.stdout.buffer)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
