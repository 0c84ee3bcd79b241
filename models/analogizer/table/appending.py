"""More rows for a table: reading them the same way, and joining tables end to end."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from analogizer.errors import InvalidTable
from analogizer.limits import Limits
from analogizer.table.cells import Cells
from analogizer.table.columns import Coded, label_text, listed, shown
from analogizer.table.names import folded
from analogizer.table.recast import labels_of
from analogizer.table.roles import PLAIN_INTEGER, json_type, read_ids
from analogizer.table.schema import Schema
from analogizer.table.spellings import spelling
from analogizer.table.table import Table


def read_more(cells: Cells, like: Table, classes: Sequence[Any], limits: Limits) -> Table:
    """Rows with the columns of `like`, whose labels are matched to `classes` by their text."""
    schema = Schema.of(like)
    found = schema.match(cells, every_row=False)
    _refuse_new_columns(cells, found, like)
    rows = schema.read(cells, found, limits, labelled=like.labels is not None)
    ids = schema.role(cells, found, "id", like.id_column)
    if (ids is None) != (like.ids is None):
        raise InvalidTable(_NEEDS_IDS if ids is None else _HAS_NO_IDS, ["id"])
    return replace(
        like,
        numbers=rows.numbers,
        categories=rows.categories,
        labels=rows.labels and _as_classes(rows.labels, classes, cells),
        ids=None if ids is None else read_ids(ids, unique=True),
        weights=schema.weights(cells, found),
        warnings=rows.warnings,
        spellings=_spellings(cells, found, like, limits),
    )


_NEEDS_IDS = "The dataset's rows have ids, and these do not. Add its id column, 'ids' or id=."
_HAS_NO_IDS = "These rows have ids, and the dataset's do not. Upload the dataset again with id=."


def _refuse_new_columns(cells: Cells, found: dict[str, int], like: Table) -> None:
    """Passing over them would lose data without a word."""
    if like.labels is None and ("labels" in cells.beside or cells.options.label):
        raise InvalidTable(
            "The dataset has no label column. Upload it again with label=, or send these rows "
            "with its columns alone.",
            ["label"],
        )
    named = set(map(folded, cells.options.named_columns()))
    used = set(found.values())
    new = [
        name
        for at, name in enumerate(cells.names)
        if at not in used and folded(name) not in named and cells.header is not None
        if _has_values(cells, at)
    ]
    if new:
        wider = "features=" if cells.sparse else "these columns"
        raise InvalidTable(
            f"The dataset has no column {listed(new)}. Use ignore={new[0]} to pass over it, or "
            f"upload the whole table again with {wider}.",
            ["columns", new[0]],
        )


def _has_values(cells: Cells, position: int) -> bool:
    numbers = cells.numbers[:, position]
    return bool(cells.unread[position] or (numbers if cells.sparse else ~np.isnan(numbers)).any())


def _as_classes(labels: Coded, classes: Sequence[Any], cells: Cells) -> Coded:
    known = {label_text(value): value for value in classes}
    wanted = json_type(classes[0]) if classes else None
    levels = []
    for level, value in enumerate(labels.levels):
        text = label_text(value)
        if text in known:
            value = known[text]
        elif wanted and not cells.typed:
            value = _parsed_as(text, wanted)
        if wanted and json_type(value) != wanted:
            row = labels.first_row(level)
            raise InvalidTable(
                f"{cells.where(row)}: the label {shown(value)} is {json_type(value)}, but the "
                f"dataset's are {listed(classes, 5)}. Labels of mixed types are refused.",
                ["labels", row],
            )
        levels.append(value)
    return labels.renamed(levels).sorted()


def _parsed_as(text: str, wanted: str) -> Any:
    """A label from a text file in the dataset's type, if it would be written back the same."""
    if wanted == json_type(True):
        return {"true": True, "false": False}.get(text, text)
    if wanted == json_type(0) and PLAIN_INTEGER.fullmatch(text):
        return int(text)
    try:
        is_float = wanted == json_type(0) and str(float(text)) == text and json_type(float(text))
    except ValueError:
        return text
    return float(text) if is_float else text


def _spellings(
    cells: Cells, found: dict[str, int], like: Table, limits: Limits
) -> dict[str, Coded | None]:
    needs_none = (cells.integers & ~cells.unread).tolist()
    spellings: dict[str, Coded | None] = {}
    for column in like.columns:
        at = found.get(column.name)
        if like.spellings.get(column.name, True) is None:
            spellings[column.name] = None
        elif at is not None and not (needs_none[at] and column.kind == "number"):
            spellings[column.name] = spelling(cells.source(at), limits)
    return spellings


def concatenate(tables: Sequence[Table]) -> Table:
    """Tables of the same columns, end to end. Levels and classes that no row has are dropped."""
    first = tables[0]
    weights = [np.ones(each.n_rows) if each.weights is None else each.weights for each in tables]
    spelled = dict.fromkeys(chain.from_iterable(each.spellings for each in tables))
    return replace(
        first,
        numbers=np.concatenate([each.numbers for each in tables]),
        categories={
            name: _joined([each.categories[name] for each in tables]) for name in first.categories
        },
        labels=first.labels and _joined([each.labels for each in tables if each.labels]).sorted(),
        ids=None if first.ids is None else [value for each in tables for value in each.ids or ()],
        weights=np.concatenate(weights) if any(t.weights is not None for t in tables) else None,
        spellings={name: _joined_spelling(tables, name) for name in spelled},
    )


def _joined(parts: Sequence[Coded]) -> Coded:
    levels: list[Any] = []
    codes = []
    for part in parts:
        codes.append(np.where(part.codes < 0, -1, part.codes + len(levels)))
        in_use = part.counts().tolist()
        levels += [level if used else None for level, used in zip(part.levels, in_use, strict=True)]
    return Coded(np.concatenate(codes), levels).renamed(levels)


def _joined_spelling(tables: Sequence[Table], name: str) -> Coded | None:
    if any(each.spellings.get(name, True) is None for each in tables):
        return None
    joined = _joined([labels_of(each, name) for each in tables])
    if len(set(map(json_type, joined.levels))) > 1:
        joined = joined.renamed(list(map(label_text, joined.levels)))
    return joined.sorted()
