"""Whether a row names the columns, gives their units, or is data."""

import re
from collections.abc import Sequence
from itertools import pairwise

from analogizer.table import Options
from analogizer.table.inference import LABEL_NAMES
from analogizer.table.matching import are_default_names
from analogizer.table.names import folded
from analogizer.table.numbers import MISSING_NUMBER
from analogizer_service.tables.samples import Row, ends, is_value, usual_width

_UNIT = re.compile(r"[(\[].{1,20}[)\]]|[^\s\d]\S{0,7}")
_RULE = re.compile(r"[-=+]+")
_BRACKETS = ("(", "[")
_FEWEST_ROWS = 10


def is_header(first: Row, body: list[Row], options: Options, names: Sequence[str]) -> bool:
    """`names` are the columns that are expected, if any."""
    if first.cells == list(names) or (len(names) > 1 and set(first.cells).issuperset(names)):
        return True
    asked = options.named_columns()
    given = set(map(folded, first.cells))
    if any(folded(name) in given for name in asked):
        return True
    if names and 2 * len(given.intersection(map(folded, names))) >= min(len(names), len(given)):
        return True
    if any(are_default_names([name]) for name in asked):
        return False
    had_no_header = bool(names) and are_default_names(names)
    if had_no_header and len(body) < 2:
        return False
    # Where nothing else tells, text that fits the expected columns is data.
    fits = had_no_header or len(first.cells) == len(names)
    return _looks_like_header(first, _columns_below(first, _without_copies(first, body)), fits)


def _without_copies(first: Row, body: list[Row]) -> list[Row]:
    """Joined files repeat their header now and then; frequent copies are a sign of data."""
    others = [row for row in body if row.cells != first.cells]
    return others if len(others) >= _FEWEST_ROWS * (len(body) - len(others)) else body


def _columns_below(first: Row, body: list[Row]) -> list[list[str]]:
    rows = (ends(row.cells) for row in body if len(row.cells) == len(first.cells))
    return [[c for c in each if c not in MISSING_NUMBER] for each in zip(*rows, strict=True)]


def is_name(cell: str) -> bool:
    return cell not in MISSING_NUMBER and not is_value(cell)


def _holds_values(column: list[str]) -> bool:
    return sum(map(is_value, column[:20])) > len(column[:20]) / 2


def _looks_like_header(first: Row, columns: list[list[str]], fits: bool) -> bool:
    cells = ends(first.cells)
    if not columns:
        return not fits and all(map(is_name, filter(None, cells)))
    over_values, over_text = [], []
    for cell, named, column in zip(cells, map(is_name, cells), columns, strict=True):
        if folded(cell) in LABEL_NAMES and cell not in column:
            return True
        if cell not in MISSING_NUMBER and column:
            if _holds_values(column):
                over_values.append(named)
            elif named:
                over_text.append((cell, column))
    if sum(over_values) > len(over_values) / 2:
        return True
    if any(cell in column for cell, column in over_text):
        return False
    if not over_values:
        return not fits
    if sum(over_values) >= 2:
        return True
    over_categories = any(len(set(column)) <= len(column) / 2 for _, column in over_text)
    return len(columns[0]) >= _FEWEST_ROWS and _numbers_are_names(first.cells, over_categories)


def _numbers_are_names(cells: list[str], over_categories: bool) -> bool:
    """0, 1, 2, ... are. So are years or wavelengths, beside a name that is not a category."""
    numbers = [int(cell) for cell in cells[:50] if cell.isdecimal() and len(cell) < 10]
    steps = {after - before for before, after in pairwise(numbers)}
    if len(numbers) < 3 or len(steps) > 1 or min(steps) < 1:
        return False
    return over_categories or numbers[:2] == [0, 1]


def is_units(row: Row, body: list[Row]) -> bool:
    """A row such as `mm, g` that has units over the numbers and nothing else, or a rule."""
    cells = ends(row.cells)
    if len(cells) > 1 and _RULE.fullmatch("".join(cells)):
        return True
    if any(map(is_value, cells)) or len(body) < 3:
        return False
    units = []
    for cell, column in zip(cells, _columns_below(row, body), strict=False):
        if cell not in MISSING_NUMBER:
            if not (_UNIT.fullmatch(cell) and (_holds_values(column) or cell[0] in _BRACKETS)):
                return False
            units.append(cell)
    return len(units) > 1 or any(unit[0] in _BRACKETS for unit in units)


def fitted_header(header: list[str], body: list[Row]) -> list[str]:
    """Allow for a delimiter at the end of every line but the header's, or the reverse."""
    header = [header[0].removeprefix("# "), *header[1:]]
    if not body:
        return header
    width = usual_width(body)[0]
    if not any(header[width:]) and not any(any(row.cells[len(header) :]) for row in body):
        return (header + [""] * width)[:width] if width > len(header) or not header[-1] else header
    # R leaves its row names out of the header.
    if width == len(header) + 1 and all(row.cells[0] == str(n) for n, row in enumerate(body, 1)):
        return ["", *header] if len(body) > 2 else header
    return header
