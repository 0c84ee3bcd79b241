"""Finding columns by name: an exact match wins, then one that differs in case or spaces."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property

from analogizer.errors import AmbiguousTable, InvalidInput
from analogizer.table.columns import listed, shown


def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


class NameFinder:
    def __init__(self, names: Sequence[str], reserved: Collection[str] = ()) -> None:
        """Names in `reserved` belong to other columns, so they are never a loose match."""
        self._names = names
        self._reserved = reserved
        self._exact = dict(zip(names, range(len(names)), strict=True))

    @cached_property
    def _loose(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position, name in enumerate(self._names):
            if name not in self._reserved:
                positions[folded(name)].append(position)
        return positions

    def find(self, name: str) -> int | None:
        if name in self._exact:
            return self._exact[name]
        positions = self._loose.get(folded(name), [])
        if len(positions) > 1:
            raise AmbiguousTable(
                f"The columns {listed(self._names[at] for at in positions)} could each be "
                f"{shown(name)}. Spell the one that you mean exactly so.",
                ["columns", name],
            )
        return positions[0] if positions else None

    def require(self, name: str, option: str) -> int:
        if (position := self.find(name)) is None:
            raise InvalidInput(
                f"{option}={shown(name)} names no column. The columns are {listed(self._names)}.",
                [option],
            )
        return position
