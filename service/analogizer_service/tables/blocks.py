"""A stretch of a text file as one long column of cells, so that its width costs nothing."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import polars as pl

from analogizer.errors import InvalidTable
from analogizer.learner import Indices
from analogizer.limits import Limits
from analogizer.table import Coded
from analogizer.table.cells import check_size

CHUNK_BYTES = 1 << 20
_LONGEST_QUOTED = 16 << 20
_ROW_END, _UNUSED = "\x1e", "\x1f"
_LINE_END = re.compile(rb"\r\n?|\n")

# The csv module refuses a cell of over 128 kB, which a list of numbers can be.
csv.field_size_limit(2**31 - 1)


@dataclass(slots=True)
class Block:
    """Row i has `lengths[i]` stripped cells from `starts[i]` on, and begins on `lines[i]`."""

    cells: pl.Series
    starts: Indices
    lengths: Indices
    lines: Indices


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
    quotes = text.count(b'"', start, stop) if text.find(b'"', start, stop) >= 0 else 0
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
    count = int(text[stop - 1] not in b"\r\n")
    if text.find(b"\r", start, stop) >= 0:
        count += text.count(b"\r", start, stop) - text.count(b"\r\n", start, stop)
    for at in range(start, stop, 4 * CHUNK_BYTES):
        piece = np.frombuffer(text, np.uint8, min(stop - at, 4 * CHUNK_BYTES), at)
        count += int(np.count_nonzero(piece == ord("\n")))
    return count


def split(text: bytes, delimiter: str, first_line: int) -> Block:
    """polars splits text whose quotes hide no delimiter or line end; the csv module the rest.

    polars' own handling of quotes pads short rows and loses count at a stray quote.
    """
    if _ROW_END.encode() not in text and _UNUSED.encode() not in text:
        block = split_plainly(text, delimiter, first_line)
        if b'"' not in text:
            return block
        cells = block.cells.filter(block.cells.str.contains('"', literal=True))
        if cells.str.contains(r'^"[^"]*"$').all():
            block.cells = block.cells.str.strip_chars('"').str.strip_chars()
            return block
    return block_of(*split_quoted(text.decode(), delimiter, first_line))


def split_plainly(text: bytes, delimiter: str, first_line: int) -> Block:
    """Each cell is read as a line of its own, with a mark between rows."""
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if delimiter == " ":
        text = text.replace(b"\t", b" ")
    mark = (delimiter + _ROW_END + delimiter).encode()
    body = text.replace(b"\n", mark)
    cells = pl.read_csv(
        b"".join([mark[1:], body, b"" if text.endswith(b"\n") else mark]),
        has_header=False,
        schema={"cell": pl.String},
        separator=_UNUSED,
        eol_char=delimiter,
        quote_char=None,
    ).to_series()
    if delimiter == " ":
        cells = cells.drop_nulls()
    elif b" " in text or (delimiter != "\t" and b"\t" in text) or not text.isascii():
        cells = cells.str.strip_chars()
    marks = (cells == _ROW_END).arg_true().to_numpy().astype(np.int64)
    return Block(cells, marks[:-1] + 1, np.diff(marks) - 1, np.arange(len(marks) - 1) + first_line)


def split_quoted(text: str, delimiter: str, first_line: int) -> tuple[list[list[str]], list[int]]:
    """The rows, and the line on which each begins."""
    lines = io.StringIO(text, newline="").readlines()
    if delimiter == " ":
        lines = [line.replace("\t", " ").strip() + "\n" for line in lines]
    rows, numbers = [], []
    position = 0
    while position < len(lines):
        begun = position
        rest = map(lines.__getitem__, range(begun, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            for row in reader:
                rows.append(row)
                numbers.append(first_line + position)
                position = begun + reader.line_num
        except csv.Error:
            rows.append(_loosely_quoted(lines[position], delimiter, first_line + position))
            numbers.append(first_line + position)
            position += 1
    return rows, numbers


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


def block_of(rows: list[list[str]], lines: list[int]) -> Block:
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    cells = pl.Series("cell", list(chain.from_iterable(rows)), pl.String).str.strip_chars()
    return Block(cells, lengths.cumsum() - lengths, lengths, np.array(lines, np.int64))


def coded_text(cells: pl.Series) -> Coded:
    if len(cells) < 2_000 and cells.str.len_bytes().sum() < CHUNK_BYTES:
        return Coded.of(cells.to_list())
    levels = cells.drop_nulls().unique(maintain_order=True)
    if len(levels) == len(cells):
        return Coded(np.arange(len(cells), dtype=np.int32), levels.to_list())
    codes = cells.cast(pl.Enum(levels)).to_physical().cast(pl.Int32).fill_null(-1)
    return Coded(codes.to_numpy(), levels.to_list())
