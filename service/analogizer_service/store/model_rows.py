"""The queries on models, versions and aliases. Each runs in its caller's transaction."""

from typing import Any, cast

import sqlalchemy as sa

from analogizer_service.store.records import ModelEntry, Page, Version, timestamp
from analogizer_service.store.refs import LIVE, is_name, no_model, no_version
from analogizer_service.store.schema import aliases, models, versions

_LARGEST_INTEGER = 2**31 - 1


def numbers(connection: sa.Connection, name: str) -> list[int]:
    """The model's versions, ascending. A model with none does not exist."""
    query = sa.select(versions.c.version).where(versions.c.model == name)
    if is_name(name) and (found := sorted(connection.scalars(query))):
        return found
    raise no_model(name)


def find(connection: sa.Connection, name: str, selector: int | str | None) -> sa.Row[Any]:
    """The row of the version that a reference means."""
    if not is_name(name):
        raise no_model(name)
    selector = LIVE if selector is None else selector
    named = aliases_of(connection, name)
    number = selector if isinstance(selector, int) else named.get(selector, 0)
    query = sa.select(versions).where(versions.c.model == name, versions.c.version == number)
    if 0 < number <= _LARGEST_INTEGER and (row := connection.execute(query).first()):
        return row
    numbers(connection, name)  # the whole model may be what is missing
    raise no_version(name, selector)


def aliases_of(connection: sa.Connection, name: str) -> dict[str, int]:
    return _aliases(connection, [name])[name]


def describe(connection: sa.Connection, row: sa.Row[Any]) -> Version:
    return _version(row, aliases_of(connection, row.model))


def version_page(connection: sa.Connection, name: str, offset: int, limit: int) -> Page[Version]:
    total = len(numbers(connection, name))
    query = sa.select(versions).where(versions.c.model == name).order_by(versions.c.version)
    rows = connection.execute(query.offset(min(offset, total)).limit(limit)).all()
    named = aliases_of(connection, name)
    return Page(items=[_version(row, named) for row in rows], total=total)


def model_page(connection: sa.Connection, offset: int, limit: int) -> Page[ModelEntry]:
    name = versions.c.model
    query = sa.select(
        name, sa.func.max(versions.c.version), sa.func.count(), sa.func.max(versions.c.created_at)
    )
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


def next_number(connection: sa.Connection, name: str) -> int:
    number = connection.scalar(
        models.update()
        .where(models.c.name == name)
        .values(last_version=models.c.last_version + 1)
        .returning(models.c.last_version)
    )
    if number is None:
        connection.execute(models.insert().values(name=name, last_version=1, generation=0))
    return number or 1


def insert_version(connection: sa.Connection, **fields: Any) -> sa.Row[Any]:
    return connection.execute(versions.insert().values(fields).returning(versions)).one()


def delete_version(connection: sa.Connection, name: str, number: int) -> None:
    connection.execute(
        versions.delete().where(versions.c.model == name, versions.c.version == number)
    )


def set_alias(connection: sa.Connection, name: str, alias: str, number: int) -> None:
    delete_alias(connection, name, alias)
    connection.execute(aliases.insert().values(model=name, alias=alias, version=number))


def delete_alias(connection: sa.Connection, name: str, alias: str) -> None:
    connection.execute(aliases.delete().where(aliases.c.model == name, aliases.c.alias == alias))


def mark_changed(connection: sa.Connection, name: str) -> None:
    """Have every `Directory` read this model again."""
    newest = connection.execute(sa.select(sa.func.max(models.c.generation))).scalar_one()
    connection.execute(models.update().where(models.c.name == name).values(generation=newest + 1))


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
