"""The columns that are not features: labels, ids and weights."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from analogizer.errors import InvalidTable, OverLimit
from analogizer.learner import Floats
from analogizer.limits import Limits
from analogizer.table.cells import Source
from analogizer.table.columns import Coded, Column, label_text, listed, shown
from analogizer.table.numbers import MISSING, missing_marks, parse_number, read_numbers

PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_JSON_TYPES = {bool: "true or false", int: "a number", float: "a number", str: "text"}


def json_type(value: Any) -> str | None:
    """None for what cannot be a label or an id."""
    if type(value) is float and not math.isfinite(value):
        return None
    if type(value) is int and not -(2**63) <= value < 2**64:
        return None
    return _JSON_TYPES.get(type(value))


def read_labels(source: Source, marks: list[str] | None = None) -> Coded:
    """Sorted classes in their own type. In a text file they are integers if all are plain ones."""
    if not source.cells.typed:
        return _from_text(source, missing_marks(marks, MISSING)).sorted()
    blank = missing_marks(marks, frozenset([""]))
    levels = [None if type(level) is str and level in blank else level for level in source.levels]
    first = next((level for level in levels if level is not None), None)
    for level, value in enumerate(levels):
        if value is not None and json_type(value) is None:
            raise source.fault(level, "cannot be a label. Use text, a number, true or false.")
        if value is not None and json_type(value) != json_type(first):
            raise source.fault(
                level,
                f"is {json_type(value)}, but the label {shown(first)} is {json_type(first)}. "
                "Labels of mixed types are refused: give them all one type.",
            )
    return source.coded.renamed(levels).sorted()


def _from_text(source: Source, marks: frozenset[str]) -> Coded:
    texts = [level.strip() for level in source.levels]
    coded = source.coded.renamed([None if text in marks else text for text in texts])
    if all(map(PLAIN_INTEGER.fullmatch, coded.levels)):
        coded.levels = list(map(int, coded.levels))
    return coded


def check_classes(classes: Sequence[Any], name: str, limits: Limits) -> None:
    if len(classes) <= limits.max_classes:
        return
    numbers = [parse_number(label_text(value), ".") for value in classes[:100]]
    if None not in numbers and any(number and number % 1 for number in numbers):
        raise InvalidTable(
            f"The label column {shown(name)} holds measurements ({listed(classes[:3])}, ...), "
            "not classes. Choose another label, or group the values into classes.",
            ["label"],
        )
    raise OverLimit(
        f"The label column {shown(name)} has {len(classes):,} classes, and the limit is "
        f"{limits.max_classes:,}. Choose another label, or raise the max_classes setting.",
        ["label"],
    )


def read_ids(source: Source, unique: bool) -> list[Any]:
    """With `unique`, every row must have an id of its own. Ids are compared by their text."""
    coded = source.coded if source.cells.typed else _from_text(source, frozenset([""]))
    for level, value in enumerate(coded.levels if source.cells.typed else ()):
        if json_type(value) is None:
            raise source.fault(level, "cannot be an id. Use text or a number.")
    if unique:
        texts = coded.renamed([id_text(value) or None for value in coded.levels])
        if texts.n_missing():
            raise source.fault(-1 if coded.n_missing() else coded.levels.index(""), _NO_ID)
        if len(texts.levels) < len(texts.codes):
            first, second = np.flatnonzero(texts.codes == texts.counts().argmax())[:2].tolist()
            raise source.fault_at(
                second, f"is also the id of row {first}. Give each row an id of its own."
            )
    return coded.values()


_NO_ID = "is not an id. Give every row one, or upload the table without ids."


def id_text(value: Any) -> str:
    return label_text(int(value) if type(value) is float and value.is_integer() else value)


def read_weights(source: Source) -> Floats:
    weights = read_numbers(source, Column(source.name, "number")).checked(source)
    if (wrong := np.flatnonzero(~(weights >= 0))).size:
        raise source.fault_at(int(wrong[0]), "is not a weight. Use a number, 0 or more.")
    return weights
