"""Numbers as people write them: 1234.5, 1,234.50, 1.234,5, $12, 15% or (3)."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

from analogizer.errors import AmbiguousTable
from analogizer.learner import Floats
from analogizer.table.cells import Source
from analogizer.table.columns import Column, Mark

MISSING = frozenset(
    ("", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "null", "NULL", "\\N")
)
# Among numbers these can only mean that there is none. Among text they may be categories.
MISSING_NUMBER = MISSING | {"None", "none", "na", "NAN", "Null", "n.a.", "-", "--", "–", "—", "."}
MISSING_NUMBER |= {"#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"}
NUMBER_TYPES = frozenset((int, float))
NUMBER_OR_NULL = NUMBER_TYPES | {type(None)}
EXACT_INTEGERS = 2**53
# An integer with a leading zero, such as a postcode, is a code and not a quantity.
ZERO_PADDED = r"^0[0-9]+$"
TWO_READINGS = (
    "could have a decimal mark or a thousands separator. "
    "Say which mark is the decimal one with decimal=. or decimal=,"
)

_PLAIN = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,4})?")
_INFINITE = re.compile(r"[+-]?inf(?:inity)?", re.IGNORECASE)
_SIGNS = "$€£¥₹"
_CURRENCY = re.compile(rf"^([+-]?)[{_SIGNS}]\s*|(?<=[0-9])\s*[{_SIGNS}]$")
_TO_ASCII = str.maketrans("−－＋．，％０１２３４５６７８９", "--+.,%0123456789")
_GROUPED = {
    mark: re.compile(
        rf"[+-]?[1-9][0-9]{{0,2}}([{other}'’ \u00a0\u202f])(?:[0-9]{{2,3}}\1)*[0-9]{{3}}"
        rf"(?:[{mark}][0-9]*)?"
    )
    for mark, other in (".,", ",.")
}


def missing_marks(given: list[str] | None, usual: frozenset[str]) -> frozenset[str]:
    return usual if given is None else frozenset(("", *given))


def marked_numbers(marks: list[str] | None) -> list[float]:
    """The numbers, such as -999, among the texts that mean missing."""
    return [n for mark in marks or () if (n := parse_number(mark, ".")) is not None]


def without_marked(numbers: Floats, marks: list[str] | None) -> Floats:
    marked = marked_numbers(marks)
    return np.where(np.isin(numbers, marked), np.nan, numbers) if marked else numbers


def parse_number(text: str, mark: str) -> float | None:
    """The number that stripped `text` spells with this decimal mark, if it spells one."""
    if text[:1].isalpha():
        return math.inf if _INFINITE.fullmatch(text) else None
    if (number := _parse_digits(text, mark)) is not None or len(text) > 40:
        return number
    if _INFINITE.fullmatch(text):
        return math.inf
    bare = text.translate(_TO_ASCII)
    if bare.startswith("(") and bare.endswith(")"):
        bare = "-" + bare[1:-1]
    number = _parse_digits(_CURRENCY.sub(r"\1", bare).removesuffix("%").strip(), mark)
    if number is None or not bare.endswith("%"):
        return number
    return float(Decimal(repr(number)).scaleb(-2))


def mixes_currencies(levels: list[Any]) -> bool:
    text = "".join([level for level in levels if type(level) is str])
    return sum(sign in text for sign in _SIGNS) > 1


def _parse_digits(text: str, mark: str) -> float | None:
    if grouped := _GROUPED[mark].fullmatch(text):
        text = text.replace(grouped[1], "")
    if mark == ",":
        if "." in text:
            return None
        text = text.replace(",", ".")
    return float(text) if _PLAIN.fullmatch(text) else None


@dataclass(slots=True)
class Reading:
    """A column's levels as numbers. `strays` are those that are not; they read as NaN."""

    values: Floats
    strays: list[int]
    decimal: Mark | None = None
    ambiguous: int | None = None

    def checked(self, source: Source) -> Floats:
        """Each row's number."""
        if self.ambiguous is not None:
            raise source.fault(self.ambiguous, TWO_READINGS, AmbiguousTable)
        if (infinite := np.flatnonzero(np.isinf(self.values))).size:
            raise source.fault(
                infinite[0],
                "is not a finite number. Correct it, or make it null or empty if it is missing.",
            )
        return source.coded.spread(self.values, np.nan)


def read_numbers(source: Source, column: Column) -> Reading:
    """Read with the decimal mark that fits the column best; the file's own breaks a tie."""
    cells = source.cells
    marks = missing_marks(column.missing_marks, MISSING_NUMBER)
    levels = source.levels
    if unit := column.unit:
        levels = [v.rstrip().removesuffix(unit) if isinstance(v, str) else v for v in levels]
    if given := cells.options.decimal:
        return _read_with(levels, given, marks)
    point = _read_with(levels, ".", marks)
    known = cells.decimal or column.decimal
    has_comma = any(type(level) is str and "," in level for level in levels)
    if not has_comma and (known != "," or cells.typed):
        point.decimal = None
        return point
    comma = _read_with(levels, ",", marks)
    if len(point.strays) != len(comma.strays):
        return min(point, comma, key=lambda reading: len(reading.strays))
    if known is not None:
        return comma if known == "," else point
    differing = np.flatnonzero(np.nan_to_num(point.values) != np.nan_to_num(comma.values))
    point.ambiguous = int(differing[0]) if differing.size else None
    return point


def _read_with(levels: list[Any], mark: Mark, marks: frozenset[str]) -> Reading:
    values = [_read_level(level, mark, marks) for level in levels]
    strays = [level for level, value in enumerate(values) if value is None]
    return Reading(np.array(values, dtype=np.float64), strays, mark)


def _read_level(level: Any, mark: Mark, marks: frozenset[str]) -> float | None:
    if isinstance(level, str):
        text = level.strip()
        return math.nan if text in marks else parse_number(text, mark)
    if type(level) not in NUMBER_TYPES:
        return None
    # A NaN that is spelled out in JSON is refused, like infinity: a missing value is null.
    return float(level) if abs(level) <= 1.7976931348623157e308 else math.inf
