"""Uploading numeric CSV over HTTP until it is safely stored, beside polars.read_csv in memory."""

import http.client
import io
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from benchmarks.measuring import (
    Comparison,
    Figure,
    Record,
    WrongAnswer,
    best_time,
    peak_resident_bytes,
)
from benchmarks.targets import UPLOAD, UPLOAD_MEMORY_PER_FILE_BYTE
from tests.harness import Server

MB = 1_000_000
# name -> columns, and the decimals of each number (None: whole numbers from 0 to 255)
SHAPES = {"20 columns": (20, 5), "784 pixels": (784, None), "10,000 columns": (10_000, 5)}
TARGET_SIZE = 100 * MB
REPEATS = 3


def run(options: Any) -> Iterator[Record]:
    cases = [(10 * MB, "20 columns")] + [(TARGET_SIZE, shape) for shape in SHAPES]
    for size, shape in cases[:1] if options.quick else cases:
        yield from measure(f"{size // MB} MB, {shape}", numeric_csv(size, *SHAPES[shape]))


def numeric_csv(size: int, width: int, decimals: int | None) -> bytes:
    random = np.random.default_rng(0)
    shape = (max(100, 200_000 // width), width)
    if decimals is None:
        values = random.integers(0, 256, shape) * (random.random(shape) < 0.5)
    else:
        values = random.normal(size=shape).round(decimals)
    frame = pl.DataFrame(values).with_columns(label=random.integers(0, 10, len(values)))
    header, _, rows = frame.write_csv().encode().partition(b"\n")
    body = rows * (size // len(rows) + 1)
    return header + b"\n" + body[: body.rindex(b"\n", 0, size) + 1]


def measure(case: str, data: bytes) -> Iterator[Record]:
    """Each case has a new server, whose memory no earlier upload has grown."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder, "--no-trainer", workers=1) as server,
    ):
        request(server, "PUT", "warm?label=b", b"a,b\n1,2\n")
        pids = [process.pid for process in server.family()]
        for pid in pids:
            Path(f"/proc/{pid}/clear_refs").write_text("5")  # resets the peak to the present
        before = sum(map(peak_resident_bytes, pids))
        ours, theirs = [], []
        for _ in range(REPEATS):
            ours.append(best_time(lambda: request(server, "PUT", "big?label=label", data))[0])
            seconds, frame = best_time(lambda: pl.read_csv(io.BytesIO(data)))
            theirs.append(seconds)
        added = sum(map(peak_resident_bytes, pids)) - before
        check(server, frame)
    is_target = len(data) > TARGET_SIZE * 0.9
    if is_target:
        yield Comparison(UPLOAD, case, min(ours), {"polars.read_csv": min(theirs)})
    else:
        yield Figure("Upload", case, min(ours), note=f"polars.read_csv: {min(theirs):.3f} s")
    most = UPLOAD_MEMORY_PER_FILE_BYTE * len(data) if is_target else None
    note = f"{added / len(data):.1f} times the file"
    yield Figure("Upload, peak memory added", case, added, "bytes", most, note)


def request(server: Server, method: str, path: str, body: bytes | None = None) -> Any:
    connection = http.client.HTTPConnection("127.0.0.1", server.port)
    try:
        connection.request(method, f"/api/v1/datasets/{path}", body)
        return json.load(connection.getresponse())
    finally:
        connection.close()


def check(server: Server, frame: pl.DataFrame) -> None:
    for offset in np.linspace(0, frame.height - 5, 5, dtype=int).tolist():
        page = request(server, "GET", f"big/rows?offset={offset}&limit=5")
        rows = [(*item["row"], item["label"]) for item in page["items"]]
        if page["total"] != frame.height or rows != frame.slice(offset, 5).rows():
            raise WrongAnswer(f"Upload: the rows from {offset} differ from those polars read.")
