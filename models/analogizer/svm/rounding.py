"""How far rounding can move a decision value, and so which arithmetic is good enough.

With a kernel's exposure p and load q, rounding moves term j of f(xᵢ) = Σ βⱼk(xᵢ, xⱼ) by about
u·pᵢ·|βⱼ|qⱼ, where u is the unit roundoff. The multiples below are measured, not proved.
"""

from enum import Enum

import numpy as np

from analogizer.kernels import Kernel
from analogizer.learner import Floats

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

    def applied_to(self, kernel: Kernel) -> Kernel:
        return kernel.by_differences() if self is Precision.DIFFERENCES else kernel


def error_bound(total: Floats | float, squares: Floats | float) -> Floats:
    """The error of a sum in units of u·pᵢ, given Σ and Σ² of its terms' |βⱼ|qⱼ.

    The first part covers errors that all lean one way, as those of repeated rows do. The second
    covers a sum that a few terms dominate, where nothing averages out.
    """
    return total + 16 * np.sqrt(squares)


def fits_float32(kernel: Kernel, norms: Floats) -> bool:
    """Whether the measures and the kernel's values are far from overflow and from underflow."""
    largest = norms.max(initial=0.0, keepdims=True)
    with np.errstate(all="ignore"):
        sizes = (largest[0], kernel.exposure(largest)[0] * kernel.load(largest)[0], kernel.gamma)
    return all(1 / _FLOAT32_RANGE < size < _FLOAT32_RANGE for size in sizes)
