"""Blobs as files in a folder."""

import errno
import logging
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from analogizer_service.errors import DiskFull, StoreUnreachable

log = logging.getLogger(__name__)

Writer = Callable[[Path], object]

# Our files leave this much of the disk free, because even deleting needs room in the catalogue.
HEADROOM_BYTES = 4 << 20


class Folder:
    def __init__(self, root: Path) -> None:
        self._root = root

    def create(self) -> None:
        self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
        sync(self._root.parent)

    def write(self, key: str, write: Writer) -> None:
        # Libraries put temporary files beside their target, so each write has a folder to itself.
        with translated_file_errors(self._root), scratch(self._partial(key)) as file:
            write(file)
            check_room(self._root)
            sync(file)
            file.rename(self._root / key)
            sync(self._root)

    def path(self, key: str) -> Path:
        path = self._root / key
        if not path.is_file():
            raise missing_file(key)
        return path

    def delete(self, key: str) -> None:
        with translated_file_errors(self._root):
            shutil.rmtree(self._partial(key), ignore_errors=True)
            (self._root / key).unlink(missing_ok=True)

    def check(self) -> None:
        if not self._root.is_dir():
            raise StoreUnreachable("The folder of stored files is gone. Mount or restore it.")

    def _partial(self, key: str) -> Path:
        return self._root / f"{key}.partial"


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
    if shutil.disk_usage(folder).free < HEADROOM_BYTES:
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


def missing_file(key: str) -> StoreUnreachable:
    return StoreUnreachable(
        f"The stored file {key} is missing. Check that the database and the file store belong "
        "together, or restore a backup."
    )


def _disk_full() -> DiskFull:
    return DiskFull(
        "The server's disk is full, so nothing was stored. Delete old datasets or versions, or "
        "give it more room."
    )
