"""Datasets: a row in the catalogue, and segments that never change once written."""

import fcntl
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa
from typing_extensions import TypedDict

from analogizer.table import Cells, Options, Table, from_json
from analogizer.table.appending import read_more
from analogizer.table.cells import check_size
from analogizer.table.columns import shown
from analogizer.table.roles import check_classes
from analogizer_service.errors import Conflict, NotFound
from analogizer_service.settings import Settings
from analogizer_service.store.blobs import Blobs
from analogizer_service.store.database import Database
from analogizer_service.store.disk import translated_file_errors
from analogizer_service.store.records import DatasetPin, Page, timestamp
from analogizer_service.store.refs import check_name
from analogizer_service.store.revision import NO_SLOTS, Change, Revision, load_table
from analogizer_service.store.schema import datasets
from analogizer_service.store.segments import FORMAT_VERSION, newer_format, write_segment
from analogizer_service.store.summaries import (
    Dataset,
    DatasetRow,
    Summary,
    revised,
    row_items,
    summarise,
    warnings_of,
)

# No append rewrites a segment larger than this, so none is ever slow.
_MOST_CELLS_MERGED = 4_000_000
_MOST_ATTEMPTS = 100
_LOCK_FILES = 256
_EXISTS = datasets.c.summary.is_not(None)


class _Manifest(TypedDict):
    format: int
    keys: list[str]
    n_slots: int


class _Entry(NamedTuple):
    name: str
    revision: int
    summary: Summary
    manifest: _Manifest
    updated_at: float

    def reply(self) -> Dataset:
        return {
            "name": self.name,
            "revision": self.revision,
            **self.summary,
            "warnings": warnings_of(self.summary),
            "updated_at": timestamp(self.updated_at),
        }


