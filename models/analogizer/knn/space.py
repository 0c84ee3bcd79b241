"""Every metric as a plain norm between points, so that one tree and one scan serve them all.

Rows are placed as points, such that a row within some remoteness of a query has its point within
`reach` of the query's point. Whatever lies farther out need not be measured.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from analogizer.distances import (
    CHEBYSHEV,
    COSINE,
    DOT,
    EUCLIDEAN,
    HAMMING,
    MANHATTAN,
    MINKOWSKI,
    magnitude,
    products,
    unit_for,
)
from analogizer.learner import Floats
from analogizer.parts import frozen
from analogizer.simd.loops import inlined, inner_loop, loop


@dataclass(frozen=True)
class Space:
    """`code` and `p` name the metric, and `norm` the distance between points.

    That distance is at most `stretch` times the metric's. For the dot product, `stretch` is the
    length of the longest row.
    """

    code: int
    p: float
    norm: int
    stretch: float

    @classmethod
    def of(cls, code: int, p: float, rows: Floats) -> Self:
        width = float(rows.shape[1])
        if code == MINKOWSKI:
            # Of the three norms, take the one that is closest to this power.
            norm, power = (MANHATTAN, 1) if p < 4 / 3 else (EUCLIDEAN, 2)
            if p > 4:
                return cls(code, p, CHEBYSHEV, 1.0)
            return cls(code, p, norm, width ** max(0, 1 / power - 1 / p))
        if code == DOT:
            return cls(code, p, EUCLIDEAN, _longest(frozen(rows)))
        norm = EUCLIDEAN if code == COSINE else code
        return cls(code, p, norm, width if code == HAMMING else 1.0)

    @property
    def terms(self) -> tuple[int, float, int, float]:
        """The fields, as a compiled search takes them."""
        return self.code, self.p, self.norm, self.stretch

    def place(self, X: Floats, are_queries: bool) -> Floats:
        """Similarities become distances on the unit sphere, where ‖u − v‖² = 2 − 2u·v.

        For the dot product all rows shrink alike, and one more coordinate lifts them onto it.
        """
        if self.code < COSINE:
            return X
        points = np.zeros((len(X), X.shape[1] + (self.code == DOT)))
        lifted = self.code == DOT and not are_queries
        _onto_sphere(frozen(X), self.stretch if lifted else 0.0, points)
        return frozen(points)


@inner_loop
def _length(row: Floats) -> tuple[float, float]:
    """A power of two, and the length of the row multiplied by it."""
    unit = unit_for(magnitude(row))
    return unit, math.sqrt(products(row, unit, row, unit)[0])


@loop
def _longest(rows: Floats) -> float:
    longest = 1e-290
    for i in range(len(rows)):
        unit, length = _length(rows[i])
        longest = max(longest, length / unit)
    return longest


@loop
def _onto_sphere(X: Floats, longest: float, points: Floats) -> None:
    for i in range(len(X)):
        unit, length = _length(X[i])
        factor = 1 / length if length else 0.0
        if longest:
            share = length / unit / longest if longest < np.inf else 0.0
            factor *= share
            points[i, X.shape[1]] = math.sqrt(max(0.0, 1 - share * share))
        for j in range(X.shape[1]):
            points[i, j] = X[i, j] * unit * factor


@inlined
def gain_for(code: int, stretch: float, query: Floats) -> float:
    """What turns this query's remoteness into the points' units; 0 if float64 cannot say."""
    if code != DOT:
        return stretch
    unit, length = _length(query)
    greatest = stretch * (length / unit)
    return 1 / greatest if 1e-280 < greatest < 1e280 and length / unit > 1e-290 else 0.0


@inlined
def reach(code: int, gain: float, width: int, key: float) -> float:
    """How far off the point of a row with remoteness `key` can be, rounding included."""
    rounding = 1e-12 + width * 2.0**-49
    if code < COSINE:
        return key * (1 + rounding) * gain + 1e-300
    return math.sqrt(2 + 2 * key * gain + rounding) if gain else np.inf
