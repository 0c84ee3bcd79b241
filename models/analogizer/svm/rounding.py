"""How far rounding can move a decision value, and so which arithmetic is good enough.

With a kernel's exposure p and load q, rounding moves term j of f(xᵢ) = Σ βⱼk(xᵢ, xⱼ) by about
u·pᵢ·|βⱼ|qⱼ, where u is the unit roundoff. The multiples below are measured, not proved.
"""

import math
from enum import Enum

import numpy as np

from analogizer.compiled import compiled
from analogizer.kernels import Kernel
from analogizer.learner import Floats, Indices
from analogizer.svm.fitted import Coefficients

# A decision value is within VALUE_ERROR · max(1, |f|) of float64's.
VALUE_ERROR = 1e-3
_FLOAT32_RANGE = 1e15


class Precision(Enum):
    SINGLE = "float32"
    DOUBLE = "float64"
    DIFFERENCES = "float64, with distances from differences"

    @property
    def dtype(self) -> type[np.floating]:
        return np.float32 if self is Precision.SINGLE else np.float64

    @property
    def unit(self) -> float:
        return 2.0**-24 if self is Precision.SINGLE else 2.0**-53

    def allowance(self, tol: float) -> float:
        """The most u·p·Σ|β|q may be. Nothing checks float64, so there it is far below `tol`."""
        return 1e-2 if self is Precision.SINGLE else min(1e-5, tol / 100)

    def origin(self, centre: Floats) -> Floats:
        """Differences need no centre, and subtracting one would round."""
        return np.zeros(len(centre)) if self is Precision.DIFFERENCES else centre

    def applied_to(self, kernel: Kernel) -> Kernel:
        return kernel.by_differences() if self is Precision.DIFFERENCES else kernel


@compiled()
def error_bound(mass: float, squares: float, width: float) -> float:
    """The error of a sum in units of u·pᵢ, given Σ and Σ² of its terms' |βⱼ|qⱼ.

    The first part covers errors that lean one way. The second covers those that are independent,
    which grow with the number of products in a measure, `width`.
    """
    return mass / 4 + (8 + math.sqrt(width)) * math.sqrt(squares)


@compiled()
def machine_errors(
    coefficients: Coefficients, loads: Floats, twins: Indices, width: float
) -> Floats:
    """Each machine's error in units of u·pᵢ. `loads` and `twins` have an entry for each row."""
    starts, rows, values, intercepts = coefficients
    errors, merged = np.empty(len(intercepts)), np.zeros(len(twins))
    for m in range(len(errors)):
        total = mass = squares = 0.0
        for t in range(starts[m], starts[m + 1]):
            size = values[t] * loads[rows[t]]
            total, mass = total + abs(values[t]), mass + abs(size)
            merged[twins[rows[t]]] += size  # Equal rows round alike, so their terms count as one.
        for t in range(starts[m], starts[m + 1]):
            twin = twins[rows[t]]
            squares, merged[twin] = squares + merged[twin] * merged[twin], 0.0
        # The query's own rounding scales all terms together, and near f = 0 they sum to −b.
        shared = 8 * mass * min(1.0, (1 + abs(intercepts[m])) / max(total, 1.0))
        errors[m] = error_bound(mass, squares, width) + shared
    return errors


def twins_among(rows: Floats) -> Indices:
    """A number for each of the cast rows, which equal rows share."""
    mixture = np.sin(np.arange(1.0, rows.shape[1] + 1))
    with np.errstate(all="ignore"):
        keys = np.einsum("ij,j->i", rows, mixture)
        return np.unique(keys, return_inverse=True)[1]


def fits_float32(kernel: Kernel, norms: Floats) -> bool:
    """Whether the measures and the kernel's values are far from overflow and from underflow."""
    largest = norms.max(initial=0.0, keepdims=True)
    with np.errstate(all="ignore"):
        sizes = (largest[0], kernel.exposure(largest)[0] * kernel.load(largest)[0], kernel.gamma)
    return all(1 / _FLOAT32_RANGE < size < _FLOAT32_RANGE for size in sizes)
