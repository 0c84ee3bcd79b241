"""Points in coordinates small enough for 16-bit integers or float32.

No step but the last can move two points apart: centring, clipping to a box or ball, and keeping
only the leading principal components with the length of the rest. The last, rounding, moves a
coordinate by at most half a unit. So a distance on the grid, less `slack`, is a lower bound.
"""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from analogizer.distances import CHEBYSHEV, EUCLIDEAN, HAMMING, HUGE, MANHATTAN, products
from analogizer.knn.duplicates import scrambled
from analogizer.learner import Arrays, Floats
from analogizer.parts import frozen
from analogizer.simd.loops import loop

Pairs = NDArray[np.int32]  # each element holds two int16 coordinates


class Grid:
    """`scale` is the number of grid units in one unit of the points.

    `axes` has a column for each coordinate. A last column of zeros stands for the rest's length.
    """

    def __init__(self, norm: int, centre: Floats, scale: float, axes: Floats | None = None) -> None:
        self.norm, self.centre, self.scale, self.axes = norm, frozen(centre), scale, axes
        self.radius = _radius(norm, len(centre))
        self.width = len(centre) if axes is None else axes.shape[1]
        self._has_rest = axes is not None and not axes[:, -1].any()

    @property
    def n_pairs(self) -> int:
        return (self.width + 1) // 2

    @property
    def slack(self) -> float:
        """The most that rounding to whole units adds to a distance, and one more for `error`."""
        rounding = {EUCLIDEAN: math.sqrt(self.width), MANHATTAN: self.width, CHEBYSHEV: 1}
        return 0.0 if self.norm == HAMMING else rounding[self.norm] + 1.0

    @property
    def error(self) -> float:
        """How far float64's rounding can move a point, as a share of its length."""
        error = 2.0**-51 * (1 if self.axes is None else 4 * self.axes.size)
        return math.sqrt(len(self.centre) * 2.0**-48) if self._has_rest else error

    @classmethod
    def around(cls, sample: Floats, norm: int) -> Self:
        """A grid with room beyond the sample, but not made coarse by a few far points."""
        middle = len(sample) // 2
        centre = np.partition(sample, middle, axis=0)[middle].copy()
        with np.errstate(over="ignore", under="ignore"):
            offsets = np.abs(sample - centre).clip(max=HUGE)
            sizes = offsets.max(axis=1)
            if norm == EUCLIDEAN:
                sizes = sizes * np.linalg.norm(offsets / sizes.clip(min=1e-290)[:, None], axis=1)
            sizes = np.sort(sizes[sizes > 0])
            # Distances crowd together in many dimensions, and need a finer grid to tell apart.
            room = np.clip(1000 / len(centre), 1.5, 16)
            extent = min(room * sizes[-1], 32 * sizes[len(sizes) * 9 // 10]) if len(sizes) else 1.0
        scale = _radius(norm, len(centre)) / float(np.clip(extent, 1e-280, 1e290))
        return cls(norm, centre, 1.0 if norm == HAMMING else scale)

    def along(self, axes: Floats) -> "Grid":
        """The same grid, keeping only these orthonormal rows and the length of the rest."""
        rest = np.zeros((int(len(axes) < len(self.centre)), len(self.centre)))
        return Grid(self.norm, self.centre, self.scale, np.vstack([axes, rest]).T.copy())

    def widened(self) -> "Grid":
        """For coordinates that stay floats, which can afford far more room."""
        return Grid(self.norm, self.centre, self.scale * 2.0**-30, self.axes)

    def arrays(self) -> Arrays:
        axes = {} if self.axes is None else {"axes": self.axes}
        return {"centre": self.centre, "scale": np.array([self.scale]), **axes}

    @classmethod
    def from_arrays(cls, norm: int, arrays: Arrays) -> Self:
        return cls(norm, arrays["centre"], float(arrays["scale"][0]), arrays.get("axes"))

    def coordinates(self, points: Floats) -> Floats:
        """In grid units, not yet rounded. `points` is read-only."""
        if self.norm == HAMMING:  # equal values get equal codes, and nothing else matters
            return (scrambled(points) >> 50).astype(np.float64)
        inside = np.empty(points.shape)
        _confine(points, self.centre, self.scale, self.radius, self.norm == EUCLIDEAN, inside)
        if self.axes is None:
            return inside
        head = inside @ self.axes
        if self._has_rest:
            _fill_in_rest(inside, head)
        return head


def _radius(norm: int, width: int) -> float:
    """The largest at which coordinates and their differences fit int16, and distances int32."""
    return 23_000 - math.sqrt(width) if norm == EUCLIDEAN else float(min(16_000, 10**9 // width))


def principal_axes(sample: Floats, count: int) -> Floats:
    """Orthonormal rows, close to the leading principal axes, by randomised subspace iteration."""
    basis: Any = sample.T @ np.random.default_rng(0).normal(size=(len(sample), count))
    basis = np.linalg.qr(sample.T @ (sample @ basis))[0]
    projected = sample @ basis
    return (basis @ np.linalg.eigh(projected.T @ projected)[1]).T[::-1]


@loop
def _confine(
    points: Floats, centre: Floats, scale: float, radius: float, ball: bool, inside: Floats
) -> None:
    for i in range(len(points)):
        point, out = points[i], inside[i]
        for j in range(len(out)):
            out[j] = max(-radius, min((point[j] - centre[j]) * scale, radius))
        length = math.sqrt(products(out, 1.0, out, 1.0)[0]) if ball else 0.0
        if length > radius:
            for j in range(len(out)):
                out[j] *= radius / length


@loop
def _fill_in_rest(whole: Floats, head: Floats) -> None:
    for i in range(len(whole)):
        rest = products(whole[i], 1.0, whole[i], 1.0)[0] - products(head[i], 1.0, head[i], 1.0)[0]
        head[i, -1] = math.sqrt(max(rest, 0.0))


@loop
def round_to_pairs(coordinates: Floats, pairs: Pairs) -> None:
    """Each row of `pairs` gets half the sum of squares, and then the rounded coordinates."""
    for i in range(len(coordinates)):
        row, rounded = coordinates[i], pairs[i].view(np.int16)[2:]
        rounded[-1] = 0  # an odd width leaves half a pair over
        squares = np.int32(0)
        for j in range(len(row)):
            value = np.int32(np.rint(row[j]))
            rounded[j] = value
            squares = np.int32(squares + value * value)
        pairs[i, 0] = squares // 2
