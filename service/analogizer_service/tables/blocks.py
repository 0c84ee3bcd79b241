"""A stretch of a text file or a sheet, scanned into numbers and the places of its cells."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np
import orjson

from analogizer.learner import Floats, Indices
from analogizer.table import Options
from analogizer.table.numbers import MISSING, missing_marks
from analogizer_service.tables import scanning
from analogizer_service.tables.chunks import count_byte, split_quoted
from analogizer_service.tables.layout import Layout
from analogizer_service.tables.repeats import repeated_headers
from analogizer_service.tables.scanning import CELL_END, NO_QUOTE, ROW_END, Bytes
from analogizer_service.tables.tally import Tally

_LF, _CR, _QUOTE = b'\n\r"'
_FEW_LONG_NUMBERS = 20_000
_TO_JSON = bytes.maketrans(b",\0", b".,")
_TO_LINES = bytes.maketrans(b",\0", b".\n")
_encode = partial(str.encode, errors="replace")


@dataclass(slots=True)
class Block:
    """Text that ends with a row end, and the line on which each row begins."""

    text: bytes | memoryview
    lines: Indices
    delimiter: int = CELL_END

    @classmethod
    def of_lines(cls, text: bytes | memoryview, delimiter: str, first_line: int) -> "Block":
        array = np.frombuffer(text, np.uint8)
        returns = (array[:-1] == _CR).nonzero()[0]
        if array[-1] == _CR or (returns.size and (array[returns + 1] != _LF).any()):
            return cls.of_rows(*split_quoted(str(text, "utf-8"), delimiter, first_line))
        if delimiter == " ":
            text = b"".join(b" ".join(line.split()) + b"\n" for line in bytes(text).splitlines())
        elif array[-1] != _LF:
            text = bytes(text) + b"\n"
        return cls(text, np.arange(first_line, first_line + count_byte(text, _LF)), ord(delimiter))

    @classmethod
    def of_rows(cls, rows: Iterable[Iterable[str]], lines: Iterable[int]) -> "Block":
        join, end = bytes([CELL_END]).join, bytes([ROW_END])
        text = b"".join(join(map(_encode, row)) + end for row in rows)
        return cls(text.replace(b"\0", b""), np.fromiter(lines, np.int64))


@dataclass(slots=True)
class Scanned:
    """The rows of the table itself."""

    text: Bytes
    numbers: Floats
    spans: Indices
    seen: Bytes
    tally: Tally

    def joined(self, spans: Indices) -> bytes:
        """These cells, with a zero byte after each."""
        out = np.zeros((spans[:, 1] - spans[:, 0]).sum() + len(spans), np.uint8)
        scanning.copy_cells(self.text, np.ascontiguousarray(spans), out)
        return out.tobytes()


def scan(block: Block, layout: Layout, options: Options, out: Floats) -> Scanned:
    """The numbers go to the top of `out`, which has room for every row from the table's first."""
    was_split = block.delimiter == CELL_END
    quoting = (ROW_END, NO_QUOTE) if was_split else (_LF, _QUOTE)
    syntax = (block.delimiter, *quoting, ord(layout.decimal or "."))
    text = np.frombuffer(block.text, np.uint8)
    lines = block.lines[: block.lines.searchsorted(layout.last_line, "right")]
    n_above = int(lines.searchsorted(layout.first_line))
    if len(lines) - n_above > len(out):
        raise AssertionError("the compiled loop checks no bounds")
    spans = np.empty((len(lines) - n_above, layout.width, 2), np.int64)
    seen, lengths = np.zeros(layout.width, np.uint8), np.empty(len(lines), np.int64)
    fewest = 1 if options.ragged == "pad" else layout.width
    marks = _packed_marks(missing_marks(options.missing, MISSING))
    n_rows = scanning.scan(text, syntax, marks, n_above, fewest, out, spans, seen, lengths)
    if n_rows == scanning.DECLINED:
        rows = split_quoted(str(block.text, "utf-8"), chr(block.delimiter), int(block.lines[0]))
        return scan(Block.of_rows(*rows), layout, options, out)
    is_even = n_rows == len(spans) and fewest == layout.width
    tally = Tally(lines[n_above:]) if is_even else Tally.of(lines, lengths, fewest, layout.width)
    scanned = Scanned(text, out[:n_rows], spans[:n_rows], seen, tally)
    if repeats := repeated_headers(text, scanned.spans, seen, layout):
        # They have left their mark on `seen`, so the block is read again with them blank.
        scanned = scan(_blanked(block, spans[repeats]), layout, options, out)
        scanned.tally.empty, scanned.tally.headers = tally.empty, tally.lines[repeats]
    elif np.count_nonzero(seen & scanning.LONG_NUMBER):
        _read_long_numbers(scanned)
    return scanned


@lru_cache(maxsize=8)
def _packed_marks(marks: frozenset[str]) -> Indices:
    packed = [int.from_bytes(mark) for mark in map(_encode, marks) if len(mark) < 8]
    return np.array(packed, np.int64)


def _blanked(block: Block, spans: Indices) -> Block:
    text = bytearray(block.text)
    for start, stop in spans.reshape(-1, 2).tolist():
        text[start:stop] = b" " * (stop - start)
    return replace(block, text=bytes(text))


def _read_long_numbers(scanned: Scanned) -> None:
    numbers = scanned.numbers.reshape(-1)
    places = np.flatnonzero(np.isinf(numbers))
    cells = scanned.joined(scanned.spans.reshape(-1, 2).take(places, axis=0))
    numbers[places] = values = _parse_floats(cells, len(places))
    too_large = places[np.isinf(values)]
    numbers[too_large] = np.nan
    scanned.seen[too_large % len(scanned.seen)] |= scanning.TEXT


def _parse_floats(cells: bytes, n_cells: int) -> Floats:
    """orjson costs little to call, but holds the GIL and refuses forms such as +1 and .5."""
    if n_cells <= _FEW_LONG_NUMBERS:
        with suppress(orjson.JSONDecodeError):
            return np.array(orjson.loads(b"[%b]" % cells[:-1].translate(_TO_JSON)), np.float64)
    import polars as pl

    return pl.read_lines(cells.translate(_TO_LINES)).to_series().cast(pl.Float64).to_numpy()
