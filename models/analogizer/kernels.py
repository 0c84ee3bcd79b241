"""The kernels, in one table shared by fitting and predicting, and the choice of gamma."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analogizer.errors import InvalidInput
from analogizer.learner import Floats, Indices

# What is measured between two rows. EXPANDED is the squared distance as ‖a‖² + ‖b‖² − 2a·b, which
# is quick but cancels; SQUARED is the same distance from differences. GIVEN is looked up.
DOT, EXPANDED, SQUARED, MANHATTAN, GIVEN = range(5)
# What is done to the measure m: m, exp(−γm), (γm + coef0)^degree, tanh(γm + coef0).
PLAIN, DECAY, POWER, TANH = range(4)

KERNELS = {
    "rbf": (EXPANDED, DECAY),
    "linear": (DOT, PLAIN),
    "poly": (DOT, POWER),
    "sigmoid": (DOT, TANH),
    "laplacian": (MANHATTAN, DECAY),
    "cosine": (DOT, PLAIN),
    "precomputed": (GIVEN, PLAIN),
}

_CENTRE_SAMPLE = 127
_BLOCK_CELLS = 1 << 18


class Kernel(NamedTuple):
    """k(a, b) = shape(measure(a, b)), in a form that compiled loops can take."""

    measure: int
    shape: int
    gamma: float
    coef0: float
    degree: int
    unit_rows: bool

    @classmethod
    def named(cls, name: str, gamma: float = 1.0, coef0: float = 0.0, degree: int = 3) -> "Kernel":
        return cls(*KERNELS[name], float(gamma), float(coef0), int(degree), name == "cosine")

    @property
    def is_linear(self) -> bool:
        return self.measure == DOT and self.shape == PLAIN

    @property
    def may_be_indefinite(self) -> bool:
        """Whether some rows give this kernel a matrix that is not positive semi-definite."""
        return self.shape == TANH or (self.shape == POWER and self.coef0 < 0 and self.degree > 1)

    def by_differences(self) -> "Kernel":
        """The same kernel, measured without cancellation."""
        return self._replace(measure=SQUARED) if self.measure == EXPANDED else self

    def inputs(self, X: Floats) -> Floats:
        """The rows that are measured: for cosine, scaled to length 1. A zero row stays zero."""
        if not self.unit_rows:
            return X
        X = X / np.maximum(np.abs(X).max(axis=1, keepdims=True), np.finfo(float).tiny)
        lengths = np.sqrt((X * X).sum(axis=1, keepdims=True))
        return X / np.where(lengths > 0, lengths, 1.0)

    def centre(self, X: Floats) -> Floats:
        """A point to measure from, where moving the origin changes at most the intercept."""
        if self.shape in (POWER, TANH):
            return np.zeros(X.shape[1])
        # A median ignores outliers and, being one of the values, keeps one-hot columns sparse.
        sample = X[:: math.ceil(len(X) / _CENTRE_SAMPLE)]
        return np.sort(sample, axis=0)[len(sample) // 2].copy()

    def exposure(self, norms: Floats) -> Floats:
        """Rounding moves k(xᵢ, xⱼ) by about exposure[i] · load[j] units in the last place.

        `norms` holds each centred row's measure from the origin: ‖x‖², or ‖x‖₁ for MANHATTAN.
        """
        # A row far from the centre is either far from xⱼ, where a decaying kernel vanishes, or as
        # far out as xⱼ is. So only xⱼ's own distance counts.
        return np.ones(len(norms)) if self.shape == DECAY else self.load(norms)

    def load(self, norms: Floats) -> Floats:
        """See `exposure`."""
        if self.shape == DECAY:
            return 1 + self.gamma * norms
        if self.shape == PLAIN:
            return np.sqrt(norms)
        reach = np.sqrt(self.gamma * norms + abs(self.coef0))
        if self.shape == TANH:
            return 1 + reach
        return math.sqrt(max(self.degree, 1)) * reach**self.degree


def resolve_gamma(gamma: float | str, X: Floats, y: Indices, weights: Floats | None) -> float:
    """Gamma as a number. `weights` are the rows' own, not the classes': 2 is a repeated row."""
    if not isinstance(gamma, str):
        return float(gamma)
    with np.errstate(all="ignore"):
        if gamma == "scale":
            spread = X.shape[1] * _variance(X, weights)
        else:
            spread = 2 * np.square(_median_gap(X, y, weights))
        value = float(1 / spread) if spread != 0 else 1.0
    if not 0 < value < math.inf:
        raise InvalidInput(
            f'The features are too large or too small to compute gamma "{gamma}". Scale them.',
            loc=["gamma"],
        )
    return value


def _variance(X: Floats, weights: Floats | None) -> np.float64:
    """The variance of all cells, a block at a time so that X is never copied."""
    mean = np.average(X.mean(axis=1), weights=weights)
    step = max(1, _BLOCK_CELLS // X.shape[1])
    blocks = (X[start : start + step] - mean for start in range(0, len(X), step))
    squares = np.concatenate([np.einsum("ij,ij->i", block, block) for block in blocks])
    return np.average(squares, weights=weights) / X.shape[1]


def _median_gap(X: Floats, y: Indices, weights: Floats | None) -> float:
    """The median non-zero distance from a row to the nearest row of another class, or 0."""
    from sklearn.neighbors import NearestNeighbors

    gaps = np.zeros(len(X))
    centred = X - Kernel.named("rbf").centre(X)
    for label in np.unique(y):
        own, others = centred[y == label], centred[y != label]
        nearest = NearestNeighbors(n_neighbors=1).fit(others).kneighbors(own, return_distance=False)
        gaps[y == label] = np.linalg.norm(own - others[nearest[:, 0]], axis=1)
    apart = gaps > 0
    if not apart.any():
        return 0.0
    return _weighted_median(
        gaps[apart], np.ones(apart.sum()) if weights is None else weights[apart]
    )


def _weighted_median(values: Floats, weights: NDArray[np.floating]) -> float:
    order = np.argsort(values)
    below = np.cumsum(weights[order])
    middle = [np.searchsorted(below, below[-1] / 2, side) for side in ("left", "right")]
    return float(values[order[middle]].mean())
