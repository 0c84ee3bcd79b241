"""What a fitted learner offers the model that holds it."""

from collections.abc import Callable
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Arrays = dict[str, NDArray[Any]]

# share(name, build) returns build()'s arrays, perhaps read-only. The service passes one that keeps
# them in a mapped file, so that its workers build them once and hold one copy.
Share = Callable[[str, Callable[[], Arrays]], Arrays]


def unshared(name: str, build: Callable[[], Arrays]) -> Arrays:
    return build()


class Learner(Protocol):
    """A classifier over a finite float64 matrix, whose classes are 0 to n_classes - 1."""

    @property
    def kept(self) -> Indices:
        """The positions, ascending, of the training rows that the learner keeps."""

    def decide(self, X: Floats) -> Floats:
        """Decision values, (n_samples, n_classes). The label is the first largest."""

    def state(self) -> tuple[dict[str, Any], Arrays]:
        """JSON values and arrays that, with the kept rows, define the learner."""

    @classmethod
    def from_state(
        cls, meta: dict[str, Any], arrays: Arrays, kept_rows: Floats, share: Share = unshared
    ) -> Self:
        """Undo `state`; `kept_rows` is X[kept]. Raises InvalidModelFile if they do not fit."""
