"""Dates, which a model sees as days since 1970-01-01 UTC."""

import math
import re
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
from dateutil import parser  # type: ignore[import-untyped]

from analogizer.errors import AmbiguousTable
from analogizer.learner import Floats
from analogizer.table.cells import Source
from analogizer.table.columns import Column, Order
from analogizer.table.numbers import MISSING_NUMBER, missing_marks

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_TIME = r"(?:(?:T|,? )\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)? ?(?:Z|UTC|GMT|[+-][\d:]{2,5})?)?"
_DATE = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?(?:"
    r"(?P<iso>\d{4}(?P<a>[-/.])\d\d?(?P=a)\d\d?|(?:19|20)\d\d-(?:0[1-9]|1[0-2]))"
    r"|(?P<first>\d\d?)(?P<b>[-/.])(?P<second>\d\d?)(?P=b)(?:\d{4}|(?<!\.\d\.)\d\d)"
    rf"|{_DAY}[ -]{_MONTH},?[ -](?:\d{{4}}|\d\d)|{_MONTH} (?:{_DAY},? )?\d{{4}}){_TIME}",
    re.IGNORECASE | re.ASCII,
)


def looks_like_date(level: Any) -> bool:
    return isinstance(level, str) and _DATE.fullmatch(level.strip()) is not None


def read_dates(source: Source, column: Column) -> tuple[Floats, Order | None]:
    """Each row's days, and whether the day or the month came first, if that arose."""
    marks = missing_marks(column.missing_marks, MISSING_NUMBER)
    matches = {}
    for level, given in enumerate(source.levels):
        if isinstance(given, str) and given.strip() in marks:
            continue
        if not isinstance(given, str) or not (match := _DATE.fullmatch(given.strip())):
            raise source.fault(level, "is not a date. Write it like 2024-03-31.")
        matches[level] = match
    order = source.cells.options.dates or column.dates or _order(source, matches)
    days = np.full(len(source.levels), np.nan)
    for level, match in matches.items():
        try:
            days[level] = _days(match, order)
        except (ValueError, OverflowError):
            how = f" when read as dates={order}" if match["first"] else ""
            raise source.fault(level, f"is not a date{how}. Write it like 2024-03-31.") from None
    return source.coded.spread(days, np.nan), order


def _order(source: Source, matches: dict[int, re.Match[str]]) -> Order | None:
    pairs = {
        level: (int(match["first"]), int(match["second"]))
        for level, match in matches.items()
        if match["first"]
    }
    for first, second in pairs.values():
        if max(first, second) > 12:
            return "dmy" if first > 12 else "mdy"
    for level, (first, second) in pairs.items():
        if first != second:
            raise source.fault(
                level,
                "could have the day or the month first. Say which with dates=dmy or dates=mdy.",
                AmbiguousTable,
            )
    return None


def _days(match: re.Match[str], order: Order | None) -> float:
    try:
        moment = datetime.fromisoformat(match[0])
    except ValueError:
        day_first = order == "dmy" and match["first"] is not None
        moment = parser.parse(match[0].upper(), default=datetime(1970, 1, 1), dayfirst=day_first)
    # dateutil swaps the day and the month when only that makes a date.
    if match["first"] and moment.month != int(match["second" if order == "dmy" else "first"]):
        raise ValueError(match[0])
    moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    return (moment - _EPOCH) / timedelta(days=1)


def date_text(days: float) -> str | None:
    if math.isnan(days):
        return None
    milliseconds = round(min(max(days, -719_162), 2_932_896.99999) * 86_400_000)
    moment = _EPOCH + timedelta(milliseconds=milliseconds)
    return moment.replace(tzinfo=None).isoformat().removesuffix("T00:00:00")
