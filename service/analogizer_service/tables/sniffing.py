"""The first and last rows of a text file, and the delimiter that they show."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import count, islice

from analogizer.errors import InvalidTable
from analogizer.limits import Limits
from analogizer.table.cells import check_size
from analogizer.table.names import folded
from analogizer_service.tables.chunks import Chunk, split_quoted
from analogizer_service.tables.layout import may_be_footer
from analogizer_service.tables.samples import SAMPLE_ROWS, TAIL_ROWS, Row, is_value, usual_width

# In order of preference: a comma may be a decimal mark, and the others seldom occur by chance.
_DELIMITERS = b"\t;|,"
# The class is [^\r\n], spelled in a way that matches three times as fast.
_LINE = re.compile(rb"[\0-\t\v\f\x0e-\xff]*(?:\r\n?|\n|$)")
_SAMPLE_BYTES = 1 << 17
_FEWEST_LINES = 4


def is_plain(text: bytes, names: Sequence[str]) -> bool:
    """Under the expected names, and with no quotes to hold decimal commas, little is in doubt."""
    if len(names) < 2 or b'"' in text or (end := text.find(b"\n", 0, _SAMPLE_BYTES)) < 0:
        return False
    return set(text[:end].decode().removesuffix("\r").split(",")).issuperset(names)


def is_headed(head: bytes, name: str) -> bool:
    return folded(head.decode().lstrip().partition("\n")[0]).strip('"') == folded(name)


def first_lines(text: bytes, skip: int, n_filled: int, limits: Limits) -> bytes:
    """Below those to skip, and up to the `n_filled`th that is not blank."""
    lines: list[bytes] = []
    size = n_seen = 0
    for found in islice(_LINE.finditer(text), skip, skip + 50 * SAMPLE_ROWS):
        if found.end() - found.start() > limits.max_columns:
            widest = max(text.count(each, *found.span()) for each in _DELIMITERS)
            check_size(1, widest or text.count(b" ", *found.span()), limits)
        lines.append(line := found[0])
        size += len(line)
        n_seen += not line.isspace()
        if n_seen >= n_filled or (size > _SAMPLE_BYTES and n_seen >= _FEWEST_LINES):
            break
    return b"".join(lines)


def possible_footer(text: bytes, last: Chunk, delimiter: str) -> list[Row]:
    """The last rows, unless they end in plain data or may begin inside a quoted cell."""
    lines = text[-_SAMPLE_BYTES:].splitlines(keepends=True)[1:][-TAIL_ROWS:]
    if b'"' in (tail := b"".join(lines)) and any(line.count(b'"') % 2 for line in lines):
        return []
    n_lines = last.first_line - 1 + last.n_lines
    if not all(map(may_be_footer, rows_of(b"".join(lines[-1:]), delimiter, n_lines - 1))):
        return []
    return rows_of(tail, delimiter, n_lines - len(lines))


def rows_of(text: bytes, delimiter: str, n_above: int) -> list[Row]:
    """Those that are not empty."""
    lines: Iterable[int] = count(n_above + 1)
    if b'"' not in text and delimiter != " ":
        # Several times faster than the csv module.
        rows = [line.decode().split(delimiter) for line in text.splitlines()]
    else:
        try:
            rows, lines = split_quoted(text.decode(), delimiter, n_above + 1)
        except InvalidTable:
            # The sample may end inside a quoted cell. If the file does, reading it will say so.
            rows, lines = split_quoted(text.decode() + '"', delimiter, n_above + 1)
    sample = (Row(list(map(str.strip, row)), line) for row, line in zip(rows, lines, strict=False))
    return [row for row in sample if row.n_filled]


def find_delimiter(head: bytes, skip: int) -> tuple[str, list[Row]]:
    """The one that splits most rows into the same number of cells."""
    best, best_share = ",", 0.0
    best_sample: list[Row] = []
    for delimiter in map(chr, filter(head.__contains__, _DELIMITERS)):
        with suppress(InvalidTable):
            sample = rows_of(head, delimiter, skip)
            split_rows = [row for row in sample if len(row.cells) > 1]
            share = usual_width(split_rows)[1] / len(sample) if split_rows else 0
            # One or two uneven rows should be reported as such, not change the delimiter.
            # But one that the first row lacks is more likely a part of some column's text.
            is_rival = not best_sample or len(best_sample[0].cells) > 1
            if share > best_share + (
                0.1 if is_rival and len(split_rows) == len(sample) > 20 else 0
            ):
                best, best_sample, best_share = delimiter, sample, share
    if best_share < 0.5 and b" " in head:
        with suppress(InvalidTable):
            if _is_spaced(sample := rows_of(head, " ", skip)):
                return " ", sample
    return best, best_sample or rows_of(head, best, skip)


def _is_spaced(sample: list[Row]) -> bool:
    if not sample:
        return False
    width, n_rows = usual_width(sample)
    cells = sample[-1].cells[:100]
    return width > 1 and n_rows > len(sample) / 2 and sum(map(is_value, cells)) >= len(cells) / 2
