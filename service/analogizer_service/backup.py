"""Backup and restore. A backup is a data folder, whichever back end it was taken from."""

import shutil
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from analogizer_service.errors import CannotStart
from analogizer_service.jobs.broker import Broker
from analogizer_service.jobs.ledger import UNFINISHED
from analogizer_service.settings import Settings
from analogizer_service.store import schema
from analogizer_service.store.blobs import BLOB_FOLDER
from analogizer_service.store.database import CATALOGUE_FILE
from analogizer_service.store.disk import sync, translated_file_errors
from analogizer_service.store.migration import checked_revision
from analogizer_service.store.opening import Catalogue, migrate

Rows = dict[sa.Table, Sequence[Mapping[Any, Any]]]

# In the order of their foreign keys.
_COPIED = (
    schema.holds,
    schema.datasets,
    schema.models,
    schema.versions,
    schema.aliases,
    schema.jobs,
)


def back_up(settings: Settings, folder: Path) -> int:
    """Copy the store as it is at one moment, while it runs. Returns the number of files."""
    folder = folder.resolve()
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise CannotStart(f"{folder} already exists. Give each backup a new folder.")
    if settings.database_url is None and not (settings.data_dir / CATALOGUE_FILE).is_file():
        raise CannotStart(f"There is nothing to back up in {settings.data_dir}: check --data-dir.")
    with translated_file_errors(folder.parent):
        folder.parent.mkdir(parents=True, exist_ok=True)
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        # It takes its name last, so that a backup that was cut off cannot pass for a whole one.
        draft = Path(tempfile.mkdtemp(".partial", f"{folder.name}.", folder.parent))
        try:
            n_files = _copy(settings, _local(settings, draft))
            draft.rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        sync(folder.parent)
    return n_files


def restore(settings: Settings, folder: Path) -> int:
    """Fill an empty store from a backup, which is only read. Returns the number of files."""
    if not (folder / CATALOGUE_FILE).is_file() or not (folder / BLOB_FOLDER).is_dir():
        raise CannotStart(f"{folder} is not a backup: it needs {CATALOGUE_FILE} and {BLOB_FOLDER}.")
    with tempfile.TemporaryDirectory() as scratch:
        # An older release's catalogue is upgraded as a copy, with its journal if it has one.
        for file in folder.glob(f"{CATALOGUE_FILE}*"):
            shutil.copyfile(file, Path(scratch, file.name))
        source = _local(settings, Path(scratch), (folder.resolve() / BLOB_FOLDER).as_uri())
        migrate(source)
        return _copy(source, settings)


def _local(settings: Settings, data_dir: Path, storage_url: str | None = None) -> Settings:
    places = {"data_dir": data_dir, "database_url": None, "storage_url": storage_url}
    return settings.model_copy(update=places)


def _copy(source_settings: Settings, target_settings: Settings) -> int:
    """Files go first and rows last, in one transaction, so the target is whole or still empty."""
    migrate(target_settings)
    with (
        closing(Catalogue(source_settings)) as source,
        closing(Catalogue(target_settings)) as target,
    ):
        with target.database.read() as connection:
            _check_empty(connection)
        rows = _snapshot(source)
        keys = {hold["key"] for hold in rows[schema.holds]}
        with source.blobs.kept(keys):
            for key in keys:
                target.blobs.files.write(key, partial(shutil.copyfile, source.blobs.path(key)))
        source.blobs.trim_copies()
        _insert(target, keys, rows)
    return len(keys)


def _snapshot(source: Catalogue) -> Rows:
    with source.database.read() as connection:
        if checked_revision(connection) != schema.REVISION:
            raise CannotStart(
                "The database is empty or belongs to an older release. Check "
                "ANALOGIZER_DATABASE_URL, and back up with the release that is running."
            )
        return {table: connection.execute(sa.select(table)).mappings().all() for table in _COPIED}


def _insert(target: Catalogue, keys: set[str], rows: Rows) -> None:
    broker = Broker(target.database)
    with target.models.changing() as connection:
        _check_empty(connection)
        for key in keys:
            target.blobs.enter(connection, key)
        for table in _COPIED:
            if rows[table]:
                connection.execute(table.insert(), [dict(row) for row in rows[table]])
        unfinished = schema.jobs.c.state.in_(UNFINISHED)
        connection.execute(schema.jobs.update().where(unfinished).values(state="queued"))
        for job in sorted(rows[schema.jobs], key=lambda job: job["created_at"]):
            if job["state"] in UNFINISHED:
                broker.enqueue(connection, job["id"], job["work"])


def _check_empty(connection: sa.Connection) -> None:
    if any(connection.scalar(sa.select(sa.exists().select_from(table))) for table in _COPIED):
        raise CannotStart(
            "The store already holds data, and a restore never overwrites any. Restore into a new "
            "data folder or an empty database."
        )
