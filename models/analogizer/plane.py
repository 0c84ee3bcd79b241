"""The plane of the training rows' first two principal axes, in the learner's space."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from analogizer.errors import InvalidModelFile
from analogizer.features import LARGEST
from analogizer.learner import Arrays, Floats

# A picture needs no more rows than this, and a fit should not wait for it.
_MOST_ROWS = 2000
_MOST_CELLS = 1 << 19
_DIRECTIONS = 12
_ROUNDS = 6


@dataclass(frozen=True)
class Plane:
    """`axes` is (2, n_features). `spans` is (2, 3): each axis's low, high and share of variance."""

    mean: Floats
    axes: Floats
    spans: Floats

    @classmethod
    def through(cls, X: Floats) -> Self:
        n_rows = min(len(X), _MOST_ROWS, max(100, _MOST_CELLS // X.shape[1]))
        rows = X[np.sort(np.random.default_rng(0).choice(len(X), n_rows, replace=False))]
        mean = rows.mean(axis=0)
        rows -= mean
        unit = float(np.abs(rows).max()) or 1.0
        rows /= unit
        axes = np.zeros((2, X.shape[1]))
        axes[: min(2, X.shape[1])] = _leading_directions(rows)[:2]
        axes *= np.sign(axes[[0, 1], np.abs(axes).argmax(axis=1)])[:, None]
        placed = rows @ axes.T
        shares = (placed**2).sum(axis=0) / (np.vdot(rows, rows) or 1.0)
        ends = placed.min(axis=0) * unit, placed.max(axis=0) * unit
        return cls(mean, axes, np.column_stack([*ends, shares]))

    def state(self) -> tuple[dict[str, Any], Arrays]:
        return {}, {"mean": self.mean, "axes": self.axes, "spans": self.spans}

    @classmethod
    def from_state(cls, arrays: Arrays, width: int) -> Self:
        for name, shape in {"mean": (width,), "axes": (2, width), "spans": (2, 3)}.items():
            if arrays[name].shape != shape or not (np.abs(arrays[name]) <= LARGEST**1.5).all():
                raise InvalidModelFile("its principal axes do not match its columns")
        return cls(arrays["mean"], arrays["axes"], arrays["spans"])


def _leading_directions(rows: Floats) -> Floats:
    """The right singular vectors, largest first. Many columns are first narrowed by iteration."""
    basis = np.eye(rows.shape[1]) if rows.shape[1] <= 4 * _DIRECTIONS else None
    if basis is None:
        basis = np.random.default_rng(0).standard_normal((rows.shape[1], _DIRECTIONS))
        for _ in range(_ROUNDS):
            basis = np.linalg.qr(rows.T @ (rows @ basis))[0]
    narrowed = rows @ basis
    return (basis @ np.linalg.eigh(narrowed.T @ narrowed)[1]).T[::-1]
