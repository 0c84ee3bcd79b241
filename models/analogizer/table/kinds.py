"""The one place where a column's kind is decided, for every format."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from analogizer.errors import AmbiguousTable
from analogizer.learner import Floats
from analogizer.limits import Limits
from analogizer.table.categories import read_categories
from analogizer.table.cells import Source
from analogizer.table.columns import Coded, Column
from analogizer.table.dates import looks_like_date, read_dates
from analogizer.table.lists import as_list, is_number_list, read_lists
from analogizer.table.numbers import (
    MISSING,
    ZERO_PADDED,
    Reading,
    mixes_currencies,
    parse_number,
    read_numbers,
)

Wish = Literal["ignore", "keep", "categorical", "numeric"]
Note = Literal["id", "text", "date", "empty", "nested", "codes", "strays", "currencies"]

MOST_CATEGORIES = 1_000
_SAMPLE = 200
_ID_WORDS = re.compile(
    r"(?:^|[\W_])(?:id|uuid|guid)$|^id[\W_]|^(?:|#|no\.?|nr\.?|idx|index|key|level_0|unnamed: \d+"
    r"|__index_level_\d+__|(?:row|record|serial)[\W_]?(?:id|no\.?|num|number|names?)?"
    r"|(?:user|customer|client|patient|passenger|order|item|product|sample|employee)id)$",
    re.IGNORECASE,
)
_WITH_UNIT = re.compile(r"\s*-?[0-9][0-9.,]* ?((?![eE][0-9])[^\W\d][\w/]{0,7}|°[CF]?)\s*")
_CAMEL_ID = re.compile(r"[a-z0-9](?:Id|ID)$")
_DATE_WORDS = re.compile(r"(?<![A-Za-z])(?i:date|datetime|timestamp)(?![a-z])|[a-z]Date(?![a-z])")
# A spreadsheet's serial number, 20240131, and seconds and milliseconds since 1970
_DATE_RANGES = ((20_000, 60_000), (19_000_101, 20_991_231), (6e8, 4e9), (6e11, 4e12))


@dataclass(slots=True)
class Decision:
    """`note` is what the user should be told about the column."""

    column: Column
    values: Floats | Coded
    note: Note | None = None


def names_an_id(header: str) -> bool:
    return bool(_ID_WORDS.search(header.strip()) or _CAMEL_ID.search(header))


def names_a_date(header: str) -> bool:
    return bool(_DATE_WORDS.search(header))


def decide(source: Source, wish: Wish | None, id_header: bool, limits: Limits) -> Decision:
    column = Column(source.name, "number", missing_marks=source.cells.options.missing)
    if wish == "ignore":
        return _left_out(source, column, None)
    if wish == "categorical":
        return _category(source, column)
    filled = [
        level
        for level in source.levels[:_SAMPLE]
        if not (isinstance(level, str) and level.strip() in MISSING)
    ]
    first = as_list(filled[0] if filled else None)
    if is_number_list(first) and len(first) and _is_surely_a_list(filled[0]):
        column.holds, column.width = "list", len(first)
        return Decision(column, read_lists(source, column.width, limits))
    if filled and all(isinstance(level, list | dict | np.ndarray) for level in filled):
        return _left_out(source, column, "nested")
    if wish != "numeric" and sum(map(looks_like_date, filled)) > len(filled) / 2:
        if wish != "keep":
            return _left_out(source, column, "date")
        column.kind = "date"
        days, column.dates = read_dates(source, column)
        return Decision(column, days)
    column.unit = _shared_unit(filled)
    if wish == "numeric" or column.unit or _may_be_numbers(source):
        reading = read_numbers(source, column)
        if decision := _number(source, column, reading, wish, id_header):
            return decision
    return _text(source, column, wish, id_header)


def _is_surely_a_list(cell: object) -> bool:
    """Text such as "[0, 5]" may name an interval, so it takes longer lists to be sure."""
    return not isinstance(cell, str) or len(as_list(cell)) > 2


def _shared_unit(levels: list[object]) -> str | None:
    """The unit of cells such as "39.1 mm", if they all have it and vary as measurements do."""
    if len(levels) < 10 or not isinstance(levels[0], str) or not _WITH_UNIT.fullmatch(levels[0]):
        return None
    matches = (isinstance(level, str) and _WITH_UNIT.fullmatch(level) for level in levels)
    units = {match[1] if match else None for match in matches}
    return units.pop() if len(units) == 1 else None


def _may_be_numbers(source: Source) -> bool:
    """Spares a long column of plain text the trial of every cell."""
    if len(source.levels) <= _SAMPLE:
        return True
    return any(
        not isinstance(level, str) or any(parse_number(level.strip(), mark) for mark in ".,")
        for level in source.levels[:: len(source.levels) // _SAMPLE]
    )


def _number(
    source: Source, column: Column, reading: Reading, wish: Wish | None, id_header: bool
) -> Decision | None:
    column.decimal = reading.decimal
    note: Note | None = "currencies" if mixes_currencies(source.levels) else None
    if wish == "numeric":
        column.text_is_missing = True
        return Decision(column, reading.checked(source), "strays" if reading.strays else note)
    numbers = reading.values[~np.isnan(reading.values)]
    n_filled = source.coded.counts()[~np.isnan(reading.values)].sum()
    whole = bool((numbers == np.rint(numbers)).all())
    if wish != "keep" and id_header and whole and len(numbers) > max(1, n_filled / 2):
        return _left_out(source, column, "id")
    if reading.strays:
        _refuse_stray_text(source, reading, whole)
        return None
    if n_filled == 0 and wish != "keep":
        return _left_out(source, column, "empty")
    if wish != "keep" and names_a_date(source.name) and _could_be_dates(numbers):
        return _left_out(source, column, "date")
    if whole and any(type(v) is str and re.match(ZERO_PADDED, v.strip()) for v in source.levels):
        decision = _text(source, column, wish, id_header)
        decision.note = decision.note or "codes"
        return decision
    return Decision(column, reading.checked(source), note)


def _could_be_dates(numbers: Floats) -> bool:
    return any(((low <= numbers) & (numbers <= high)).all() for low, high in _DATE_RANGES)


def _refuse_stray_text(source: Source, reading: Reading, whole: bool) -> None:
    """Raise if the column is numbers with a little text, rather than text with some numbers."""
    counts, is_number = source.coded.counts(), ~np.isnan(reading.values)
    n_numbers, n_texts = counts[is_number].sum(), counts[reading.strays].sum()
    distinct_numbers, distinct_texts = is_number.sum(), len(reading.strays)
    is_a_scale = whole and distinct_numbers <= 10 and n_texts >= 3  # such as 1, 2, 3, "4+"
    few_words = distinct_texts <= 3 and distinct_numbers > distinct_texts and not is_a_scale
    mostly_numbers = n_texts <= n_numbers / 9 or (not whole and n_texts < n_numbers)
    wrong_type = source.cells.typed and any(type(v) in (int, float) for v in source.levels)
    if (n_numbers >= 3 and (few_words or mostly_numbers)) or (wrong_type and not is_a_scale):
        raise source.fault(
            reading.strays[0],
            f"is not a number, unlike {n_numbers:,} other cells of the column. Correct it, or use "
            f"numeric={source.name} to read such cells as missing, categorical={source.name} to "
            f"read the column as categories, or ignore={source.name} to leave it out.",
            AmbiguousTable,
        )


def _text(source: Source, column: Column, wish: Wish | None, id_header: bool) -> Decision:
    column.decimal = column.unit = None
    decision = _category(source, column)
    if wish != "keep" and isinstance(decision.values, Coded):
        decision.note = _why_not_a_category(decision.values, id_header)
        column.kind = "ignored" if decision.note else "category"
    return decision


def _why_not_a_category(coded: Coded, id_header: bool) -> Note | None:
    n_filled, n_distinct = len(coded.codes) - coded.n_missing(), len(coded.levels)
    sample = coded.levels[:_SAMPLE]
    seldom_repeats = n_distinct > n_filled / 2
    if seldom_repeats and n_filled > 2 and sum(t.count(" ") for t in sample) >= 4 * len(sample):
        return "text"
    if n_distinct == n_filled and n_filled >= (2 if id_header else 10):
        return "id"
    if n_distinct > MOST_CATEGORIES or (seldom_repeats and n_distinct >= 20):
        return "text"
    return None


def _category(source: Source, column: Column) -> Decision:
    column.kind = "category"
    column.holds = _holds(source)
    return Decision(column, read_categories(source, column))


def _left_out(source: Source, column: Column, note: Note | None) -> Decision:
    column.kind, column.decimal = "ignored", None
    column.holds = _holds(source)
    return Decision(column, read_categories(source, column), note)


def _holds(source: Source) -> Literal["text", "number", "boolean"]:
    levels = source.levels[:MOST_CATEGORIES]
    if not {str, int, float, bool}.issuperset(map(type, levels)):
        return "text"
    texts = [str(level).strip() for level in levels]
    texts = [text for text in texts if text not in MISSING]
    if texts and all(text.lower() in ("true", "false") for text in texts):
        return "boolean"
    numbers = {parse_number(text, ".") for text in texts}
    # Text that spells one number in two ways, as 1.1 and 1.10 do, names two categories.
    if None in numbers or len(numbers) < len(set(texts)):
        return "text"
    return "text" if source.cells.typed and str in map(type, source.levels) else "number"
