"""Rows made ready for a kernel, and the kernel values between two sets of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analogizer.kernels import EXPANDED, MANHATTAN, Kernel
from analogizer.learner import Floats, Indices
from analogizer.parts import aligned_empty, frozen, map_parts
from analogizer.svm import tiles
from analogizer.svm.terms import Terms
from analogizer.svm.tiles import CHUNK, PADDING, PANEL_BYTES

# Up to this many non-zeros in a row, the panel loops beat BLAS.
NARROW = 64
_VERY_NARROW, _CACHED_BYTES = 40, 640 << 10
_TILE = 512  # the side of a BLAS tile


def padded(count: int) -> int:
    return -(-count // PADDING) * PADDING


@dataclass
class Points:
    """Centred rows in float32 or float64. Arrays are padded to a whole number of panels."""

    rows: NDArray[Any]
    norms: NDArray[Any]
    count: int
    nonzeros: float  # in the average row

    @classmethod
    def of(
        cls, kernel: Kernel, X: Floats, centre: Floats, dtype: Any, chosen: Indices | None = None
    ) -> "Points":
        """All of X, or its chosen rows."""
        picks = np.arange(len(X)) if chosen is None else chosen
        count, n_features = len(picks), X.shape[1]
        rows, norms = np.empty((padded(count), n_features), dtype), np.zeros(padded(count), dtype)
        X, centre, manhattan = frozen(X), frozen(centre), kernel.measure == MANHATTAN
        rows[count:] = 0

        def convert(part: slice) -> int:
            return tiles.centre_rows(X, picks[part], centre, manhattan, rows[part], norms[part])

        nonzeros = sum(map_parts(convert, count, 8 * n_features))
        return cls(frozen(rows), frozen(norms), count, nonzeros / max(count, 1))

    def take(self, chosen: Indices) -> "Points":
        picks = np.zeros(padded(len(chosen)), np.int64)
        picks[: len(chosen)] = chosen
        rows, norms = self.rows.take(picks, axis=0), self.norms.take(picks)
        return Points(frozen(rows), frozen(norms), len(chosen), self.nonzeros)

    @cached_property
    def panels(self) -> NDArray[np.floating]:
        n_rows, n_features = self.rows.shape
        width = PANEL_BYTES // self.rows.itemsize
        panels = aligned_empty((n_rows // width, n_features, width), self.rows.dtype)
        tiles.lay_panels(self.rows, panels)
        return frozen(panels)

    def width(self, kernel: Kernel) -> float:
        """The multiply-adds in one measure."""
        n_features = self.rows.shape[1]
        return self.nonzeros if self.skips_zeros(kernel) else n_features

    def skips_zeros(self, kernel: Kernel) -> bool:
        return kernel.measure <= EXPANDED and self.nonzeros <= NARROW

    def suits_single_rows(self, kernel: Kernel) -> bool:
        """Whether one kernel row at a time is as cheap as many: each reads all the panels."""
        return self.width(kernel) <= (NARROW if self.rows.nbytes <= _CACHED_BYTES else _VERY_NARROW)

    def suits_blas(self, kernel: Kernel) -> bool:
        return kernel.measure <= EXPANDED and self.nonzeros > NARROW


def fill(kernel: Kernel, left: Points, chosen: Indices, right: Points, out: NDArray[Any]) -> None:
    """out[r, j] = k(left row chosen[r], right row j). `out` is C-ordered and as wide as `right`."""
    if right.suits_blas(kernel):
        rows = left.rows.take(chosen, axis=0)

        def multiply(part: slice) -> None:
            with np.errstate(all="ignore"):
                np.matmul(rows, right.rows[part].T, out=out[:, part])

        map_parts(multiply, len(right.rows), rows.size)
        tiles.shape(kernel, out, left.norms, chosen, right.norms, 0)
        return
    panels = right.panels

    def fill_part(part: slice) -> None:
        tiles.fill(kernel, left.rows, left.norms, chosen[part], panels, right.norms, out[part])

    map_parts(fill_part, len(chosen), right.count * (right.width(kernel) + 16), multiple=8)


def sums(
    kernel: Kernel,
    left: Points,
    chosen: Indices,
    terms: Terms,
    n_sums: int,
    right: Points,
    check: Callable[[], None] = lambda: None,
) -> Floats:
    """(n_sums, right.count): each sum of `terms` over the chosen left rows, at each right row."""
    out = np.zeros((n_sums, len(right.rows)))
    runs = tuple(map(frozen, terms))
    panels = None if left.suits_blas(kernel) else right.panels

    def add_part(part: slice) -> None:
        check()
        if panels is None:
            _add_by_blas(kernel, left, chosen, runs, right, part, out)
        else:
            tiles.add_sums(
                kernel, left.rows, left.norms, chosen, runs, panels, right.norms,
                part.start, part.stop, out,
            )  # fmt: skip

    map_parts(add_part, len(right.rows), len(chosen) * (left.width(kernel) + 16))
    return out[:, : right.count]


def _add_by_blas(
    kernel: Kernel,
    left: Points,
    chosen: Indices,
    runs: Any,
    right: Points,
    part: slice,
    out: Floats,
) -> None:
    whole = len(chosen) == left.count and bool((np.diff(chosen) == 1).all())
    for start in range(0, len(chosen), _TILE):
        some = chosen[start : start + _TILE]
        rows = left.rows[start : start + len(some)] if whole else left.rows.take(some, axis=0)
        for first in range(part.start, part.stop, _TILE):
            with np.errstate(all="ignore"):
                tile = rows @ right.rows[first : min(first + _TILE, part.stop)].T
            tiles.shape(kernel, tile, left.norms, some, right.norms, first)
            for line in range(0, len(some), CHUNK):
                tiles.add_terms(runs, (start + line) // CHUNK, tile[line:], out, first)
