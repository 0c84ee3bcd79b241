"""CSV, TSV and their kin."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import islice

from analogizer.errors import AmbiguousTable, InvalidTable
from analogizer.limits import Limits
from analogizer.table import Cells, Options
from analogizer.table.cells import check_size, default_names
from analogizer.table.columns import shown
from analogizer.table.names import folded
from analogizer.table.numbers import TWO_READINGS
from analogizer_service.tables.blocks import Block
from analogizer_service.tables.chunks import Chunk, chunks_of, split_quoted
from analogizer_service.tables.grid import Piece, read_grid
from analogizer_service.tables.layout import Layout, find_layout, leave_out_footer
from analogizer_service.tables.samples import Row, has_two_readings, is_value, usual_width

# In order of preference: a comma may be a decimal mark, and the others seldom occur by chance.
_DELIMITERS = "\t;|,"
_NAMED = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}
_EXCEL_HINT = re.compile(rb'"?sep=([,;|\t])"?[,;]*(?=[\r\n])')
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n|$)")
_SAMPLE_LINES = 200
_SAMPLE_LINES_IF_KNOWN = 24
_SAMPLE_BYTES = 1 << 17
_FEWEST_LINES = 4
_TAIL_LINES = 12


def read_delimited(text: bytes, options: Options, limits: Limits, names: Sequence[str]) -> Cells:
    delimiter = _NAMED.get(options.delimiter or "", options.delimiter)
    if hint := _EXCEL_HINT.match(text):
        delimiter, text = delimiter or hint[1].decode(), text[hint.end() :]
    text = text.removesuffix(b"\x1a")
    head = _head(text, options.skip or 0, _sample_lines(text, names), limits)
    if delimiter is None and len(names) == 1 and _is_headed(head, names[0]):
        delimiter = ";"  # There is one column, so a comma is part of its cell.
    if delimiter is None:
        delimiter, sample = _find_delimiter(head, options.skip or 0)
    else:
        sample = _sample(head, delimiter, options.skip or 0)
    layout = find_layout(sample, options, names)
    if layout.header and len(set(layout.header)) < len(layout.header):
        line = head.encode().splitlines()[layout.first_line - 2 - (options.skip or 0)]
        layout.header = _told_apart(layout.header, line.decode().split(delimiter))
    if delimiter == "," and layout.decimal is None:
        layout.decimal = "."
    if delimiter == ";" and layout.decimal is None and not names:
        _refuse_doubtful_points(sample, layout, options)

    chunks = list(chunks_of(text, delimiter.encode(), limits))
    leave_out_footer(layout, _tail(text, chunks[-1], delimiter))

    def read(chunk: Chunk) -> Block:
        stretch = memoryview(text)[chunk.start : chunk.stop]
        return Block.of_lines(stretch, delimiter, chunk.first_line)

    pieces = [Piece(partial(read, chunk), chunk.first_line, chunk.n_lines) for chunk in chunks]
    return read_grid(pieces, layout, options, limits)


def _is_headed(head: str, name: str) -> bool:
    return folded(head.lstrip().partition("\n")[0]).strip('"') == folded(name)


def _refuse_doubtful_points(sample: list[Row], layout: Layout, options: Options) -> None:
    """Where semicolons part the cells, 1.200 among whole numbers may well be 1200."""
    rows = [r for r in sample if r.line >= layout.first_line and len(r.cells) == layout.width]
    not_numbers = {*options.named_columns()} - {*options.numeric, *options.keep}
    columns = zip(*(row.cells for row in rows), strict=True)
    for name, cells in zip(layout.header or default_names(layout.width), columns, strict=False):
        doubtful = [at for at, cell in enumerate(cells) if "." in cell and has_two_readings(cell)]
        if doubtful and name not in not_numbers and any(map(str.isdigit, cells)):
            row = doubtful[0]
            raise AmbiguousTable(
                f"Row {row} (line {rows[row].line}), column {shown(name)}: {shown(cells[row])} "
                + TWO_READINGS,
                ["rows", row, name],
            )


def _told_apart(names: list[str], written: list[str]) -> list[str]:
    """Names that differ only in their padding keep it."""
    written = [cell.replace('"', "") for cell in written]
    if names != list(map(str.strip, written)):
        return names
    uses = Counter(names)
    return [
        cell if name and uses[name] > 1 else name for name, cell in zip(names, written, strict=True)
    ]


def _tail(text: bytes, last: Chunk, delimiter: str) -> list[Row]:
    """The last rows, unless they may begin inside a quoted cell."""
    start = max(0, last.stop - _SAMPLE_BYTES)
    lines = text[start : last.stop].splitlines(keepends=True)[1:][-_TAIL_LINES:]
    if any(line.count(b'"') % 2 for line in lines):
        return []
    n_above = last.first_line - 1 + last.n_lines - len(lines)
    return _sample(b"".join(lines).decode(), delimiter, n_above)


def _sample_lines(text: bytes, names: Sequence[str]) -> int:
    """Under the expected header, and with no quotes to hold decimal commas, little is in doubt."""
    header = ",".join(names).encode(errors="replace")
    is_known = len(names) > 1 and text.startswith((header + b"\n", header + b"\r\n"))
    return _SAMPLE_LINES_IF_KNOWN if is_known and b'"' not in text else _SAMPLE_LINES


def _head(text: bytes, skip: int, n_lines: int, limits: Limits) -> str:
    """The first lines below those to skip."""
    lines: list[bytes] = []
    size = n_filled = 0
    for found in islice(_LINE.finditer(text), skip, skip + 50 * _SAMPLE_LINES):
        if n_filled >= n_lines or (size > _SAMPLE_BYTES and n_filled >= _FEWEST_LINES):
            break
        if found.end() - found.start() > limits.max_columns:
            widest = max(text.count(each, *found.span()) for each in _DELIMITERS.encode())
            check_size(1, widest or text.count(b" ", *found.span()), limits)
        lines.append(found[0])
        size += len(lines[-1])
        n_filled += not lines[-1].isspace()
    return b"".join(lines).decode()


def _sample(head: str, delimiter: str, skip: int) -> list[Row]:
    try:
        rows, lines = split_quoted(head, delimiter, skip + 1)
    except InvalidTable:
        # The sample may end inside a quoted cell. If the file does, reading it will say so.
        rows, lines = split_quoted(head + '"', delimiter, skip + 1)
    sample = (Row(list(map(str.strip, row)), line) for row, line in zip(rows, lines, strict=True))
    return [row for row in sample if row.n_filled]


def _find_delimiter(head: str, skip: int) -> tuple[str, list[Row]]:
    """The one that splits most rows into the same number of cells."""
    best, best_sample, best_share = ",", None, 0.0
    for delimiter in filter(head.__contains__, _DELIMITERS):
        with suppress(InvalidTable):
            sample = _sample(head, delimiter, skip)
            split_rows = [row for row in sample if len(row.cells) > 1]
            share = usual_width(split_rows)[1] / len(sample) if split_rows else 0
            # One or two uneven rows should be reported as such, not change the delimiter.
            if share > best_share + (0.1 if len(split_rows) == len(sample) > 20 else 0):
                best, best_sample, best_share = delimiter, sample, share
    if best_share < 0.5 and " " in head:
        with suppress(InvalidTable):
            if _is_spaced(sample := _sample(head, " ", skip)):
                return " ", sample
    return best, best_sample or _sample(head, best, skip)


def _is_spaced(sample: list[Row]) -> bool:
    if not sample:
        return False
    width, count = usual_width(sample)
    cells = sample[-1].cells[:100]
    return width > 1 and count > len(sample) / 2 and sum(map(is_value, cells)) >= len(cells) / 2
