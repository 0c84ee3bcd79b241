"""Blobs as files in a folder."""

import shutil
from collections.abc import Callable
from pathlib import Path

from analogizer_service.errors import StoreUnreachable
from analogizer_service.store.disk import check_room, scratch, sync, translated_file_errors

Writer = Callable[[Path], object]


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


def missing_file(key: str) -> StoreUnreachable:
    return StoreUnreachable(
        f"The stored file {key} is missing. Check that the database and the file store belong "
        "together, or restore a backup."
    )
