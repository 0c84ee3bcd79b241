"""CSV replies, in which users' text cannot become a spreadsheet formula."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson

from analogizer.table import Coded, label_text

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-][0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")
# A spreadsheet may split on semicolons or tabs, which would start a new cell inside the text.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def csv_reply(header: Sequence[str], columns: Sequence[Any]) -> bytes:
    """Each column is a sequence of JSON values or an array; a 2-D array is several columns."""
    lines = map(",".join, zip(*map(_column_texts, columns), strict=True))
    return "\r\n".join([",".join(map(_cell, header)), *lines, ""]).encode()


def _column_texts(column: Any) -> list[str]:
    if isinstance(column, np.ndarray) and column.dtype.kind in "fiu" and column.size:
        block = np.ascontiguousarray(column).reshape(len(column), -1)
        text = orjson.dumps(block, option=orjson.OPT_SERIALIZE_NUMPY).decode()
        return text[2:-2].replace("null", "").split("],[")
    coded = Coded.of(column.tolist() if isinstance(column, np.ndarray) else column)
    texts = [*map(_cell, coded.levels), ""]
    return list(map(texts.__getitem__, coded.codes.tolist()))


def _cell(value: Any) -> str:
    text = label_text(value)
    if isinstance(value, str) and _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
