"""Large JSON, handed to orjson a piece at a time.

One call holds the GIL from start to end, and the worker's other requests would wait for seconds.
Where to cut is only guessed: a piece counts if it parses as whole rows, which a wrong one cannot.
"""

import re
import secrets
from contextlib import suppress
from itertools import islice
from typing import Any

import orjson

PIECE_BYTES = 1 << 18
_LONGEST_ROW = 8 << 20
_MOST_GUESSES = 16
_OPENING = re.compile(rb"\[\s*+(?=[\[{])")
_BETWEEN = {b"[": re.compile(rb"\]\s*+,\s*+(?=\[)"), b"{": re.compile(rb"\}\s*+,\s*+(?=\{)")}


def loads(text: bytes) -> Any:
    """What `orjson.loads` returns or raises."""
    if len(text) < 8 * PIECE_BYTES or not (opening := _OPENING.search(text)):
        return orjson.loads(text)
    rows: list[Any] = []
    start = opening.end()
    while piece := _next_piece(text, start):
        rows += piece[0]
        start = piece[1]
    # The rest is parsed with a stand-in for the rows that were taken out.
    stand_in = secrets.token_hex()
    with suppress(orjson.JSONDecodeError):
        if rows:
            rest = b'%b"%b",%b' % (text[: opening.end()], stand_in.encode(), text[start:])
            if _put_back(value := orjson.loads(rest), stand_in, rows):
                return value
    rows.clear()
    return orjson.loads(text)


def _next_piece(text: bytes, start: int) -> tuple[list[Any], int] | None:
    """Some rows from `start`, and where the next one begins."""
    least = start + PIECE_BYTES
    cuts = _BETWEEN[text[start : start + 1]].finditer(text, least, least + _LONGEST_ROW)
    for cut in islice(cuts, _MOST_GUESSES):
        with suppress(orjson.JSONDecodeError):
            return orjson.loads(b"[%b]" % text[start : cut.start() + 1]), cut.end()
    return None


def _put_back(value: Any, stand_in: str, rows: list[Any]) -> bool:
    """Look for the list that begins with the stand-in, among the fields of nested objects."""
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            waiting += value.values()
        elif isinstance(value, list) and value[:1] == [stand_in]:
            value[:1] = rows
            return True
    return False
