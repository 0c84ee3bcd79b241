"""The compiled pass over a text file: it finds the cells and reads the plain numbers among them.

Reading cells as text with polars and then casting them takes three times as long as
`polars.read_csv`, and its own typing turns 01 into 1 and pads short rows. This loop is exact where
it answers, and leaves the rest (long numbers, words, involved quoting) to the libraries.
"""

from typing import cast

import numpy as np
from numpy.typing import NDArray

from analogizer.compiled import compiled
from analogizer.learner import Floats

Bytes = NDArray[np.uint8]
Offsets = NDArray[np.int64]

# What was seen in a column
TEXT, NOT_INTEGER, ZERO_PADDED, LONG_NUMBER = 1, 2, 4, 8
# Bytes that UTF-8 never has, which mark off cells that were split beforehand
NO_QUOTE, ROW_END, CELL_END = 0xFD, 0xFE, 0xFF
DECLINED = -1

# A mantissa under 2**53 times or over one of these is rounded once, and so correctly.
_POWERS = np.array([float(10**exponent) for exponent in range(23)])
_MOST_DIGITS = 15
# A literal 0 would have each helper compiled once more, for that constant.
_NONE = cast(int, np.int64(0))
_TAB, _LF, _CR, _SPACE, _PLUS, _MINUS, _ZERO, _E = b"\t\n\r +-0e"
# Nothing here allocates, and counting references to the text would double the time.
_LEAN = {"_nrt": False}


@compiled(forceinline=True, **_LEAN)
def _at(text: Bytes, position: int) -> int:
    # An unsigned index spares the check for counting from the end.
    return np.int64(text[np.uint64(position)])  # type: ignore[return-value]


@compiled(forceinline=True, **_LEAN)
def _digits(text: Bytes, position: int, value: int) -> tuple[int, int]:
    while np.uint64(_at(text, position) - _ZERO) < np.uint64(10):
        value = value * 10 + _at(text, position) - _ZERO
        position += 1
    return position, value


@compiled(forceinline=True, **_LEAN)
def _number(text: Bytes, start: int, decimal: int) -> tuple[int, float, int]:
    """Where the number at `start` ends, its value, and what it shows of its column."""
    sign = _at(text, start)
    first = start + ((sign == _MINUS) | (sign == _PLUS))
    end, mantissa = _digits(text, first, _NONE)
    n_digits, exponent, seen = end - first, 0, 0
    if _at(text, end) == decimal:
        point = end + 1
        end, mantissa = _digits(text, point, mantissa)
        n_digits, exponent, seen = n_digits + end - point, point - end, NOT_INTEGER
    elif n_digits > 1 and _at(text, first) == _ZERO:
        seen = NOT_INTEGER | ZERO_PADDED
    elif sign == _PLUS or (sign == _MINUS and mantissa == 0):
        seen = NOT_INTEGER
    if n_digits == 0:
        return start, np.nan, 0
    if _at(text, end) | 32 == _E:
        mark = _at(text, end + 1)
        first = end + 1 + ((mark == _MINUS) | (mark == _PLUS))
        last, power = _digits(text, first, _NONE)
        if 0 < last - first <= 4:
            end, exponent, seen = (
                last,
                exponent + (-power if mark == _MINUS else power),
                NOT_INTEGER,
            )
    if n_digits > _MOST_DIGITS or abs(exponent) >= len(_POWERS):
        return end, np.inf, seen | NOT_INTEGER | LONG_NUMBER
    value = mantissa / _POWERS[-exponent] if exponent < 0 else mantissa * _POWERS[exponent]
    return end, value * (1 - 2 * (sign == _MINUS)), seen


