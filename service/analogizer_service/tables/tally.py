"""The rows of a text file or a sheet that are refused or passed over, and what to say of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from analogizer.errors import AmbiguousTable
from analogizer.learner import Indices
from analogizer.table import Options
from analogizer.table.columns import shown
from analogizer_service.tables.layout import Layout

Lines = Sequence[int] | Indices


@dataclass(slots=True)
class Tally:
    """What became of a block's rows.

    lines: where each row of the table itself begins.
    uneven: the position, line and length of each row that has too few or too many cells.
    empty, headers: the lines passed over for having no filled cell, or for repeating the header.
    """

    lines: Indices
    uneven: Indices = field(default_factory=lambda: np.empty((0, 3), np.int64))
    empty: Lines = ()
    headers: Lines = ()

    @classmethod
    def of(cls, lines: Indices, lengths: Indices, fewest: int, width: int) -> "Tally":
        """`lengths` and `fewest` are those of `scanning.scan`."""
        kept = np.flatnonzero((lengths >= fewest) & (lengths <= width))
        odd = np.flatnonzero((lengths > 0) & (lengths != width))
        uneven = np.stack([kept.searchsorted(odd), lines[odd], lengths[odd]], axis=1)
        return cls(lines[kept], uneven, lines[lengths == -width])


def account_for_rows(tallies: list[Tally], layout: Layout, options: Options) -> list[str]:
    """Refuse uneven rows, or say what was done with them and with the other odd ones."""
    if options.ragged != "skip":
        _refuse_uneven(tallies, layout, options)
    done = "filled with missing values" if options.ragged == "pad" else "left out"
    return [
        *_warning("whose cells are all empty were passed over", [t.empty for t in tallies]),
        *_warning("that repeat the header were passed over", [t.headers for t in tallies]),
        *_warning(f"without {layout.width} cells were {done}", [t.uneven[:, 1] for t in tallies]),
    ]


def _warning(what: str, parts: Sequence[Lines]) -> list[str]:
    if not (n_rows := sum(map(len, parts))):
        return []
    return [f"Rows {what}: {n_rows:,}, from line {next(filter(len, parts))[0]}."]


def _refuse_uneven(tallies: list[Tally], layout: Layout, options: Options) -> None:
    before = 0
    for tally in tallies:
        refused = tally.uneven
        if options.ragged == "pad":
            refused = refused[refused[:, 2] > layout.width]
        if len(refused):
            row, line, length = refused[0].tolist()
            raise _ragged(before + row, line, length, layout)
        before += len(tally.lines)


def _ragged(row: int, line: int, length: int, layout: Layout) -> AmbiguousTable:
    names = layout.names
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
