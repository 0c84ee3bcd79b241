"""A new table from cells: which column is the label, and what kind each of the others is."""

from collections import defaultdict
from typing import Any, get_args

import numpy as np

from analogizer.errors import AnalogizerError, InvalidInput, InvalidTable
from analogizer.learner import Floats
from analogizer.limits import DEFAULT_LIMITS, Limits
from analogizer.table.cells import Cells, gather_numbers
from analogizer.table.columns import Coded, Column, listed, shown
from analogizer.table.json_table import json_cells
from analogizer.table.kinds import Decision, Note, Wish, decide, names_a_date, names_an_id
from analogizer.table.names import NameFinder, folded
from analogizer.table.numbers import without_marked
from analogizer.table.options import Options
from analogizer.table.roles import check_classes, read_ids, read_labels, read_weights
from analogizer.table.spellings import number_spellings, spelling
from analogizer.table.table import Table

LABEL_NAMES = ("label", "class", "target")
TAKEN_AS_LABEL = "was taken as the label"
_ROLES = {"label": "labels", "id": "ids", "weight": "weights"}

_NOTES: dict[Note, str] = {
    "id": "Left out as row ids: {names}. Use id={first} to get them back with each answer, "
    "or keep={first} to make one a feature.",
    "text": "Left out as free text, with too many different values to be categories: {names}. "
    "Use keep={first} to make one a category.",
    "date": "Left out as dates, which later rows would fall beyond: {names}. "
    "Use keep={first} to make one a number.",
    "empty": "Left out as empty: {names}. Use keep={first} if later rows will have numbers there.",
    "nested": "Left out as objects or lists that are not of numbers: {names}. "
    "Give each of their fields a column of its own to use them.",
    "codes": "Read as categories because of their leading zeros: {names}. "
    "Use numeric={first} if they are quantities.",
    "strays": "Text was read as missing in: {names}.",
    "currencies": "Amounts with different currency signs were read as if they had one: {names}. "
    "Convert them, or use ignore={first} to leave one out.",
}


def from_json(
    payload: Any, options: Options | None = None, limits: Limits = DEFAULT_LIMITS
) -> Table:
    """A JSON table: {"rows": ..., "labels": ...}, {"rows": ..., "label": ...} or bare rows."""
    return infer(json_cells(payload, options, limits), limits)


def infer(cells: Cells, limits: Limits = DEFAULT_LIMITS) -> Table:
    """Decide every column's kind. The cells are used up."""
    finder = NameFinder(cells.names)
    layout = cells.names[: _width_in_use(cells)]
    table = Table([], np.empty((0, 0)), {}, warnings=list(cells.warnings), layout=layout)
    table.sparse = cells.sparse
    wishes = _wishes(cells.options, finder)
    taken = _read_roles(table, cells, finder, wishes, limits)
    positions = [position for position in range(len(layout)) if position not in taken]
    if not positions:
        raise InvalidTable(
            "The table has no column besides its label, ids and weights. Add the features; if "
            "they are there, say what separates the cells with delimiter=.",
            ["columns"],
        )
    _read_columns(table, cells, positions, wishes, limits)
    for column, missing in zip(table.columns, table.missing_counts(), strict=True):
        column.missing = missing
    return table


def _width_in_use(cells: Cells) -> int:
    """A delimiter at the end of each line makes a last column that is unnamed and empty."""
    last = cells.width - 1
    if cells.typed or cells.header is not None or cells.unread[last] or last == 0:
        return cells.width
    is_empty = np.isnan(cells.numbers[:, last]).all() and not cells.written(last).levels
    return last if is_empty else cells.width


def _wishes(options: Options, finder: NameFinder) -> dict[int, Wish]:
    wishes: dict[int, Wish] = {}
    for wish in get_args(Wish):
        for name in getattr(options, wish):
            position = finder.require(name, wish)
            if wishes.get(position, wish) not in (wish, "keep"):
                raise InvalidInput(
                    f"{shown(name)} is in both {wishes[position]} and {wish}. Choose one.", [wish]
                )
            wishes[position] = wish
    return wishes


