"""Models, their numbered versions, and the aliases that name them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from analogizer.errors import InvalidInput
from analogizer_service.errors import Conflict
from analogizer_service.settings import Settings
from analogizer_service.store import model_rows
from analogizer_service.store.bell import Bell
from analogizer_service.store.blobs import Blobs
from analogizer_service.store.database import Database
from analogizer_service.store.records import Alias, DatasetRevision, ModelEntry, Page, Version
from analogizer_service.store.refs import LIVE, check_name, parse_ref


class Models:
    def __init__(self, database: Database, blobs: Blobs, bell: Bell, settings: Settings) -> None:
        self._database, self._blobs, self._bell = database, blobs, bell
        self._keep_versions = settings.keep_versions
        self._limits = settings.limits

    def get(self, ref: str) -> Version:
        with self._database.read() as connection:
            return model_rows.describe(connection, model_rows.find(connection, *parse_ref(ref)))

    def versions(self, name: str, offset: int = 0, limit: int = 100) -> Page[Version]:
        """Oldest first."""
        with self._database.read() as connection:
            return model_rows.version_page(connection, name, offset, limit)

    def export(self, ref: str) -> tuple[str, Path]:
        """A name to offer the model file under, and the file."""
        with self._database.read() as connection:
            row = model_rows.find(connection, *parse_ref(ref))
        return f"{row.model}-{row.version}.analogizer", self._blobs.path(row.key)

    def import_file(self, name: str, data: bytes, promote: bool = True) -> Version:
        from analogizer.modelfile import load_model

        check_name(name)
        summary: dict[str, Any] = {}

        def write_and_check(path: Path) -> None:
            path.write_bytes(data)
            summary.update(load_model(path, limits=self._limits).summary())

        with self._blobs.staged(write_and_check) as key, self.changing() as connection:
            return self.add_version(connection, name, key, summary, None, promote)

    def delete(self, ref: str) -> None:
        """A bare name deletes the whole model."""
        name, selector = parse_ref(ref)
        with self.changing() as connection:
            if selector is None:
                numbers = model_rows.numbers(connection, name)
                for alias in model_rows.aliases_of(connection, name):
                    model_rows.delete_alias(connection, name, alias)
            else:
                version = model_rows.describe(
                    connection, model_rows.find(connection, name, selector)
                )
                if version["aliases"]:
                    raise Conflict(
                        f"Version {version['version']} of {name!r} is named by the alias "
                        f"{' and '.join(map(repr, version['aliases']))}. Move or delete that "
                        "first, or delete the whole model by its bare name."
                    )
                numbers = [version["version"]]
            self._remove(connection, name, numbers)
            model_rows.mark_changed(connection, name)

    def set_alias(self, name: str, alias: str, version: int) -> Alias:
        check_name(alias, "alias")
        if alias.isdigit():
            raise InvalidInput(
                f"An alias cannot be a number, because @{alias} means that version. "
                f"Add a letter, as in 'v{alias}'.",
                loc=["path", "alias"],
            )
        with self.changing() as connection:
            model_rows.find(connection, name, version)
            model_rows.set_alias(connection, name, alias, version)
            model_rows.mark_changed(connection, name)
        return Alias(name=name, alias=alias, version=version)

    def delete_alias(self, name: str, alias: str) -> None:
        with self.changing() as connection:
            model_rows.find(connection, name, alias)
            model_rows.delete_alias(connection, name, alias)
            model_rows.mark_changed(connection, name)

    @contextmanager
    def changing(self) -> Iterator[sa.Connection]:
        """A write that this machine's workers see as soon as it ends."""
        with self._database.write() as connection:
            yield connection
        self._bell.ring()

    def add_version(
        self,
        connection: sa.Connection,
        name: str,
        key: str,
        summary: Mapping[str, Any],
        dataset: DatasetRevision | None,
        promote: bool,
    ) -> Version:
        """Make the staged model file `key` the next version. Call it within `changing`."""
        number = model_rows.next_number(connection, name)
        self._blobs.hold(connection, _holder(name, number), [key])
        stored = {"key": key, "summary": summary, "dataset": dataset}
        row = model_rows.insert_version(
            connection, model=name, version=number, created_at=self._database.clock, **stored
        )
        if promote:
            model_rows.set_alias(connection, name, LIVE, number)
        if self._keep_versions is not None:
            old = model_rows.numbers(connection, name)[: -self._keep_versions]
            named = model_rows.aliases_of(connection, name).values()
            self._remove(connection, name, sorted(set(old) - set(named)))
        model_rows.mark_changed(connection, name)
        return model_rows.describe(connection, row)

    def _remove(self, connection: sa.Connection, name: str, numbers: Sequence[int]) -> None:
        for number in numbers:
            model_rows.delete_version(connection, name, number)
            self._blobs.hold(connection, _holder(name, number), [])

    def list(self, offset: int = 0, limit: int = 100) -> Page[ModelEntry]:
        """By name."""
        with self._database.read() as connection:
            return model_rows.model_page(connection, offset, limit)


def _holder(name: str, number: int) -> str:
    return f"version:{name}@{number}"