@compiled(**_LEAN)
def _odd_cell(
    text: Bytes, start: int, delimiter: int, row_end: int, quote: int
) -> tuple[int, int, int]:
    """The start and stop of a cell without padding or quotes, and the position after it."""
    while _at(text, start) != delimiter and _at(text, start) in (_SPACE, _TAB):
        start += 1
    quoted = _at(text, start) == quote
    start += quoted
    stop, closing = start, quote if quoted else delimiter
    while _at(text, stop) != closing and _at(text, stop) != row_end:
        stop += 1
    after = stop
    if quoted:
        if _at(text, stop) != quote:
            return start, stop, DECLINED
        after += 1
        while _at(text, after) != delimiter and _at(text, after) in (_SPACE, _TAB, _CR):
            after += 1
        if _at(text, after) != delimiter and _at(text, after) != row_end:
            return start, stop, DECLINED
    while stop > start and _at(text, stop - 1) in (_SPACE, _TAB, _CR):
        stop -= 1
    while start < stop and _at(text, start) in (_SPACE, _TAB):
        start += 1
    return start, stop, after


@compiled(**_LEAN)
def _is_missing(text: Bytes, start: int, stop: int, marks: Offsets) -> bool:
    packed = 0
    for position in range(start, min(stop, start + 8)):
        packed = packed << 8 | _at(text, position)
    found = False
    for mark in marks:
        found |= mark == packed
    return found and stop - start < 8


@compiled(**_LEAN)
def scan(
    text: Bytes,
    syntax: tuple[int, int, int, int],
    marks: Offsets,
    n_above: int,
    fewest: int,
    numbers: Floats,
    spans: Offsets,
    seen: Bytes,
    lengths: Offsets,
) -> int:
    """Read the rows of `text`, which ends with a row end, and return how many were kept.

    syntax: the bytes that are the delimiter, the row end, the quote and the decimal mark.
    marks: the texts that mean missing, each packed into an integer.
    The first `n_above` rows are passed over. So are those with no filled cell, with fewer cells
    than `fewest`, or with more than `numbers` is wide. These arrays are overwritten:
    numbers (rows, width): NaN for what is not a number, and infinity for a long one.
    spans (rows, width, 2): where each cell starts and stops.
    seen (width,): TEXT, NOT_INTEGER and so on, combined.
    lengths: each row's number of cells, negated if all are empty, or 0 if it is above.
    """
    delimiter, row_end, quote, decimal = syntax
    bare_decimal = NO_QUOTE if decimal == delimiter else decimal
    width = numbers.shape[1]
    position = n_kept = _NONE
    for row in range(len(lengths)):
        column = filled = 0
        while True:
            start = position
            stop, value, shown = _number(text, start, bare_decimal)
            position = stop + (_at(text, stop) == _CR)
            if _at(text, position) != delimiter and _at(text, position) != row_end:
                start, stop, position = _odd_cell(text, start, delimiter, row_end, quote)
                if position == DECLINED:
                    return DECLINED
                end, value, shown = _number(text, start, decimal)
                if end != stop:
                    value, shown = np.nan, 0 if _is_missing(text, start, stop, marks) else TEXT
            if column < width and row >= n_above:
                numbers[n_kept, column] = value
                spans[n_kept, column, 0], spans[n_kept, column, 1] = start, stop
                seen[column] |= shown
            filled |= stop - start
            column += 1
            position += 1
            if _at(text, position - 1) == row_end:
                break
        lengths[row] = 0 if row < n_above else column if filled else -column
        if fewest <= lengths[row] <= width:
            for absent in range(column, width):
                numbers[n_kept, absent] = np.nan
                spans[n_kept, absent, 0] = spans[n_kept, absent, 1] = 0
            n_kept += 1
    return n_kept


@compiled(**_LEAN)
def copy_cells(text: Bytes, spans: Offsets, out: Bytes) -> None:
    """Write the cells at `spans` (n, 2) into `out`, which is zeros, with a zero after each."""
    size = 0
    for cell in range(len(spans)):
        for position in range(spans[cell, 0], spans[cell, 1]):
            out[size] = _at(text, position)
            size += 1
        size += 1
