"""This process's copy of which file each reference means, so that predictions make no query.

A writer rings a bell that the machine's processes share, before it acknowledges. They look at the
bell on every lookup. Other machines poll, and keep what they last saw through an outage.
"""

import threading
from contextlib import suppress
from typing import NamedTuple

import sqlalchemy as sa

from analogizer_service.store.background import OUTAGES
from analogizer_service.store.bell import Bell
from analogizer_service.store.database import Database
from analogizer_service.store.refs import LIVE, no_model, no_version, parse_ref
from analogizer_service.store.schema import aliases, models, versions


class Target(NamedTuple):
    name: str
    version: int
    key: str


class Directory:
    def __init__(self, database: Database, bell: Bell) -> None:
        self._database, self._bell = database, bell
        self._heard: bytes | None = None
        self._generation = 0
        self._lock = threading.Lock()
        # name -> "" (a bare name), "@3" or "@alias" -> target
        self._targets: dict[str, dict[str, Target]] = {}

    def resolve(self, ref: str) -> Target:
        self._answer_bell()
        name, at, selector = ref.partition("@")
        try:
            return self._targets[name][at + selector]
        except KeyError:
            return self._resolve_afresh(ref)

    def versions(self, name: str) -> list[int]:
        self._answer_bell()
        return sorted({target.version for target in self._targets.get(name, {}).values()})

    def stored_keys(self) -> set[str]:
        with self._lock:
            return {target.key for model in self._targets.values() for target in model.values()}

    def refresh(self) -> int:
        """Catch up with the catalogue, and return its generation."""
        changed = models.c.generation > self._generation
        with self._database.read() as connection:
            generations = connection.execute(
                sa.select(models.c.name, models.c.generation).where(changed)
            ).all()
            if not generations:
                return self._generation
            fresh = _read_targets(connection, changed)
        newest = max(generation for _, generation in generations)
        with self._lock:
            # Another thread may have applied a later snapshot meanwhile.
            if newest > self._generation:
                for name, _ in generations:
                    self._targets[name] = fresh.get(name, {})
                self._generation = newest
        return newest

    def _answer_bell(self) -> None:
        if (ringing := self._bell.read()) != self._heard:
            with suppress(*OUTAGES):
                self.refresh()
            self._heard = ringing

    def _resolve_afresh(self, ref: str) -> Target:
        """Another machine may have made it a moment ago, so ask before saying no."""
        name, selector = parse_ref(ref)
        selector = LIVE if selector is None else selector
        if f"@{selector}" not in self._targets.get(name, {}):
            self.refresh()
        targets = self._targets.get(name, {})
        if f"@{selector}" in targets:
            return targets[f"@{selector}"]
        raise no_version(name, selector) if targets else no_model(name)


def _read_targets(
    connection: sa.Connection, changed: sa.ColumnElement[bool]
) -> dict[str, dict[str, Target]]:
    names = sa.select(models.c.name).where(changed)
    targets: dict[str, dict[str, Target]] = {}
    stored = sa.select(versions.c.model, versions.c.version, versions.c.key)
    for name, version, key in connection.execute(stored.where(versions.c.model.in_(names))):
        targets.setdefault(name, {})[f"@{version}"] = Target(name, version, key)
    for name, alias, version in connection.execute(
        sa.select(aliases).where(aliases.c.model.in_(names))
    ):
        targets[name][f"@{alias}"] = targets[name][f"@{version}"]
        if alias == LIVE:
            targets[name][""] = targets[name][f"@{version}"]
    return targets
