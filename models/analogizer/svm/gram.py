"""The kernel matrix of a problem, as the solver sees it: never whole, unless it was given so."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from analogizer.kernels import DECAY, Kernel
from analogizer.learner import Floats, Indices
from analogizer.parts import aligned_empty, frozen
from analogizer.svm import points, tiles
from analogizer.svm.points import Points, padded
from analogizer.svm.terms import Terms


class Gram(Protocol):
    @property
    def size(self) -> int: ...

    @property
    def dtype(self) -> np.dtype[Any]: ...

    @property
    def cost(self) -> float:
        """The work in one entry, in multiply-adds."""

    @property
    def is_linear(self) -> bool:
        """Whether a product costs one pass over the rows, however many are chosen."""

    @property
    def diagonal(self) -> Floats: ...

    def take(self, chosen: Indices) -> "Gram":
        """K[chosen][:, chosen]"""

    def in_float64(self) -> "Gram":
        """The matrix of the same rows, without the noise of float32 arithmetic."""

    def fill(self, chosen: Indices, out: NDArray[Any]) -> None:
        """out[:, :size] = K[chosen]. `out` is padded, and its padding becomes finite."""

    def product(self, chosen: Indices, weights: Floats, at: Indices | None = None) -> Floats:
        """weights @ K[chosen][:, at]"""


@dataclass
class ComputedGram:
    """Entries are computed from the rows whenever they are needed."""

    kernel: Kernel
    points: Points
    check: Callable[[], None]

    @property
    def size(self) -> int:
        return self.points.count

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.points.rows.dtype

    @property
    def cost(self) -> float:
        return self.points.width(self.kernel)

    @property
    def is_linear(self) -> bool:
        return self.kernel.is_linear

    @cached_property
    def diagonal(self) -> Floats:
        if self.kernel.shape == DECAY:
            return np.ones(self.size)
        norms = self.points.norms
        values = norms[None].copy()
        tiles.shape(self.kernel, values, norms, np.zeros(1, np.int64), norms, 0)
        return values[0, : self.size].astype(np.float64)

    def take(self, chosen: Indices) -> "ComputedGram":
        return replace(self, points=self.points.take(chosen))

    def in_float64(self) -> "ComputedGram":
        rows = self.points.rows[: self.size].astype(np.float64)
        wider = Points.of(self.kernel, rows, np.zeros(rows.shape[1]), np.float64)
        return ComputedGram(self.kernel, wider, self.check)

    def fill(self, chosen: Indices, out: NDArray[Any]) -> None:
        points.fill(self.kernel, self.points, chosen, self.points, out)

    def product(self, chosen: Indices, weights: Floats, at: Indices | None = None) -> Floats:
        if self.is_linear:
            rows = self.points.rows
            w = (weights @ rows.take(chosen, axis=0)).astype(self.dtype)
            values = rows[: self.size] @ w
            return (values if at is None else values[at]).astype(np.float64)
        right = self.points if at is None else self.points.take(at)
        terms = Terms.of_one_sum(weights)
        return points.sums(self.kernel, self.points, chosen, terms, 1, right, self.check)[0]


@dataclass
class MeasuredGram(ComputedGram):
    """Rows are shaped from the entries `members` of a matrix of dot products, which other gammas
    and pairs of classes share."""

    products: Callable[[], NDArray[Any]]
    members: Indices

    def take(self, chosen: Indices) -> "MeasuredGram":
        return replace(self, points=self.points.take(chosen), members=self.members[chosen])

    def fill(self, chosen: Indices, out: NDArray[Any]) -> None:
        tiles.gather(self.products(), self.members[chosen], self.members, out)
        tiles.shape(self.kernel, out, self.points.norms, chosen, self.points.norms, 0)


@dataclass
class GivenGram:
    """Entries are read from the rows and columns `members` of a float64 matrix."""

    matrix: Floats
    members: Indices
    dtype = np.dtype(np.float64)
    cost = 8.0
    is_linear = False

    @property
    def size(self) -> int:
        return len(self.members)

    @property
    def diagonal(self) -> Floats:
        return self.matrix.diagonal()[self.members]

    def take(self, chosen: Indices) -> "GivenGram":
        return GivenGram(self.matrix, self.members[chosen])

    def in_float64(self) -> "GivenGram":
        return self

    def fill(self, chosen: Indices, out: NDArray[Any]) -> None:
        tiles.gather(frozen(self.matrix), self.members[chosen], self.members, out)

    def product(self, chosen: Indices, weights: Floats, at: Indices | None = None) -> Floats:
        # As a sparse row, the weights take the matrix's rows where they lie.
        row = csr_array((weights, self.members[chosen], [0, len(chosen)]), (1, len(self.matrix)))
        total = (row @ self.matrix)[0]
        return total[self.members if at is None else self.members[at]]


class RowCache:
    """The rows of a Gram used so far. Row i is `table[slots[i]]`, if slots[i] ≥ 0."""

    def __init__(self, gram: Gram, capacity: int) -> None:
        self.gram = gram
        # Pages are taken only as rows are written, in order.
        self.table = aligned_empty((capacity, padded(gram.size)), gram.dtype)
        self.slots = np.full(gram.size, -1)
        self.used = 0
        self.is_lazy = isinstance(gram, ComputedGram) and gram.points.suits_single_rows(gram.kernel)

    @property
    def room(self) -> int:
        return len(self.table) - self.used

    @property
    def overflowed(self) -> bool:
        return self.room == 0 and self.used < self.gram.size

    def fetch(self, chosen: Indices) -> None:
        self.gram.fill(chosen, self._claim(chosen))

    def take(self, chosen: Indices) -> "RowCache":
        """A cache of the smaller Gram, which starts with the rows known here."""
        smaller = RowCache(self.gram.take(chosen), len(chosen))
        slots = self.slots[chosen]
        known = np.flatnonzero(slots >= 0)
        tiles.gather(frozen(self.table), slots[known], chosen, smaller._claim(known))
        return smaller

    def product(self, chosen: Indices, weights: Floats, at: Indices | None = None) -> Floats:
        """As the Gram's, computing only the rows that are not here."""
        missing = chosen[self.slots[chosen] < 0]
        if 0 < len(missing) <= self.room:
            self.fetch(missing)
        slots = self.slots[chosen]
        known = slots >= 0
        total = np.zeros(self.table.shape[1])
        tiles.add_rows(self.table, slots[known], weights[known], total)
        total = total[: self.gram.size] if at is None else total[at]
        if not known.all():
            total += self.gram.product(chosen[~known], weights[~known], at)
        return total

    def _claim(self, chosen: Indices) -> NDArray[Any]:
        start, self.used = self.used, self.used + len(chosen)
        self.slots[chosen] = np.arange(start, self.used)
        return self.table[start : self.used]
