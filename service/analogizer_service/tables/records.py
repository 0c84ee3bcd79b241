"""JSON tables and JSON Lines."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import orjson

from analogizer.errors import OverLimit, Unreadable
from analogizer.limits import Limits
from analogizer.table import Cells, Options, json_cells
from analogizer_service.tables import pieces

_NEXT_VALUE = re.compile(rb"\s++[\[{]")


def parse_json(text: bytes, limits: Limits) -> Any:
    _check_count(text, limits)
    try:
        return pieces.loads(text)
    except orjson.JSONDecodeError as error:
        raise _unreadable(error, error.lineno) from None


def read_json(
    text: bytes, as_lines: bool, options: Options, limits: Limits, names: Sequence[str]
) -> Cells:
    """Text of several lines, the first of which is whole JSON, is JSON Lines."""
    if as_lines or _has_lines(text):
        _check_count(text, limits)
        return json_cells(_parse_lines(text), options, limits)
    payload = parse_json(text, limits)
    return json_cells([payload] if is_one_row(payload, names) else payload, options, limits)


def is_one_row(payload: Any, names: Iterable[str]) -> bool:
    """JSON Lines of one line are an object, known by having the expected columns."""
    if type(payload) is not dict or "rows" in payload or "data" in payload:
        return False
    found = [name in payload for name in names]
    return 2 * sum(found) > len(found)


def _check_count(text: bytes, limits: Limits) -> None:
    """Parsed JSON takes many times its size, so count its values first."""
    # Labels, ids and weights beside the rows have commas too, and so has text.
    most = 2 * limits.max_cells + (1 << 20)
    if len(text) > most and text.count(b",") + text.count(b"\n") > most:
        raise OverLimit(
            f"The JSON has more values than the limit of {limits.max_cells:,} cells. "
            "Send fewer, or raise the max_cells setting.",
            ["rows"],
        )


def _has_lines(text: bytes) -> bool:
    # A pattern would hold the GIL for long on a large table that is all on one line.
    text = text.lstrip()
    end = min((at for at in map(text.find, b"\r\n") if at >= 0), default=len(text))
    try:
        return bool(_NEXT_VALUE.match(text, end)) and orjson.loads(text[:end]) is not None
    except orjson.JSONDecodeError:
        return False


def _parse_lines(text: bytes) -> list[Any]:
    rows = []
    for number, line in enumerate(text.splitlines(), 1):
        if line and not line.isspace():
            try:
                rows.append(orjson.loads(line))
            except orjson.JSONDecodeError as error:
                raise _unreadable(error, number) from None
    return rows


def _unreadable(error: orjson.JSONDecodeError, line: int) -> Unreadable:
    near = error.doc[max(0, error.pos - 20) : error.pos + 20]
    return Unreadable(
        f"The body is not valid JSON at line {line}, column {error.colno}, near {near!r}. Send "
        "whole JSON, nested at most 1,024 deep, with finite numbers and null for a missing value.",
        ["body", line],
    )
