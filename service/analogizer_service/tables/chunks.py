"""Cutting a text file into stretches of whole rows, and splitting those with involved quoting."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from analogizer.errors import InvalidTable
from analogizer.limits import Limits
from analogizer.table.cells import check_size

CHUNK_BYTES = 1 << 20
_SHORT_BYTES = 1 << 12
_LONGEST_QUOTED = 16 << 20
_LINE_END = re.compile(rb"\r\n?|\n")

# The csv module refuses a cell of over 128 kB, which a list of numbers can be.
csv.field_size_limit(2**31 - 1)


@dataclass(slots=True)
class Chunk:
    start: int
    stop: int
    first_line: int
    n_lines: int


def chunks_of(text: bytes, delimiters: bytes, limits: Limits) -> Iterator[Chunk]:
    """Cut at line ends that are outside quotes."""
    start, line = 0, 1
    while start < len(text):
        least = min(start + CHUNK_BYTES, len(text))
        stop = _cut(text, start, least)
        if stop - least > limits.max_columns:
            widest = max(text.count(delimiter, least, stop) for delimiter in delimiters)
            check_size(1, widest // (_count_lines(text, least, stop) or 1), limits)
        n_lines = _count_lines(text, start, stop)
        yield Chunk(start, stop, line, n_lines)
        start, line = stop, line + n_lines


def _cut(text: bytes, start: int, least: int) -> int:
    first = stop = _line_end(text, least)
    quotes = 0
    if text.find(b'"', start, stop) >= 0:
        quotes = count_byte(memoryview(text)[start:stop], ord('"'))
    while quotes % 2:
        if (closing := text.find(b'"', stop, first + _LONGEST_QUOTED)) < 0:
            return first
        stop = _line_end(text, closing)
        quotes += text.count(b'"', closing, stop)
    return stop


def _line_end(text: bytes, position: int) -> int:
    found = _LINE_END.search(text, position)
    return found.end() if found else len(text)


def _count_lines(text: bytes, start: int, stop: int) -> int:
    stretch = memoryview(text)[start:stop]
    count = count_byte(stretch, ord("\n")) + (text[stop - 1] not in b"\r\n")
    if text.find(b"\r", start, stop) >= 0:
        count += count_byte(stretch, ord("\r")) - text.count(b"\r\n", start, stop)
    return count


def count_byte(text: bytes | memoryview, byte: int) -> int:
    """Several times faster than `bytes.count`, once the text is long enough to repay the call."""
    if len(text) < _SHORT_BYTES:
        return bytes(text).count(byte)
    array, step = np.frombuffer(text, np.uint8), 4 * CHUNK_BYTES
    return sum(
        int(np.count_nonzero(array[at : at + step] == byte)) for at in range(0, len(array), step)
    )


def split_quoted(text: str, delimiter: str, first_line: int) -> tuple[list[list[str]], list[int]]:
    """The rows, and the line on which each begins."""
    lines = io.StringIO(text, newline="").readlines()
    if delimiter == " ":
        lines = [line.replace("\t", " ").strip() + "\n" for line in lines]
    rows: list[list[str]] = []
    numbers: list[int] = []
    position = 0
    while position < len(lines):
        begun = position
        rest = map(lines.__getitem__, range(begun, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            for row in reader:
                end = begun + reader.line_num
                if end > position + 1 and _are_rows(lines[position:end], delimiter, len(row)):
                    rows += [line.rstrip("\r\n").split(delimiter) for line in lines[position:end]]
                    numbers += range(first_line + position, first_line + end)
                else:
                    rows.append(row)
                    numbers.append(first_line + position)
                position = end
        except csv.Error:
            rows.append(_loosely_quoted(lines[position], delimiter, first_line + position))
            numbers.append(first_line + position)
            position += 1
    return rows, numbers


def _are_rows(lines: list[str], delimiter: str, width: int) -> bool:
    """TSV is often written with no quoting, and then two stray quotes seem to enclose rows."""
    return delimiter == "\t" and all(line.count("\t") == width - 1 > 0 for line in lines)


def _loosely_quoted(line: str, delimiter: str, number: int) -> list[str]:
    """Text may follow a closing quote, as padding does, if the row is on one line."""
    first, *rest = csv.reader([line, ""], delimiter=delimiter, skipinitialspace=True)
    if not rest:
        raise InvalidTable(
            f"A quote on line {number} is never closed. Close it, and write a quote inside a "
            'quoted cell twice: "". If the file was cut short, send it again.',
            ["lines", number],
        )
    return first
