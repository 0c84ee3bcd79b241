"""Blocks of text become cells, a piece at a time, so that the text is never all held twice."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from analogizer.errors import AmbiguousTable
from analogizer.learner import Floats, Indices
from analogizer.limits import Limits
from analogizer.parallel import parallel_map
from analogizer.table import Cells, Coded, Options
from analogizer.table.cells import Flags, check_size, default_names
from analogizer.table.columns import shown
from analogizer.table.inference import LABEL_NAMES
from analogizer.table.kinds import names_an_id
from analogizer.table.names import folded
from analogizer.table.spellings import class_like
from analogizer_service.tables.blocks import Block, coded_text
from analogizer_service.tables.layout import Layout, no_rows
from analogizer_service.tables.slabs import Slab, even_rows, read_plain_numbers


@dataclass(slots=True)
class Piece:
    """A block that can be read again, and the most rows that it may have."""

    read: Callable[[], Block]
    most_rows: int


@dataclass(slots=True)
class _Part:
    """What is kept of a piece. `text` holds the cells of the columns in `kept`, in that order."""

    piece: Piece
    numbers: Floats
    lines: Indices
    uneven: Indices
    n_empty: int
    unread: Flags
    integers: Flags
    kept: Indices = field(init=False)
    text: pl.Series = field(init=False)
    n_rereads: int = 0

    def keep(self, slab: Slab, columns: Flags) -> None:
        self.kept = np.flatnonzero(columns & (self.unread | ~self.integers))
        self.text = slab.columns(self.kept).rechunk()


class _Grid:
    def __init__(self, pieces: Sequence[Piece], layout: Layout, options: Options) -> None:
        self._layout, self._options = layout, options
        self._wanted = _likely_asked_for(layout, options) | (len(pieces) <= 2)
        starts = np.cumsum([0, *(piece.most_rows for piece in pieces)]).tolist()
        self.numbers = np.empty((starts[-1], layout.width))
        work = list(zip(pieces, starts, strict=False))
        self.parts = [self._read(*work[0], is_first=True)]
        self.parts += parallel_map(lambda each: self._read(*each), work[1:])
        self.unread = np.any([part.unread for part in self.parts], axis=0)
        self.integers = np.all([part.integers for part in self.parts], axis=0)
        self._close_gaps(starts)

    def _slab(self, piece: Piece) -> Slab:
        return even_rows(piece.read(), self._layout, self._options)

    def _read(self, piece: Piece, start: int, is_first: bool = False) -> _Part:
        slab = self._slab(piece)
        numbers = self.numbers[start : start + len(slab.lines)]
        flags = read_plain_numbers(slab, self._layout, self._options, numbers)
        part = _Part(piece, numbers, slab.lines, slab.uneven, slab.n_empty, *flags)
        if is_first:
            loose = np.flatnonzero(~part.integers & ~part.unread).tolist()
            self._wanted[class_like(numbers, loose)] = True
        part.keep(slab, self._wanted | part.unread)
        return part

    def _close_gaps(self, starts: list[int]) -> None:
        """Pieces with fewer rows than lines leave room unused. That at the top may stay."""
        top = end = starts[1] - len(self.parts[0].lines)
        for part, start in zip(self.parts, starts, strict=False):
            place = self.numbers[end : end + len(part.lines)]
            if start != end:
                place[:] = part.numbers
            part.numbers, end = place, end + len(place)
        self.numbers = self.numbers[top:end]

    def written(self, column: int) -> Coded:
        if self.integers[column] and not self.unread[column]:
            return Coded.of_numbers(self.numbers[:, column], lambda number: str(int(number)))
        return coded_text(pl.concat([self._text(part, column) for part in self.parts]))

    def _text(self, part: _Part, column: int) -> pl.Series:
        if part.integers[column] and not part.unread[column]:
            numbers = pl.Series("cell", part.numbers[:, column], nan_to_null=True)
            return numbers.cast(pl.Int64).cast(pl.String)
        at = int(part.kept.searchsorted(column))
        if part.kept[at : at + 1].tolist() != [column]:
            # Reading again for each column would take time in the square of the width.
            part.n_rereads += 1
            columns = self._wanted | self.unread | (part.n_rereads > 2)
            columns[column] = True
            part.keep(self._slab(part.piece), columns)
            at = int(part.kept.searchsorted(column))
        return part.text.slice(at * len(part.lines), len(part.lines))


def _likely_asked_for(layout: Layout, options: Options) -> Flags:
    named = {folded(name) for name in [*options.named_columns(), *LABEL_NAMES]}
    names = layout.header or default_names(layout.width)
    wanted = np.array([folded(name) in named or names_an_id(name) for name in names])
    wanted[-1] |= layout.header is None
    return wanted


def read_grid(pieces: Sequence[Piece], layout: Layout, options: Options, limits: Limits) -> Cells:
    check_size(
        sum(piece.most_rows for piece in pieces) - layout.first_line + 1, layout.width, limits
    )
    grid = _Grid(pieces, layout, options)
    warnings = layout.warnings + _account_for_rows(grid.parts, layout, options)
    if len(grid.numbers) == 0:
        raise no_rows()
    return Cells(
        grid.numbers,
        grid.unread,
        grid.integers,
        grid.written,
        options,
        layout.header,
        typed=False,
        decimal=layout.decimal,
        lines=np.concatenate([part.lines for part in grid.parts]),
        warnings=warnings,
    )


def _account_for_rows(parts: list[_Part], layout: Layout, options: Options) -> list[str]:
    """Refuse uneven rows, or say what was done with them."""
    warnings = []
    if n_empty := sum(part.n_empty for part in parts):
        warnings.append(f"Rows whose cells are all empty were passed over: {n_empty:,}.")
    before = 0
    for part in parts:
        too_long = part.uneven[:, 2] > layout.width
        refused = part.uneven[too_long] if options.ragged == "pad" else part.uneven
        if len(refused) and options.ragged != "skip":
            row, line, length = refused[0].tolist()
            raise _ragged(before + row, line, length, layout)
        before += len(part.lines)
    if len(uneven := np.concatenate([part.uneven for part in parts])):
        done = "filled with missing values" if options.ragged == "pad" else "left out"
        warnings.append(
            f"Rows without {layout.width} cells were {done}: {len(uneven):,}, "
            f"from line {uneven[0, 1]}."
        )
    return warnings


def _ragged(row: int, line: int, length: int, layout: Layout) -> AmbiguousTable:
    names = layout.header or default_names(layout.width)
    start = (
        f"Row {row} (line {line}) has {length:,} {'cell' if length == 1 else 'cells'}, but the "
        f"{'header' if layout.header else 'first row'} has {layout.width:,}"
    )
    if length < layout.width:
        return AmbiguousTable(
            f"{start}: it ends before column {shown(names[length])}. Correct it, or use ragged=pad "
            "to read the absent cells as missing or ragged=skip to leave such rows out.",
            ["rows", row, names[length]],
        )
    return AmbiguousTable(
        f"{start}: it goes on after column {shown(names[-1])}. Put quotes round any cell that "
        "holds the delimiter, or use ragged=skip to leave such rows out. If the table starts "
        "further down, give the number of lines above it with skip=.",
        ["rows", row, names[-1]],
    )
