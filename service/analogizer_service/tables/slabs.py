"""A block of text as even rows, and the plain numbers in it."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from analogizer.learner import Floats, Indices
from analogizer.table import Options
from analogizer.table.cells import Flags
from analogizer.table.numbers import MISSING, ZERO_PADDED, missing_marks
from analogizer_service.tables.blocks import Block
from analogizer_service.tables.layout import Layout

# An integer of n characters that is written plainly is at least _LEAST[n], and under _LEAST[n + 1].
_LEAST = np.array([0, 0, *10.0 ** np.arange(1, 16), np.inf, np.inf])


@dataclass(slots=True)
class Slab:
    """Cell j of row i is `cells[first + i * stride + j]`.

    `uneven` has a line for each row of another width: its position, its line and its length.
    """

    cells: pl.Series
    first: int
    stride: int
    width: int
    lines: Indices
    uneven: Indices
    n_empty: int

    def grid(self, flat: np.ndarray) -> np.ndarray:
        """A value for each of `cells`, as (rows, width)."""
        shape, size = (len(self.lines), self.width), flat.itemsize
        return np.lib.stride_tricks.as_strided(
            flat[self.first :], shape, (self.stride * size, size)
        )

    def at(self, rows: Indices, columns: Indices) -> pl.Series:
        return self.cells.gather((self.first + rows * self.stride + columns).ravel())

    def columns(self, columns: Indices) -> pl.Series:
        """Their cells, one column after another."""
        return self.at(np.arange(len(self.lines)), columns[:, None])


def even_rows(block: Block, layout: Layout, options: Options) -> Slab:
    """The rows of the table itself: none above it, none empty, and none of another width."""
    cells, starts, lengths, width = block.cells, block.starts, block.lengths, layout.width
    wanted = (block.lines >= layout.first_line) & (lengths > 0)
    empty = _empty_rows(block, wanted)
    wanted &= ~empty
    odd = wanted & (lengths != width)
    uneven = np.stack([wanted.cumsum() - 1, block.lines, lengths], axis=1)[odd]
    wanted &= lengths <= width if options.ragged == "pad" else ~odd
    n_empty = int(np.count_nonzero(empty & (lengths == width)))
    starts, lengths, lines = starts[wanted], lengths[wanted], block.lines[wanted]
    steps = np.diff(starts)
    if len(lines) and (lengths == width).all() and (steps == steps[:1]).all():
        stride = int(steps[0]) if len(steps) else width
        return Slab(cells, int(starts[0]), stride, width, lines, uneven, n_empty)
    within = np.arange(width)
    positions = np.where(within < lengths[:, None], starts[:, None] + within, len(cells))
    cells = cells.extend_constant(None, 1).gather(positions.ravel())
    return Slab(cells, 0, width, width, lines, uneven, n_empty)


def _empty_rows(block: Block, wanted: Flags) -> Flags:
    empty = np.zeros_like(wanted)
    firsts = block.cells.gather(block.starts[wanted])
    if (firsts.fill_null("") == "").any():
        filled = (block.cells.fill_null("") != "").to_numpy()
        before = np.concatenate([[0], filled.cumsum()])
        empty = wanted & (before[block.starts + block.lengths] == before[block.starts])
    return empty


def read_plain_numbers(
    slab: Slab, layout: Layout, options: Options, out: Floats
) -> tuple[Flags, Flags]:
    """Fill `out`. Say which columns have other cells, and which have only plain integers."""
    cells = slab.cells
    if layout.decimal == ",":
        cells = cells.str.replace_many([".", ","], ["·", "."])
    numbers = cells.cast(pl.Float64, strict=False)
    if options.missing:
        numbers = numbers.set(slab.cells.is_in(options.missing).fill_null(False), None)
    out[:] = slab.grid(numbers.to_numpy())
    unread = np.zeros(slab.width, bool)
    blank = ~np.isfinite(out)
    if (gaps := np.flatnonzero(blank)).size:
        rows, columns = np.divmod(gaps, slab.width)
        out[rows, columns] = np.nan
        marks = list(missing_marks(options.missing, MISSING))
        unread[columns[~slab.at(rows, columns).is_in(marks).fill_null(True).to_numpy()]] = True
    whole, integers = _integers(slab, out, blank, unread)
    if (loose := np.flatnonzero(whole & ~integers)).size:
        padded = slab.columns(loose).str.contains(ZERO_PADDED).fill_null(False).to_numpy()
        unread[loose] |= padded.reshape(len(loose), -1).any(axis=1)
    return unread, integers


def _integers(slab: Slab, numbers: Floats, blank: Flags, unread: Flags) -> tuple[Flags, Flags]:
    """The columns of whole numbers, and those among them that are written plainly."""
    whole = ~unread & ((numbers[:4] == np.rint(numbers[:4])) | blank[:4]).all(axis=0)
    integers = np.zeros_like(whole)
    if not (columns := np.flatnonzero(whole)).size:
        return whole, integers
    if len(columns) > slab.width / 2:
        columns = np.arange(slab.width)
        sizes = slab.grid(slab.cells.str.len_bytes().fill_null(0).to_numpy())
    else:
        sizes = slab.columns(columns).str.len_bytes().fill_null(0).to_numpy()
        sizes, numbers, blank = (
            sizes.reshape(len(columns), -1).T,
            numbers[:, columns],
            blank[:, columns],
        )
    whole[columns] &= ((numbers == np.rint(numbers)) | blank).all(axis=0)
    digits = np.minimum(sizes - (numbers < 0), len(_LEAST) - 2).astype(np.intp)
    size = np.abs(numbers)
    plain = (size >= _LEAST.take(digits)) & (size < _LEAST[1:].take(digits))
    integers[columns] = whole[columns] & (plain | blank).all(axis=0)
    return whole, integers