def _read_roles(
    table: Table, cells: Cells, finder: NameFinder, wishes: dict[int, Wish], limits: Limits
) -> set[int]:
    """Fill in the labels, ids and weights, and return the positions of their columns."""
    sources, taken = {}, dict[int, str]()
    for role, plural in _ROLES.items():
        name = getattr(cells.options, role)
        if plural in cells.beside:
            if name is not None and finder.find(name) is not None:
                raise InvalidInput(
                    f"The table has {plural} of its own, and {role} names a column. Use one.",
                    [role],
                )
            sources[role] = cells.source_beside(plural)
        elif name is not None:
            position = finder.require(name, role)
            if taken.setdefault(position, role) != role:
                raise InvalidInput(
                    f"{shown(name)} cannot be both the {taken[position]} and the {role}.", [role]
                )
            sources[role] = cells.source(position)
    if source := sources.get("id"):
        table.ids = read_ids(source, unique=True)
        table.id_column = cells.options.id if source.beside else source.name
    if source := sources.get("weight"):
        table.weights = read_weights(source)
        table.weight_column = cells.options.weight if source.beside else source.name
    if source := sources.get("label"):
        table.label = source.name
        if source.beside:
            table.label = _free_name(cells.options.label or "label", cells.names)
        table.labels = read_labels(source, cells.options.missing)
        check_classes(table.labels.levels, table.label, limits)
    elif (guess := _guess_label(table, cells, {*taken, *wishes}, limits)) is not None:
        taken[guess] = "label"
    return set(taken)


def _free_name(name: str, taken: list[str]) -> str:
    while name in taken:
        name += "_"
    return name


def _guess_label(table: Table, cells: Cells, spoken_for: set[int], limits: Limits) -> int | None:
    if cells.header is not None:
        names = list(map(folded, cells.names))
        guesses = [names.index(name) for name in LABEL_NAMES if name in names]
    else:
        last = len(table.layout or ()) - 1
        guesses = [] if cells.typed or last < 1 else [last]
    for position in guesses:
        if position in spoken_for:
            continue
        name = cells.names[position]
        labels = read_labels(cells.source(position), cells.options.missing)
        try:
            check_classes(labels.levels, name, limits)
        except AnalogizerError:
            table.warnings.append(f"{shown(name)} has too many different values to be the label.")
            continue
        table.label, table.labels = name, labels
        which = "The column" if cells.header else "The last column,"
        which += f" {shown(name)}" + ("" if cells.header else ",")
        table.warnings.append(f"{which} {TAKEN_AS_LABEL}. Use label= to choose another.")
        return position
    return None


def _read_columns(
    table: Table, cells: Cells, positions: list[int], wishes: dict[int, Wish], limits: Limits
) -> None:
    # fmax passes over NaN, so it is NaN only for a column with no number at all.
    empty = np.isnan(cells.numbers[0])
    empty[empty] = np.isnan(np.fmax.reduce(cells.numbers[:, empty], axis=0))
    needs_a_look = (cells.unread | empty).tolist()
    notes: dict[Note, list[str]] = defaultdict(list)
    plain: dict[int, str] = {}
    parts: list[int | Floats] = []
    for position in positions:
        name, wish = cells.names[position], wishes.get(position)
        id_header = cells.header is not None and names_an_id(cells.header[position])
        if not (needs_a_look[position] or id_header or wish or names_a_date(name)):
            table.columns.append(
                Column(name, "number", decimal=cells.decimal, missing_marks=cells.options.missing)
            )
            plain[position] = name
            parts.append(position)
            continue
        source = cells.source(position)
        decision = decide(source, wish, id_header, limits)
        if decision.note == "empty" and cells.header and not cells.header[position]:
            continue
        _add(table, decision, parts)
        table.spellings[name] = spelling(source, limits)
        if decision.note:
            notes[decision.note].append(name)
    table.spellings |= number_spellings(cells, plain, limits)
    table.warnings += [
        _NOTES[note].format(names=listed(names), first=names[0]) for note, names in notes.items()
    ]
    numbers = gather_numbers(cells, parts, limits, overwrite=True)
    table.numbers = without_marked(numbers, cells.options.missing)


def _add(table: Table, decision: Decision, parts: list[int | Floats]) -> None:
    table.columns.append(decision.column)
    if isinstance(decision.values, Coded):
        table.categories[decision.column.name] = decision.values
    else:
        parts.append(decision.values)
