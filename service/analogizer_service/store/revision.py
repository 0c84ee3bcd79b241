"""One revision of a dataset: segments in order, of which the last to name a slot has its row."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from analogizer.errors import InvalidTable
from analogizer.learner import Indices
from analogizer.limits import Limits
from analogizer.table import Table
from analogizer.table.appending import concatenate
from analogizer.table.relabelling import relabel
from analogizer.table.roles import id_text
from analogizer_service.store.blobs import Files
from analogizer_service.store.records import DatasetPin
from analogizer_service.store.segments import Segment

NO_SLOTS: Indices = np.empty(0, np.int64)


@dataclass
class Change:
    """What a segment holds."""

    rows: Table
    slots: Indices
    removed: Indices

    @classmethod
    def of(cls, table: Table) -> "Change":
        """A new dataset's first segment."""
        return cls(table, np.arange(table.n_rows), NO_SLOTS)

    def __len__(self) -> int:
        return len(self.slots) + len(self.removed)

    def after(self, earlier: "Change") -> "Change":
        """Both as one."""
        stays = np.flatnonzero(~np.isin(earlier.slots, np.concatenate([self.slots, self.removed])))
        rows, slots = _in_order(
            [earlier.rows.take(stays), self.rows], [earlier.slots[stays], self.slots]
        )
        return Change(rows, slots, np.union1d(earlier.removed, self.removed))


def _in_order(tables: list[Table], slots: list[Indices]) -> tuple[Table, Indices]:
    table, joined = concatenate(tables), np.concatenate(slots)
    if (np.diff(joined) > 0).all():
        return table, joined
    order = np.argsort(joined, kind="stable")
    return table.take(order), joined[order]


class Revision:
    def __init__(self, files: Files, keys: Sequence[str]) -> None:
        self.segments = [Segment(files.path(key)) for key in keys]

    @cached_property
    def blank(self) -> Table:
        """The columns, with no rows."""
        return self.segments[0].table(NO_SLOTS)

    @cached_property
    def _removed(self) -> Indices:
        return np.unique(np.concatenate([segment.removed for segment in self.segments]))

    def slots_at(self, positions: Indices) -> Indices:
        """The slots of the rows that are now at these positions."""
        rows_before = self._removed - np.arange(len(self._removed))
        return positions + rows_before.searchsorted(positions, "right")

    def slots_of_ids(self, ids: Sequence[Any]) -> Indices:
        """-1 for an id that no row has."""
        found: dict[str, int] = {}
        for segment in self.segments:
            found |= segment.slots_of_ids(ids)
        slots = np.array([found.get(id_text(value), -1) for value in ids], np.int64)
        return np.where(np.isin(slots, self._removed), -1, slots)

    def rows(self, slots: Indices) -> Table:
        """The rows in these slots, in slot order."""
        tables, taken = [], []
        for segment in reversed(self.segments):
            if len(segment.slots) and len(slots):
                rows = np.minimum(segment.slots.searchsorted(slots), len(segment.slots) - 1)
                if (here := segment.slots[rows] == slots).any():
                    tables.append(segment.table(rows[here]))
                    taken.append(slots[here])
                    slots = slots[~here]
        return _in_order(tables[::-1], taken[::-1])[0] if tables else self.blank

    def whole(self) -> Table:
        tables, taken, overridden = [], [], self._removed
        for segment in reversed(self.segments):
            stays = np.flatnonzero(~np.isin(segment.slots, overridden))
            table = segment.table()
            if len(self.segments) == 1 and len(stays) == table.n_rows:
                return table
            tables.append(table if len(stays) == table.n_rows else table.take(stays))
            taken.append(segment.slots[stays])
            overridden = np.concatenate([overridden, segment.slots])
        return _in_order(tables[::-1], taken[::-1])[0]

    def adding(self, rows: Table, n_slots: int) -> Change:
        """A row takes the slot that its id has, or else the next after the `n_slots` so far."""
        slots = self.slots_of_ids(rows.ids) if rows.ids else np.full(rows.n_rows, -1)
        is_new = slots < 0
        slots[is_new] = n_slots + np.arange(is_new.sum())
        order = np.argsort(slots)
        return Change(rows if is_new.all() else rows.take(order), slots[order], NO_SLOTS)

    def absorb(self, change: Change, most_rows: int) -> tuple[Change, int]:
        """Fold the last segments into `change` while they are about its size.

        So a row is rewritten a logarithmic number of times, and there are as few segments.
        Returns the result, and how many segments stay before it.
        """
        for position in reversed(range(len(self.segments))):
            last = self.segments[position]
            if len(last.slots) + len(last.removed) > min(2 * len(change), most_rows):
                return change, position + 1
            change = change.after(Change(last.table(), last.slots, last.removed))
        return change, 0


def load_table(files: Files, pin: DatasetPin, label: str | None, limits: Limits) -> Table:
    table = Revision(files, pin["keys"]).whole()
    if table.n_rows == 0:
        raise InvalidTable("The dataset has no rows left. Append some.", ["dataset"])
    return table if label is None else relabel(table, label, limits)
