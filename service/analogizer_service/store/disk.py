"""Working with local files: syncing, leaving room, and wording what goes wrong."""

import errno
import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from analogizer_service.errors import DiskFull, StoreUnreachable

log = logging.getLogger(__name__)

# Our files leave this much of the disk free, because even deleting needs room in the catalogue.
_HEADROOM_BYTES = 4 << 20


@contextmanager
def scratch(folder: Path) -> Iterator[Path]:
    """A path in a new `folder`, which is removed afterwards with whatever is still in it."""
    folder.mkdir(exist_ok=True)
    try:
        yield folder / "file"
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def check_room(folder: Path) -> None:
    if shutil.disk_usage(folder).free < _HEADROOM_BYTES:
        raise _disk_full()


@contextmanager
def translated_file_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        log.warning("Cannot use the folder %s: %s", folder, error)
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise _disk_full() from error
        raise StoreUnreachable(
            "The server cannot read or write its files. Its log has the cause."
        ) from error


def _disk_full() -> DiskFull:
    return DiskFull(
        "The server's disk is full, so nothing was stored. Delete old datasets or versions, or "
        "give it more room."
    )
