"""CSV, TSV and their kin."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial

from analogizer.errors import AmbiguousTable
from analogizer.limits import Limits
from analogizer.table import Cells, Options
from analogizer.table.columns import listed, shown
from analogizer.table.numbers import TWO_READINGS
from analogizer_service.tables.blocks import Block
from analogizer_service.tables.chunks import Chunk, chunks_of
from analogizer_service.tables.grid import Piece, read_grid
from analogizer_service.tables.layout import Layout, find_layout, leave_out_footer
from analogizer_service.tables.samples import SAMPLE_ROWS, Row, has_two_readings
from analogizer_service.tables.sniffing import (
    find_delimiter,
    first_lines,
    is_headed,
    is_plain,
    possible_footer,
    rows_of,
)

_NAMED = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}
_EXCEL_HINT = re.compile(rb'"?sep=([,;|\t])"?[,;]*(?=[\r\n])')
_SAMPLE_ROWS_IF_PLAIN = 24


def read_delimited(text: bytes, options: Options, limits: Limits, names: Sequence[str]) -> Cells:
    delimiter = _NAMED.get(options.delimiter or "", options.delimiter)
    if hint := _EXCEL_HINT.match(text):
        delimiter, text = delimiter or hint[1].decode(), text[hint.end() :]
    text = text.removesuffix(b"\x1a")
    delimiter, layout = _judge_by_head(text, delimiter, options, limits, names)
    chunks = list(chunks_of(text, delimiter.encode(), limits))
    leave_out_footer(layout, possible_footer(text, chunks[-1], delimiter))

    def read(chunk: Chunk) -> Block:
        stretch = memoryview(text)[chunk.start : chunk.stop]
        return Block.of_lines(stretch, delimiter, chunk.first_line)

    pieces = [Piece(partial(read, chunk), chunk.first_line, chunk.n_lines) for chunk in chunks]
    return read_grid(pieces, layout, options, limits)


def _judge_by_head(
    text: bytes, delimiter: str | None, options: Options, limits: Limits, names: Sequence[str]
) -> tuple[str, Layout]:
    skip = options.skip or 0
    n_rows = _SAMPLE_ROWS_IF_PLAIN if is_plain(text, names) else SAMPLE_ROWS
    head = first_lines(text, skip, n_rows, limits)
    if delimiter is None and len(names) == 1 and is_headed(head, names[0]):
        delimiter = ";"  # There is one column, so a comma is part of its cell.
    if delimiter is None:
        delimiter, sample = find_delimiter(head, skip)
    else:
        sample = rows_of(head, delimiter, skip)
    # Between commas, only a quoted cell can have a decimal comma.
    decimal = options.decimal or ("." if delimiter == "," and b'"' not in head else None)
    layout = find_layout(sample, options, names, decimal)
    if layout.header and len(set(layout.header)) < len(layout.header):
        line = head.splitlines()[layout.first_line - 2 - skip]
        layout.header = _told_apart(layout.header, line.decode().split(delimiter))
    if delimiter == "," and layout.decimal is None:
        layout.decimal = "."
    if delimiter == ";" and layout.decimal is None and not names:
        _check_points(sample, layout, options)
    return delimiter, layout


def _check_points(sample: list[Row], layout: Layout, options: Options) -> None:
    """Where semicolons part the cells, 1.200 may be 1200, above all among whole numbers."""
    rows = [r for r in sample if r.line >= layout.first_line and len(r.cells) == layout.width]
    not_numbers = {*options.named_columns()} - {*options.numeric, *options.keep}
    columns = zip(*(row.cells for row in rows), strict=True)
    in_doubt = []
    for name, cells in zip(layout.names, columns, strict=False):
        doubtful = [at for at, cell in enumerate(cells) if "." in cell and has_two_readings(cell)]
        if not doubtful or name in not_numbers:
            continue
        if any(map(str.isdigit, cells)):
            row = doubtful[0]
            raise AmbiguousTable(
                f"Row {row} (line {rows[row].line}), column {shown(name)}: {shown(cells[row])} "
                + TWO_READINGS,
                ["rows", row, name],
            )
        in_doubt.append(name)
    if in_doubt:
        layout.warnings.append(
            f"Numbers such as 1.234 have two readings in: {listed(in_doubt)}. Use decimal=, if the "
            "point separates thousands, or decimal=. to confirm that it is the decimal mark."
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
