"""This machine's disposable files: downloaded blobs, and arrays that its workers share."""

import os
import secrets
import shutil
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from analogizer_service.settings import Settings
from analogizer_service.store.disk import check_room, scratch, sync, translated_file_errors

# A file used this recently may be about to be opened. Once open, it outlives its name.
_IN_USE_SECONDS = 60
_ABANDONED_SECONDS = 24 * 3600


class Copies:
    """A file's name is its blob's key, perhaps followed by `~` and what was derived from it."""

    def __init__(self, settings: Settings) -> None:
        self._root = settings.data_dir.resolve() / "copies"
        self._max_bytes = settings.local_copies_bytes

    def path(self, name: str) -> Path:
        return self._root / name

    def find(self, name: str) -> Path | None:
        try:
            os.utime(self.path(name))
        except OSError:
            return None
        return self.path(name)

    @contextmanager
    def adding(self, name: str) -> Iterator[Path]:
        """Yields where to write the file, which takes its name once it is whole."""
        with translated_file_errors(self._root):
            self._root.mkdir(mode=0o700, exist_ok=True)
            with scratch(self.path(f"{name}~{secrets.token_hex(8)}.partial")) as file:
                yield file
                check_room(self._root)
                sync(file)
                # The first writer wins, so that every process maps the same file.
                if self.find(name) is None:
                    file.rename(self.path(name))

    def drop_derived(self) -> None:
        """Their layout follows the release and the processor, either of which may have changed."""
        for path in self._root.glob("*.blob~*"):
            if path.suffix != ".partial":
                path.unlink(missing_ok=True)

    def trim(self, existing: Callable[[Collection[str]], Collection[str]]) -> None:
        """Drop the files of blobs that are gone, then the least recently used over the limit."""
        files = []
        for path in self._root.glob("*.blob*"):
            with suppress(FileNotFoundError):
                files.append((path, path.stat()))
        kept = existing({_key(path) for path, _ in files}) if files else ()
        room = self._max_bytes
        for path, status in sorted(files, key=lambda file: -file[1].st_mtime):
            age = time.time() - status.st_mtime
            if path.suffix == ".partial":
                if _key(path) not in kept or age > _ABANDONED_SECONDS:
                    shutil.rmtree(path, ignore_errors=True)
            elif _key(path) not in kept or (status.st_size > room and age > _IN_USE_SECONDS):
                path.unlink(missing_ok=True)
            else:
                room -= status.st_size


def _key(path: Path) -> str:
    return path.name.partition("~")[0]
