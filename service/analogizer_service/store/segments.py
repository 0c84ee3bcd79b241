"""A dataset's file: some rows, the places that they take, and the places that were emptied.

Every row that was ever added has a slot, counting from 0, and a row that replaces another takes
its slot. The file is a line that gives the format, a line of JSON, and the raw little-endian
arrays that the JSON lists, each at a multiple of 64 bytes.
"""

import math
import mmap
import os
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import orjson

from analogizer.errors import InvalidModelFile
from analogizer.learner import Arrays, Indices
from analogizer.table import Table
from analogizer.table.columns import Positions
from analogizer.table.roles import id_text
from analogizer_service.errors import Conflict, StoreUnreachable

FORMAT_VERSION = 1
_MAGIC = b"analogizer-dataset "
_ALIGNMENT = 64
_WRITE_BYTES = 8 << 20


def write_segment(path: Path, table: Table, slots: Indices, removed: Indices) -> None:
    """`slots` ascend, one for each row."""
    meta, arrays = table.state()
    arrays |= {"slots": slots, "removed": removed}
    if table.ids is not None:
        hashes = _id_hashes(table.ids)
        order = np.argsort(hashes)
        arrays |= {"id_hashes": hashes[order], "id_rows": order}
    entries, offset = {}, 0
    for name, array in arrays.items():
        entries[name] = {"dtype": array.dtype.str, "shape": array.shape, "offset": offset}
        offset += array.nbytes + -array.nbytes % _ALIGNMENT
    description = orjson.dumps({"table": meta, "arrays": entries})
    head = b"%b%d\n%b" % (_MAGIC, FORMAT_VERSION, description)
    with path.open("wb") as file:
        file.write(head + b" " * (-(len(head) + 1) % _ALIGNMENT) + b"\n")
        for array in arrays.values():
            _write_out(file, array.reshape(-1).view(np.uint8))
            file.write(bytes(-array.nbytes % _ALIGNMENT))


def _write_out(file: BinaryIO, data: np.ndarray) -> None:
    for start in range(0, len(data), _WRITE_BYTES):
        size = file.write(data[start : start + _WRITE_BYTES].data)
        if size == _WRITE_BYTES and hasattr(os, "posix_fadvise"):
            # This starts the disk on the piece, leaving little for the final fsync.
            os.posix_fadvise(file.fileno(), file.tell() - size, size, os.POSIX_FADV_DONTNEED)


def _id_hashes(ids: Sequence[Any]) -> np.ndarray:
    texts = map(str if {int, str}.issuperset(map(type, ids)) else id_text, ids)
    return np.fromiter(map(zlib.crc32, map(str.encode, texts)), np.uint32, len(ids))


def newer_format(version: object) -> Conflict:
    return Conflict(
        f"The dataset is stored in format {version}, and this release reads up to "
        f"{FORMAT_VERSION}. It was written by a newer release: upgrade."
    )


def _damaged() -> StoreUnreachable:
    return StoreUnreachable(
        "A file of the dataset is damaged. Restore it from a backup, or upload the dataset again."
    )


class Segment:
    """Mapped, so that only the rows that are asked for are read."""

    def __init__(self, path: Path) -> None:
        try:
            self._meta, self._arrays = _map(path)
        except (ValueError, KeyError, TypeError) as error:
            raise _damaged() from error
        self.slots: Indices = self._arrays["slots"]
        self.removed: Indices = self._arrays["removed"]

    def table(self, rows: Positions | None = None) -> Table:
        try:
            return Table.from_state(self._meta, self._arrays, rows)
        except InvalidModelFile as error:
            raise _damaged() from error

    def slots_of_ids(self, ids: Sequence[Any]) -> dict[str, int]:
        """By the id's text. Other ids with the same hash may come too."""
        hashes, wanted = self._arrays["id_hashes"], np.unique(_id_hashes(ids))
        firsts, ends = hashes.searchsorted(wanted), hashes.searchsorted(wanted, "right")
        counts = ends - firsts
        if not counts.any():
            return {}
        places = np.repeat(ends - counts.cumsum(), counts) + np.arange(counts.sum())
        rows = self._arrays["id_rows"][places]
        found = map(id_text, self.table(rows).ids or ())
        return dict(zip(found, self.slots[rows].tolist(), strict=True))


def _map(path: Path) -> tuple[dict[str, Any], Arrays]:
    with path.open("rb") as file:
        if (version := int(file.readline(64).removeprefix(_MAGIC))) > FORMAT_VERSION:
            raise newer_format(version)
        description = orjson.loads(file.readline())
        start = file.tell()
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return description["table"], {
        name: np.frombuffer(
            data, entry["dtype"], math.prod(entry["shape"]), start + entry["offset"]
        ).reshape(entry["shape"])
        for name, entry in description["arrays"].items()
    }
