"""Models, their numbered versions, and the aliases that name them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import sqlalchemy as sa

from analogizer.errors import InvalidInput
from analogizer_service.errors import Conflict
from analogizer_service.settings import Settings
from analogizer_service.store.bell import Bell
from analogizer_service.store.blobs import Blobs
from analogizer_service.store.database import Database
from analogizer_service.store.records import (
    Alias,
    DatasetRevision,
    ModelEntry,
    Page,
    Version,
    timestamp,
)
from analogizer_service.store.refs import (
    LIVE,
    check_name,
    is_name,
    no_model,
    no_version,
    parse_ref,
)
from analogizer_service.store.schema import aliases, models, versions

_LARGEST_INTEGER = 2**31 - 1


class Models:
    def __init__(self, database: Database, blobs: Blobs, bell: Bell, settings: Settings) -> None:
        self._database, self._blobs, self._bell = database, blobs, bell
        self._keep_versions = settings.keep_versions
        self._limits = settings.limits

    def get(self, ref: str) -> Version:
        with self._database.read() as connection:
            row = _find(connection, *parse_ref(ref))
            return _version(row, _aliases(connection, [row.model])[row.model])

    def versions(self, name: str, offset: int = 0, limit: int = 100) -> Page[Version]:
        """Oldest first."""
        with self._database.read() as connection:
            total = len(_numbers(connection, name))
            query = sa.select(versions).where(versions.c.model == name).order_by(versions.c.version)
            rows = connection.execute(query.offset(min(offset, total)).limit(limit)).all()
            named = _aliases(connection, [name])[name]
        return Page(items=[_version(row, named) for row in rows], total=total)

    def export(self, ref: str) -> tuple[str, Path]:
        """A name to offer the model file under, and the file."""
        with self._database.read() as connection:
            row = _find(connection, *parse_ref(ref))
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
                numbers = _numbers(connection, name)
                connection.execute(aliases.delete().where(aliases.c.model == name))
            else:
                version = _version(
                    _find(connection, name, selector), _aliases(connection, [name])[name]
                )
                if version["aliases"]:
                    raise Conflict(
                        f"Version {version['version']} of {name!r} is named by the alias "
                        f"{' and '.join(map(repr, version['aliases']))}. Move or delete that "
                        "first, or delete the whole model by its bare name."
                    )
                numbers = [version["version"]]
            self._remove(connection, name, numbers)
            _mark_changed(connection, name)

    def set_alias(self, name: str, alias: str, version: int) -> Alias:
        check_name(alias, "alias")
        if alias.isdigit():
            raise InvalidInput(
                f"An alias cannot be a number, because @{alias} means that version. "
                f"Add a letter, as in 'v{alias}'.",
                loc=["path", "alias"],
            )
        with self.changing() as connection:
            _find(connection, name, version)
            _point(connection, name, alias, version)
            _mark_changed(connection, name)
        return Alias(name=name, alias=alias, version=version)

    def delete_alias(self, name: str, alias: str) -> None:
        with self.changing() as connection:
            _find(connection, name, alias)
            _unpoint(connection, name, alias)
            _mark_changed(connection, name)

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
        number = _next_number(connection, name)
        self._blobs.hold(connection, _holder(name, number), [key])
        stored = {"key": key, "summary": summary, "dataset": dataset}
        row = connection.execute(
            versions.insert()
            .values(model=name, version=number, created_at=self._database.clock, **stored)
            .returning(versions)
        ).one()
        if promote:
            _point(connection, name, LIVE, number)
        named = _aliases(connection, [name])[name]
        if self._keep_versions is not None:
            old = _numbers(connection, name)[: -self._keep_versions]
            self._remove(connection, name, sorted(set(old) - set(named.values())))
        _mark_changed(connection, name)
        return _version(row, named)

    def _remove(self, connection: sa.Connection, name: str, numbers: Sequence[int]) -> None:
        for number in numbers:
            connection.execute(
                versions.delete().where(versions.c.model == name, versions.c.version == number)
            )
            self._blobs.hold(connection, _holder(name, number), [])

    def list(self, offset: int = 0, limit: int = 100) -> Page[ModelEntry]:
        """By name."""
        name = versions.c.model
        query = sa.select(
            name,
            sa.func.max(versions.c.version),
            sa.func.count(),
            sa.func.max(versions.c.created_at),
        )
        with self._database.read() as connection:
            total = connection.execute(sa.select(sa.func.count(name.distinct()))).scalar_one()
            rows = connection.execute(
                query.group_by(name).order_by(name).offset(min(offset, total)).limit(limit)
            ).all()
            named = _aliases(connection, [row.model for row in rows])
        entries = [
            ModelEntry(
                name=model,
                version=named[model].get(LIVE),
                aliases=named[model],
                latest_version=latest,
                n_versions=count,
                updated_at=timestamp(updated_at),
            )
            for model, latest, count, updated_at in rows
        ]
        return Page(items=entries, total=total)


def _holder(name: str, number: int) -> str:
    return f"version:{name}@{number}"


def _numbers(connection: sa.Connection, name: str) -> list[int]:
    """The model's versions, ascending. A model with none does not exist."""
    query = sa.select(versions.c.version).where(versions.c.model == name)
    if is_name(name) and (numbers := sorted(connection.scalars(query))):
        return numbers
    raise no_model(name)


def _find(connection: sa.Connection, name: str, selector: int | str | None) -> sa.Row[Any]:
    if not is_name(name):
        raise no_model(name)
    selector = LIVE if selector is None else selector
    named = _aliases(connection, [name])[name]
    number = selector if isinstance(selector, int) else named.get(selector, 0)
    query = sa.select(versions).where(versions.c.model == name, versions.c.version == number)
    if 0 < number <= _LARGEST_INTEGER and (row := connection.execute(query).first()):
        return row
    _numbers(connection, name)
    raise no_version(name, selector)


def _aliases(connection: sa.Connection, names: list[str]) -> dict[str, dict[str, int]]:
    named: dict[str, dict[str, int]] = {name: {} for name in names}
    query = sa.select(aliases).where(aliases.c.model.in_(names)).order_by(aliases.c.alias)
    for name, alias, version in connection.execute(query):
        named[name][alias] = version
    return named


def _version(row: sa.Row[Any], named: dict[str, int]) -> Version:
    record = {
        "name": row.model,
        "version": row.version,
        "aliases": [alias for alias, number in named.items() if number == row.version],
        "dataset": row.dataset,
        "created_at": timestamp(row.created_at),
    }
    # These fields come first, and nothing in an imported file's summary can replace them.
    return cast(Version, record | row.summary | record)


def _next_number(connection: sa.Connection, name: str) -> int:
    number = connection.scalar(
        models.update()
        .where(models.c.name == name)
        .values(last_version=models.c.last_version + 1)
        .returning(models.c.last_version)
    )
    if number is None:
        connection.execute(models.insert().values(name=name, last_version=1, generation=0))
    return number or 1


def _point(connection: sa.Connection, name: str, alias: str, version: int) -> None:
    _unpoint(connection, name, alias)
    connection.execute(aliases.insert().values(model=name, alias=alias, version=version))


def _unpoint(connection: sa.Connection, name: str, alias: str) -> None:
    connection.execute(aliases.delete().where(aliases.c.model == name, aliases.c.alias == alias))


def _mark_changed(connection: sa.Connection, name: str) -> None:
    newest = connection.execute(sa.select(sa.func.max(models.c.generation))).scalar_one()
    connection.execute(models.update().where(models.c.name == name).values(generation=newest + 1))
