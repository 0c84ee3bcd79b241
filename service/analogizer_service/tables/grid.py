"""Blocks of text become cells, a piece at a time, so that the text is never all held twice."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, count

import numpy as np

from analogizer.limits import Limits
from analogizer.parallel import parallel_map
from analogizer.table import Cells, Coded, Options
from analogizer.table.cells import Flags, check_size
from analogizer.table.inference import LABEL_NAMES
from analogizer.table.kinds import names_a_date, names_an_id
from analogizer.table.names import folded
from analogizer.table.spellings import class_like
from analogizer_service.tables.blocks import Block, Scanned, scan
from analogizer_service.tables.layout import Layout, no_lines
from analogizer_service.tables.scanning import NOT_INTEGER, TEXT, ZERO_PADDED, Bytes
from analogizer_service.tables.tally import Tally, account_for_rows

_UNREAD = TEXT | ZERO_PADDED
_MOST_REREADS = 20
_FEW_CELLS = 1 << 15


@dataclass(slots=True)
class Piece:
    """A block that can be read again, and the lines that it covers."""

    read: Callable[[], Block]
    first_line: int
    n_lines: int

    def most_rows(self, layout: Layout) -> int:
        return max(0, self.n_lines - max(0, layout.first_line - self.first_line))


@dataclass(slots=True)
class _Part:
    """What is kept of a piece. `texts` has some columns' cells, each ended by a zero byte."""

    piece: Piece
    tally: Tally
    seen: Bytes
    texts: dict[int, bytes] = field(default_factory=dict)
    n_rereads: int = 0

    def keep(self, scanned: Scanned, columns: Flags) -> None:
        for column in np.flatnonzero(columns).tolist():
            self.texts[column] = scanned.joined(scanned.spans[:, column])


class _Grid:
    def __init__(self, pieces: Sequence[Piece], layout: Layout, options: Options) -> None:
        self._layout, self._options = layout, options
        starts = list(accumulate((piece.most_rows(layout) for piece in pieces), initial=0))
        self.numbers = np.empty((starts[-1], layout.width))
        first, scanned = self._read(pieces[0], 0)
        self.parts, seen = [first], first.seen
        # Holding all of a small table costs less than guessing which columns to keep.
        is_small = len(pieces) == 1 and self.numbers.size <= _FEW_CELLS
        self._whole = scanned if is_small else None
        if not is_small:
            wanted = _likely_asked_for(scanned, layout, options)
            first.keep(scanned, wanted)
            if rest := list(zip(pieces[1:], starts[1:], strict=False)):
                self.parts += parallel_map(lambda each: self._read_and_keep(*each, wanted), rest)
            seen = np.bitwise_or.reduce([part.seen for part in self.parts])
        self.unread = (seen & _UNREAD) > 0
        self.integers = seen == 0
        self._close_gaps(starts)

    def _read(self, piece: Piece, start: int) -> tuple[_Part, Scanned]:
        out = self.numbers[start : start + piece.most_rows(self._layout)]
        scanned = scan(piece.read(), self._layout, self._options, out)
        return _Part(piece, scanned.tally, scanned.seen), scanned

    def _read_and_keep(self, piece: Piece, start: int, wanted: Flags) -> _Part:
        part, scanned = self._read(piece, start)
        part.keep(scanned, wanted | ((scanned.seen & _UNREAD) > 0))
        return part

    def _close_gaps(self, starts: list[int]) -> None:
        """Pieces with fewer rows than lines leave room unused."""
        end = 0
        for part, start in zip(self.parts, starts, strict=False):
            n_rows = len(part.tally.lines)
            if start != end:
                self.numbers[end : end + n_rows] = self.numbers[start : start + n_rows]
            end += n_rows
        self.numbers = self.numbers[:end]

    def written(self, column: int) -> Coded:
        if self.integers[column]:
            return Coded.of_numbers(self.numbers[:, column], lambda number: str(int(number)))
        code_of: dict[str, int] = defaultdict(count().__next__, {"": -1})
        codes = []
        for part in self.parts:
            cells = self._text(part, column).decode().split("\0")[:-1]
            codes.append(np.fromiter(map(code_of.__getitem__, cells), np.int32, len(cells)))
        return Coded(np.concatenate(codes), list(code_of)[1:])

    def _text(self, part: _Part, column: int) -> bytes:
        if self._whole:
            return self._whole.joined(self._whole.spans[:, column])
        if column not in part.texts:
            # Reading again for each column would take time in the square of the width.
            part.n_rereads += 1
            columns = self.unread | (part.n_rereads > _MOST_REREADS)
            columns[column] = True
            spare = np.empty((part.piece.most_rows(self._layout), self._layout.width))
            part.keep(scan(part.piece.read(), self._layout, self._options, spare), columns)
        return part.texts[column]


def _likely_asked_for(first: Scanned, layout: Layout, options: Options) -> Flags:
    """The columns whose text is worth keeping, judged by their names and the first piece."""
    named = {folded(name) for name in [*options.named_columns(), *LABEL_NAMES]}
    wanted = np.array(
        [folded(name) in named or names_an_id(name) or names_a_date(name) for name in layout.names]
    )
    wanted[-1] |= layout.header is None
    wanted &= first.seen > 0
    wanted[class_like(first.numbers, np.flatnonzero(first.seen == NOT_INTEGER).tolist())] = True
    return wanted | ((first.seen & _UNREAD) > 0)


def read_grid(pieces: Sequence[Piece], layout: Layout, options: Options, limits: Limits) -> Cells:
    check_size(sum(piece.most_rows(layout) for piece in pieces), layout.width, limits)
    grid = _Grid(pieces, layout, options)
    tallies = [part.tally for part in grid.parts]
    warnings = layout.warnings + account_for_rows(tallies, layout, options)
    if len(grid.numbers) == 0:
        raise no_lines()
    return Cells(
        grid.numbers,
        grid.unread,
        grid.integers,
        grid.written,
        options,
        layout.header,
        typed=False,
        decimal=layout.decimal,
        lines=np.concatenate([tally.lines for tally in tallies]),
        warnings=warnings,
    )
