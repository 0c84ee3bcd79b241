"""Reads the commonest large body, {"rows": [[numbers], ...]}, straight into an array.

A JSON library makes a Python object of every number, which takes longer than predicting does.
Any other body is declined, and left to the library, which also words the faults.
"""

import re

import numpy as np
from numpy.typing import NDArray

from analogizer.learner import Floats
from analogizer.simd.loops import inlined, loop

Text = NDArray[np.uint8]

_OPENING = re.compile(rb'[ \t\r\n]*\{[ \t\r\n]*"(\w+)"[ \t\r\n]*:')
_SPACE, _OPEN, _CLOSE, _COMMA = b" [],"
_SPACE_BITS = sum(1 << code for code in b" \t\r\n")
_PLUS, _MINUS, _POINT, _ZERO, _NINE, _E = b"+-.09e"
_LOWER_CASE = 0x20
# The powers of ten that float64 holds exactly.
_POWERS = np.array([float(10**exponent) for exponent in range(23)])


def read_matrix(data: bytes, key: str, width: int, max_cells: int) -> Floats | None:
    """The rows under `key`, if it is the only key and they are `width` numbers each."""
    opening, data = _OPENING.match(data), data.rstrip(b" \t\r\n")
    # No loop below passes the closing brace, so none can leave the text.
    if opening is None or opening[1] != key.encode() or not data.endswith(b"}"):
        return None
    text = np.frombuffer(data, np.uint8)
    n_rows = int(np.count_nonzero(text == _OPEN)) - 1
    if not 0 < n_rows * width <= min(max_cells, len(data)):
        return None
    matrix = np.empty((n_rows, width))
    return matrix if _fill(matrix, text, opening.end()) else None


def warm_up() -> None:
    read_matrix(b'{"rows": [[0]]}', "rows", 1, 1)


@inlined
def _byte(text: Text, at: int) -> int:
    return text[np.uintp(at)]  # unsigned, to spare the check for a negative index


@inlined
def _past_space(text: Text, at: int) -> int:
    while _byte(text, at) <= _SPACE and _SPACE_BITS >> _byte(text, at) & 1:
        at += 1
    return at


@inlined
def _digits(text: Text, at: int, value: int) -> tuple[int, int]:
    """`value` with the digits from `at` appended, as far as int64 allows, and where they end."""
    while _ZERO <= _byte(text, at) <= _NINE and value < 10**17:
        value = 10 * value + (_byte(text, at) - _ZERO)
        at += 1
    return value, at


@inlined
def _halves(x: float) -> tuple[float, float]:
    """Veltkamp's split: two parts of 26 bits, whose products are exact."""
    spread = x * (2.0**27 + 1)
    high = spread - (spread - x)
    return high, x - high


@inlined
def _long_quotient(digits: int, power: float) -> float:
    """digits / power rounded once, though `digits` is over 53 bits. NaN if too close to call."""
    rounded = float(digits)
    quotient = rounded / power
    product = quotient * power
    (a, b), (c, d) = _halves(quotient), _halves(power)
    product_error = a * c - product + a * d + b * c + b * d
    correction = (rounded - product - product_error + (digits - int(rounded))) / power
    nearest = quotient + correction * (1 + 1e-14)
    return nearest if nearest == quotient + correction * (1 - 1e-14) else np.nan


@inlined
def _number(text: Text, at: int) -> tuple[float, int]:
    """The float64 nearest to the JSON number at `at`, or NaN to decline, and where it ends."""
    is_negative = _byte(text, at) == _MINUS
    start = at + is_negative
    digits, at = _digits(text, start, 0)
    is_valid = at == start + 1 or (at > start and text[start] != _ZERO)
    exponent = 0
    if _byte(text, at) == _POINT:
        start = at + 1
        digits, at = _digits(text, start, digits)
        exponent = start - at
        is_valid &= at > start
    if _byte(text, at) | _LOWER_CASE == _E:
        sign = _byte(text, at + 1)
        start = at + 1 + ((sign == _PLUS) | (sign == _MINUS))
        written, at = _digits(text, start, 0)
        exponent += -written if sign == _MINUS else written
        is_valid &= at > start
    if not is_valid or abs(exponent) >= len(_POWERS):
        value = np.nan
    elif digits > 2**53:
        value = _long_quotient(digits, _POWERS[-exponent]) if exponent <= 0 else np.nan
    else:
        value = digits / _POWERS[-exponent] if exponent < 0 else digits * _POWERS[exponent]
    return -value if is_negative else value, at


@loop
def _fill(matrix: Floats, text: Text, at: int) -> bool:
    n_rows, width = matrix.shape
    for row in range(n_rows):
        at = _past_space(text, at)
        if _byte(text, at) != (_COMMA if row else _OPEN):
            return False
        at = _past_space(text, at + 1)
        for column in range(width):
            if _byte(text, at) != (_COMMA if column else _OPEN):
                return False
            value, at = _number(text, _past_space(text, at + 1))
            if np.isnan(value):
                return False
            matrix[row, column] = value
            at = _past_space(text, at)
        if _byte(text, at) != _CLOSE:
            return False
        at += 1
    at = _past_space(text, at)
    return _byte(text, at) == _CLOSE and _past_space(text, at + 1) == len(text) - 1
