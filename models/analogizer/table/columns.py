"""A column's description, and values held as codes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from typing_extensions import TypedDict

Kind = Literal["number", "category", "date", "ignored"]
Mark = Literal[".", ","]
Order = Literal["dmy", "mdy"]
Label = bool | int | float | str
Positions = NDArray[np.integer[Any]] | Sequence[int]


class ColumnSummary(TypedDict):
    """`missing` counts empty cells. `width` is the length of a list cell, otherwise 1."""

    name: str
    kind: Kind
    missing: int
    width: int


@dataclass(slots=True)
class Column:
    """What a column holds, and what it takes to read a later file the same way."""

    name: str
    kind: Kind
    missing: int = 0
    width: int = 1
    holds: Literal["text", "number", "boolean", "list"] | None = None
    decimal: Mark | None = None
    unit: str | None = None
    dates: Order | None = None
    missing_marks: list[str] | None = None
    text_is_missing: bool = False

    @property
    def is_numeric(self) -> bool:
        """Whether its values are in a table's `numbers`."""
        return self.kind in ("number", "date")

    def summary(self) -> ColumnSummary:
        return {"name": self.name, "kind": self.kind, "missing": self.missing, "width": self.width}


@dataclass(slots=True)
class Coded:
    """Row i holds `levels[codes[i]]`, or nothing where the code is -1."""

    codes: NDArray[np.int32]
    levels: list[Any]

    @classmethod
    def of(cls, values: Sequence[Any]) -> "Coded":
        """Code any values, in order of appearance. None is missing, and True is not 1."""
        types = set(map(type, values))
        keys = values
        if bool in types and not types.isdisjoint((int, float)):
            keys = [(value,) if type(value) is bool else value for value in values]
        try:
            distinct = dict.fromkeys(keys)
        except TypeError:  # Lists and objects have no hash: each is a level of its own.
            present = np.array([value is not None for value in values])
            codes = np.where(present, present.cumsum() - 1, -1).astype(np.int32)
            return cls(codes, [value for value in values if value is not None])
        distinct.pop(None, None)
        code_of = dict(zip([None, *distinct], range(-1, len(distinct)), strict=True))
        codes = np.fromiter(map(code_of.__getitem__, keys), np.int32, len(keys))
        if keys is values:
            return cls(codes, list(distinct))
        return cls(codes, [key[0] if type(key) is tuple else key for key in distinct])

    @classmethod
    def of_numbers(cls, numbers: NDArray[np.float64], write: Callable[[float], Any]) -> "Coded":
        """Code numbers in ascending order, each as `write` gives it. NaN is missing."""
        numbers = np.ascontiguousarray(numbers)
        distinct = np.unique(numbers)
        distinct = distinct[~np.isnan(distinct)]
        # Classes are mostly numbered from 0 or 1, and then need no search.
        first = 0 if 0 in distinct else 1
        is_run = np.array_equal(distinct, np.arange(len(distinct)) + first)
        places = numbers - first if is_run else distinct.searchsorted(numbers)
        codes = np.where(np.isnan(numbers), -1, places).astype(np.int32)
        return cls(codes, list(map(write, distinct.tolist())))

    def renamed(self, levels: Sequence[Any]) -> "Coded":
        """Give each level a new value. Equal ones merge, and None is missing."""
        merged = Coded.of(levels)
        if len(merged.levels) == len(levels):
            return Coded(self.codes, merged.levels)
        return Coded(self.spread(merged.codes, -1), merged.levels)

    def sorted(self) -> "Coded":
        order = sorted(range(len(self.levels)), key=self.levels.__getitem__)
        ranks = np.argsort(order).astype(np.int32)
        return Coded(self.spread(ranks, -1), [self.levels[level] for level in order])

    def spread(self, per_level: NDArray[Any], missing: Any) -> NDArray[Any]:
        """Each row's entry of `per_level`."""
        blank = np.full((1, *per_level.shape[1:]), missing, per_level.dtype)
        return np.concatenate([per_level, blank])[self.codes]

    def take(self, positions: Positions) -> "Coded":
        return Coded(self.codes[positions], self.levels)

    def values(self) -> list[Any]:
        levels = self.levels
        return [levels[code] if code >= 0 else None for code in self.codes.tolist()]

    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:]

    def n_missing(self) -> int:
        return int(np.count_nonzero(self.codes < 0))

    def first_row(self, level: int) -> int:
        return int(np.argmax(self.codes == level))


def label_text(value: Any) -> str:
    """A label as it is written in a CSV file or as the key of a JSON object."""
    if isinstance(value, bool):
        return "true" if value else "false"
    return str(value)


def shown(value: Any) -> str:
    """A user's value for a message: short, and quoted if it is text."""
    if isinstance(value, list | tuple | np.ndarray):
        return "a list"
    if isinstance(value, dict):
        return "an object"
    if isinstance(value, int) and abs(value) >= 10**30:
        return "an integer of over 30 digits"
    text = "null" if value is None else label_text(value)
    text = text if len(text) <= 60 else text[:57] + "..."
    return repr(text) if isinstance(value, str) else text


def listed(values: Iterable[Any], most: int = 20) -> str:
    rest = iter(values)
    text = ", ".join(map(shown, islice(rest, most)))
    more = sum(1 for _ in rest)
    return f"{text} and {more:,} more" if more else text
