"""The distances and similarities of kNN, measured exactly: float64, from the differences.

Every search ranks rows by `remoteness` and nothing else, so no method or batch changes an answer.
"""

import math
import sys
from dataclasses import dataclass

from analogizer.learner import Floats
from analogizer.simd.instructions import LANES
from analogizer.simd.loops import inlined, inner_loop
from analogizer.simd.power import power
from analogizer.simd.vectors import (
    largest,
    load_padded,
    maximum,
    splat,
    total,
    unequal,
)

EUCLIDEAN, MANHATTAN, CHEBYSHEV, MINKOWSKI, HAMMING, COSINE, DOT, PRECOMPUTED = range(8)
HUGE = sys.float_info.max


@dataclass(frozen=True)
class Metric:
    code: int
    similarity: bool = False

    @property
    def precomputed(self) -> bool:
        return self.code == PRECOMPUTED


METRICS = {
    "euclidean": Metric(EUCLIDEAN),
    "manhattan": Metric(MANHATTAN),
    "chebyshev": Metric(CHEBYSHEV),
    "minkowski": Metric(MINKOWSKI),
    "hamming": Metric(HAMMING),
    "precomputed": Metric(PRECOMPUTED),
    "cosine": Metric(COSINE, similarity=True),
    "dot": Metric(DOT, similarity=True),
    "precomputed_similarity": Metric(PRECOMPUTED, similarity=True),
}


def simplest(metric: str, p: float | None) -> tuple[int, float]:
    """The code and power to measure with. Three Minkowski distances have quicker names."""
    if metric != "minkowski":
        return METRICS[metric].code, 2.0
    p = 2.0 if p is None else float(p)
    return {1.0: MANHATTAN, 2.0: EUCLIDEAN, math.inf: CHEBYSHEV}.get(p, MINKOWSKI), p


@inner_loop
def _is_safe(power_sum: float) -> bool:
    """Whether a sum of powers neither overflowed nor lost terms that matter to underflow."""
    return 1e-140 < power_sum < 1e140


@inner_loop
def unit_for(size: float) -> float:
    """A power of two that brings `size` near 1, so that multiplying by it rounds nothing."""
    return math.ldexp(1.0, min(-math.frexp(size)[1], 1000))


@inner_loop
def magnitude(row: Floats) -> float:
    top = splat(0.0)
    for j in range(0, len(row), LANES):
        top = maximum(top, abs(load_padded(row, j)))
    return largest(top)


@inlined
def _sum_of_differences(code: int, a: Floats, b: Floats, unit: float) -> float:
    """The sum of squared, absolute or non-zero differences, or for Chebyshev the largest."""
    sums = splat(0.0)
    for j in range(0, len(a), LANES):
        x, y = load_padded(a, j), load_padded(b, j)
        if code == EUCLIDEAN:
            difference = (x - y) * unit
            sums += difference * difference
        elif code == MANHATTAN:
            sums += abs(x - y)
        elif code == HAMMING:
            sums += unequal(x, y)
        else:
            sums = maximum(sums, abs(x - y))
    return largest(sums) if code == CHEBYSHEV else total(sums)


@inlined
def _euclidean(a: Floats, b: Floats) -> float:
    squares = _sum_of_differences(EUCLIDEAN, a, b, 1.0)
    if _is_safe(squares):
        return math.sqrt(squares)
    widest = _sum_of_differences(CHEBYSHEV, a, b, 1.0)
    if widest == 0 or widest > HUGE:
        return widest
    unit = unit_for(widest)
    return math.sqrt(_sum_of_differences(EUCLIDEAN, a, b, unit)) / unit


@inner_loop
def _sum_of_powers(p: float, a: Floats, b: Floats, divisor: float) -> float:
    sums = splat(0.0)
    for j in range(0, len(a), LANES):
        differences = abs(load_padded(a, j) - load_padded(b, j))
        sums += power(differences if divisor == 1 else differences / divisor, p)
    return total(sums)


@inner_loop
def _minkowski(p: float, a: Floats, b: Floats) -> float:
    powers = _sum_of_powers(p, a, b, 1.0)
    if _is_safe(powers):
        return powers ** (1 / p)
    widest = _sum_of_differences(CHEBYSHEV, a, b, 1.0)
    if widest == 0 or widest > HUGE:
        return widest
    return widest * _sum_of_powers(p, a, b, widest) ** (1 / p)


@inner_loop
def products(a: Floats, a_unit: float, b: Floats, b_unit: float) -> tuple[float, float, float]:
    """a·b, a·a and b·b, after multiplying each row by its unit."""
    ab = aa = bb = splat(0.0)
    for j in range(0, len(a), LANES):
        x, y = load_padded(a, j) * a_unit, load_padded(b, j) * b_unit
        ab += x * y
        aa += x * x
        bb += y * y
    return total(ab), total(aa), total(bb)


@inner_loop
def _similarity(code: int, a: Floats, b: Floats) -> float:
    a_unit = b_unit = 1.0
    ab, aa, bb = products(a, a_unit, b, b_unit)
    if not (_is_safe(aa) and _is_safe(bb)):
        a_unit, b_unit = unit_for(magnitude(a)), unit_for(magnitude(b))
        ab, aa, bb = products(a, a_unit, b, b_unit)
        if code == DOT:
            return math.ldexp(ab, 2 - math.frexp(a_unit)[1] - math.frexp(b_unit)[1])
    if code == DOT or ab == 0:
        return ab
    return max(-1.0, min(ab / math.sqrt(aa * bb), 1.0))


@inner_loop
def remoteness(code: int, p: float, a: Floats, b: Floats) -> float:
    """The distance between two rows, or minus their similarity. It stops at ±HUGE."""
    if code == EUCLIDEAN:
        value = _euclidean(a, b)
    elif code == MINKOWSKI:
        value = _minkowski(p, a, b)
    elif code >= COSINE:
        value = -_similarity(code, a, b)
    else:
        value = _sum_of_differences(code, a, b, 1.0) / (len(a) if code == HAMMING else 1)
    return max(-HUGE, min(value, HUGE))
