"""What an SVM is asked to be."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

from analogizer.errors import InvalidInput
from analogizer.kernels import KERNELS, Kernel

_CHOICES = {
    "kernel": tuple(KERNELS),
    "loss": ("hinge", "squared_hinge", "hard_margin"),
    "multiclass": ("ovo", "ovr"),
    "formulation": ("dual", "kernel_features"),
}
_MAX_DEGREE = 1000


@dataclass(frozen=True)
class SVMSettings:
    """A field that the kernel or loss does not use is ignored."""

    kernel: str = "rbf"
    C: float = 1.0
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0
    tol: float = 1e-3
    loss: str = "hinge"
    multiclass: str = "ovo"
    formulation: str = "dual"

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            self._require(name, getattr(self, name) in choices, f"one of {', '.join(choices)}")
        for name in ("C", "gamma", "tol"):
            value = getattr(self, name)
            self._require(name, _is_finite(value) and value > 0, "a finite number above 0")
        self._require("coef0", _is_finite(self.coef0), "a finite number")
        whole = isinstance(self.degree, Integral) and 0 <= self.degree <= _MAX_DEGREE
        self._require("degree", whole, f"a whole number from 0 to {_MAX_DEGREE}")

    @property
    def kernel_function(self) -> Kernel:
        return Kernel.named(self.kernel, self.gamma, self.coef0, self.degree)

    def _require(self, name: str, holds: bool, expected: str) -> None:
        if not holds:
            raise InvalidInput(f"{name} must be {expected}, not {getattr(self, name)!r}.", [name])


def _is_finite(value: object) -> bool:
    return isinstance(value, Real) and math.isfinite(value)