class Datasets:
    def __init__(self, database: Database, blobs: Blobs, settings: Settings) -> None:
        self._database, self._blobs, self._limits = database, blobs, settings.limits
        self._locks = settings.data_dir.resolve() / "locks"

    def put(self, name: str, table: Table) -> Dataset:
        check_name(name)
        with self._staged(Change.of(table)) as key, self._database.write() as connection:
            manifest = _Manifest(format=FORMAT_VERSION, keys=[key], n_slots=table.n_rows)
            return self._commit(connection, name, summarise(table), manifest)

    def append(self, name: str, read: Callable[[Table], Cells]) -> Dataset:
        """`read` is given the dataset's columns. A row whose id is there already replaces it."""
        warnings: list[str] = []

        def change(entry: _Entry, revision: Revision) -> Change:
            like, classes = revision.blank, entry.summary["classes"]
            rows = read_more(read(like), like, classes, self._limits)
            warnings[:] = rows.warnings
            return revision.adding(replace(rows, warnings=like.warnings), entry.manifest["n_slots"])

        dataset = self._revise(name, change)
        return {**dataset, "warnings": dataset["warnings"] + warnings}

    def delete_row(self, name: str, row_id: str) -> Dataset:
        def change(_: _Entry, revision: Revision) -> Change:
            if revision.blank.ids is None:
                raise NotFound(
                    f"The rows of {name!r} have no ids. Upload it with id= to delete rows by id."
                )
            if (slots := revision.slots_of_ids([row_id]))[0] < 0:
                raise NotFound(f"No row of {name!r} has the id {shown(row_id)}.", ["id"])
            return Change(revision.blank, NO_SLOTS, slots)

        return self._revise(name, change)

    def get(self, name: str) -> Dataset:
        return self._entry(name).reply()

    def list(self, offset: int = 0, limit: int = 100) -> Page[Dataset]:
        page = _entries().order_by(datasets.c.name).offset(offset).limit(limit)
        with self._database.read() as connection:
            items = [_Entry._make(row).reply() for row in connection.execute(page)]
            total = connection.scalar(sa.select(sa.func.count()).where(_EXISTS))
        return Page(items=items, total=total or 0)

    def rows(self, name: str, offset: int = 0, limit: int = 100) -> Page[DatasetRow]:
        entry = self._entry(name)
        total = entry.summary["n_rows"]
        revision = Revision(self._blobs.files, entry.manifest["keys"])
        slots = revision.slots_at(np.arange(offset, min(offset + limit, total)))
        return Page(items=row_items(revision.rows(slots), offset), total=total)

    def delete(self, name: str) -> None:
        """Its row stays, so that no revision number is used twice."""
        gone = {"summary": None, "manifest": None, "updated_at": self._database.clock}
        with self._database.write() as connection:
            update = datasets.update().where(datasets.c.name == name, _EXISTS).values(gone)
            if not connection.execute(update).rowcount:
                raise _no_dataset(name)
            self._blobs.hold(connection, f"dataset:{name}", [])

    def pin(self, name: str) -> DatasetPin:
        entry = self._entry(name)
        return _pin(name, entry.revision, entry.manifest["keys"], entry.summary)

    def stash(self, json_table: Any, label: str | None = None) -> DatasetPin:
        """Store inline data for a job, which must hold it within the sweeper's grace period."""
        table = from_json(json_table, Options(label=label), self._limits)
        with self._staged(Change.of(table)) as key:
            return _pin(None, None, [key], summarise(table))

    def load(self, name: str, label: str | None = None) -> Table:
        return load_table(self._blobs.files, self.pin(name), label, self._limits)

    def _entry(self, name: str) -> _Entry:
        check_name(name, "dataset", within=())  # a name in the path has been checked by now
        with self._database.read() as connection:
            row = connection.execute(_entries().where(datasets.c.name == name)).first()
        if row is None:
            raise _no_dataset(name)
        if row.manifest["format"] > FORMAT_VERSION:
            raise newer_format(row.manifest["format"])
        return _Entry._make(row)

    def _staged(self, change: Change) -> AbstractContextManager[str]:
        return self._blobs.staged(
            lambda path: write_segment(path, change.rows, change.slots, change.removed)
        )

    def _revise(self, name: str, make_change: Callable[[_Entry, Revision], Change]) -> Dataset:
        """Work from the latest revision, and start again if another came first."""
        with self._turn(name):
            for _ in range(_MOST_ATTEMPTS):
                entry = self._entry(name)
                revision = Revision(self._blobs.files, entry.manifest["keys"])
                if dataset := self._apply(entry, revision, make_change(entry, revision)):
                    return dataset
        raise Conflict(f"Other requests kept changing {name!r}, so this one did not. Try again.")

    def _apply(self, entry: _Entry, revision: Revision, change: Change) -> Dataset | None:
        gone = revision.rows(np.concatenate([change.slots, change.removed]))
        summary = revised(entry.summary, change.rows, gone)
        width = _width(summary)
        if summary["n_rows"] > entry.summary["n_rows"]:
            check_size(summary["n_rows"], width, self._limits)
        check_classes(summary["classes"], summary["label"] or "", self._limits)
        n_slots = max(entry.manifest["n_slots"], int(change.slots.max(initial=-1)) + 1)
        change, n_kept = revision.absorb(change, _MOST_CELLS_MERGED // width)
        with self._staged(change) as key, self._database.write() as connection:
            unchanged = (datasets.c.name == entry.name, datasets.c.revision == entry.revision)
            if not connection.scalar(sa.select(sa.exists().where(*unchanged, _EXISTS))):
                return None
            keys = [*entry.manifest["keys"][:n_kept], key]
            manifest = _Manifest(format=FORMAT_VERSION, keys=keys, n_slots=n_slots)
            return self._commit(connection, entry.name, summary, manifest)

    def _commit(
        self, connection: sa.Connection, name: str, summary: Summary, manifest: _Manifest
    ) -> Dataset:
        values = {"summary": summary, "manifest": manifest, "updated_at": self._database.clock}
        results = (datasets.c.revision, datasets.c.updated_at)
        update = datasets.update().where(datasets.c.name == name).returning(*results)
        row = connection.execute(update.values(revision=datasets.c.revision + 1, **values)).first()
        if row is None:
            insert = datasets.insert().values(name=name, revision=1, **values)
            row = connection.execute(insert.returning(*results)).one()
        self._blobs.hold(connection, f"dataset:{name}", manifest["keys"])
        return _Entry(name, row.revision, summary, manifest, row.updated_at).reply()

    @contextmanager
    def _turn(self, name: str) -> Iterator[None]:
        """One machine's writers queue here, so that they seldom have to start again."""
        with translated_file_errors(self._locks):
            self._locks.mkdir(mode=0o700, parents=True, exist_ok=True)
            file = (self._locks / f"dataset-{zlib.crc32(name.encode()) % _LOCK_FILES}").open("a")
        with file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield


def _entries() -> sa.Select[Any]:
    return sa.select(*(datasets.c[field] for field in _Entry._fields)).where(_EXISTS)


def _width(summary: Summary) -> int:
    return sum(column["width"] for column in summary["columns"])


def _pin(name: str | None, revision: int | None, keys: list[str], summary: Summary) -> DatasetPin:
    n_rows = summary["n_rows"]
    n_cells = n_rows * _width(summary)
    return DatasetPin(name=name, revision=revision, keys=keys, n_rows=n_rows, n_cells=n_cells)


def _no_dataset(name: str) -> NotFound:
    return NotFound(
        f"There is no dataset named {name!r}. Upload it with PUT /api/v1/datasets/{name}, or see "
        "GET /api/v1/datasets for the names."
    )
