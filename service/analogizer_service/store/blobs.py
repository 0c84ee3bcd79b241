"""Immutable files under generated keys, and the catalogue's record of who needs them.

A key is entered in the catalogue before its file is begun, and the sweeper goes by those entries
alone, never by listing the folder or bucket. So it cannot remove what another catalogue wrote.
It first marks an entry as doomed, after which `hold` refuses it: no row can name a missing file.
"""

import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Protocol
from urllib.parse import unquote, urlsplit

import sqlalchemy as sa

from analogizer_service.errors import CannotStart, Conflict
from analogizer_service.settings import Settings
from analogizer_service.store.background import OUTAGES, Repeating
from analogizer_service.store.copies import Copies
from analogizer_service.store.database import Database
from analogizer_service.store.folder import Folder, Writer
from analogizer_service.store.schema import blobs, holds

BLOB_FOLDER = "blobs"
_KEYS_A_QUERY = 10_000
_UNHELD = ~sa.exists().where(holds.c.key == blobs.c.key)


class Files(Protocol):
    def create(self) -> None: ...
    def write(self, key: str, write: Writer) -> None: ...
    def path(self, key: str) -> Path: ...
    def delete(self, key: str) -> None: ...
    def check(self) -> None: ...


class Blobs:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._grace = settings.sweep_after_seconds
        self.copies = Copies(settings)
        self.files = open_files(settings)

    @contextmanager
    def staged(self, write: Writer) -> Iterator[str]:
        """Store what `write(path)` writes, and yield its key. Commit a `hold` inside the block."""
        key = f"{uuid.uuid4().hex}.blob"
        with self._database.write() as connection:
            self.enter(connection, key)
        with self.kept([key]):
            try:
                self.files.write(key, write)
                yield key
            except Exception:
                with suppress(*OUTAGES):
                    self._abandon(key)
                raise

    def kept(self, keys: Collection[str]) -> Repeating:
        """Keeps the sweeper off these blobs within a `with` block, or until this process dies."""
        return Repeating(self._grace / 4, lambda: self._renew(keys))

    def path(self, key: str) -> Path:
        """A local file with the blob's bytes. Open or map it at once, and never change it."""
        return self.files.path(key)

    def enter(self, connection: sa.Connection, key: str) -> None:
        connection.execute(
            blobs.insert().values(key=key, touched_at=self._database.clock, doomed=False)
        )

    def hold(self, connection: sa.Connection, holder: str, keys: Collection[str]) -> None:
        """Make `keys` all that `holder`, such as "dataset:iris", needs. No keys lets go of all."""
        mine = holds.c.holder == holder
        before = set(connection.scalars(sa.select(holds.c.key).where(mine)))
        for batch in _batches(set(keys) - before):
            usable = sa.select(sa.literal(holder), blobs.c.key).where(
                blobs.c.key.in_(batch), ~blobs.c.doomed
            )
            added = holds.insert().from_select(["holder", "key"], usable).returning(holds.c.key)
            if len(connection.execute(added).all()) != len(batch):
                raise Conflict(
                    "The data was replaced or cleared away while this request ran. Send it again."
                )
        for batch in _batches(before - set(keys)):
            connection.execute(holds.delete().where(mine, holds.c.key.in_(batch)))
            # The grace period starts now, for the sake of whoever is still reading.
            self._touch(connection, batch)

    def sweep(self) -> None:
        """Remove the blobs that nothing has held or written to for the grace period."""
        due = blobs.c.doomed | (_UNHELD & (blobs.c.touched_at < self._database.clock - self._grace))
        with self._database.read() as connection:
            if not connection.scalar(sa.select(sa.exists().where(due))):
                return
        self._remove(due)

    def trim_copies(self) -> None:
        self.copies.trim(self._existing)

    def _existing(self, keys: Collection[str]) -> set[str]:
        with self._database.read() as connection:
            return {
                key
                for batch in _batches(keys)
                for key in connection.scalars(sa.select(blobs.c.key).where(blobs.c.key.in_(batch)))
            }

    def _abandon(self, key: str) -> None:
        """Free the room at once, unless a commit that seemed to fail went through."""
        self._remove((blobs.c.key == key) & _UNHELD)
        # A writer that was paused for longer than the grace period has lost its entry.
        if not self._existing([key]):
            self.files.delete(key)

    def _remove(self, which: sa.ColumnElement[bool]) -> None:
        with self._database.write() as connection:
            doom = blobs.update().where(which).values(doomed=True).returning(blobs.c.key)
            doomed = connection.scalars(doom).all()
        for batch in _batches(doomed):
            for key in batch:
                self.files.delete(key)
            with self._database.write() as connection:
                connection.execute(blobs.delete().where(blobs.c.key.in_(batch)))

    def _renew(self, keys: Collection[str]) -> None:
        with self._database.write() as connection:
            for batch in _batches(keys):
                self._touch(connection, batch)

    def _touch(self, connection: sa.Connection, keys: list[str]) -> None:
        connection.execute(
            blobs.update().where(blobs.c.key.in_(keys)).values(touched_at=self._database.clock)
        )


def _batches(keys: Collection[str]) -> Iterator[list[str]]:
    waiting = iter(keys)
    while batch := list(islice(waiting, _KEYS_A_QUERY)):
        yield batch


def open_files(settings: Settings) -> Files:
    if settings.storage_url is None:
        return Folder(settings.data_dir.resolve() / BLOB_FOLDER)
    url = urlsplit(settings.storage_url)
    if url.scheme == "file" and not url.netloc:
        return Folder(Path(unquote(url.path)))
    if url.scheme == "s3":
        from analogizer_service.store.bucket import Bucket

        return Bucket(settings.storage_url, Copies(settings))
    raise CannotStart(
        "ANALOGIZER_STORAGE_URL must look like s3://bucket/prefix or file:///path/to/folder. "
        "Leave it unset to keep files in the data folder."
    )
