"""Categories. Their levels are text, so that 3 in JSON and 3 in a CSV file are the same one."""

import math
import unicodedata
from typing import Any

import orjson

from analogizer.table.cells import Source
from analogizer.table.columns import Coded, Column, label_text
from analogizer.table.numbers import EXACT_INTEGERS, MISSING, missing_marks, parse_number


def category_text(value: Any, column: Column) -> str | None:
    """The level of a cell, or None if it is missing. Raises ValueError if it can have none."""
    if isinstance(value, str):
        # ü is one character or two, depending on the system that wrote it.
        text = unicodedata.normalize("NFC", value.strip())
        if text in missing_marks(column.missing_marks, MISSING):
            return None
        if column.holds == "boolean" and text.lower() in ("true", "false"):
            return text.lower()
        if column.holds == "number" and not text.isdigit():
            number = parse_number(text, ".")
            return text if number is None or math.isinf(number) else str(tidy_number(number))
        return text
    if value is None:
        return None
    if isinstance(value, int):
        return label_text(value)
    if isinstance(value, float) and math.isfinite(value):
        return str(tidy_number(value))
    if column.kind == "ignored":
        return _json_text(value)
    raise ValueError(value)


def _json_text(value: Any) -> str:
    try:
        return orjson.dumps(value, default=str, option=orjson.OPT_SERIALIZE_NUMPY).decode()
    except orjson.JSONEncodeError:
        raise ValueError from None


def tidy_number(number: float) -> int | float:
    return int(number) if number.is_integer() and abs(number) < EXACT_INTEGERS else number


def read_categories(source: Source, column: Column) -> Coded:
    texts = []
    for level, value in enumerate(source.levels):
        try:
            texts.append(category_text(value, column))
        except ValueError:
            raise source.fault(
                level, "cannot be a category. Send text, a finite number, true, false or null."
            ) from None
    return source.coded.renamed(texts)


def category_value(text: str | None, column: Column) -> Any:
    """A level in the JSON type that its column came in."""
    if column.holds == "boolean" and text in ("true", "false"):
        return text == "true"
    if column.holds == "number" and text and (number := parse_number(text, ".")) is not None:
        value = tidy_number(number)
        return value if math.isfinite(number) and str(value) == text else text
    return text
