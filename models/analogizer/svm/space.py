"""The training rows under one kernel, at each precision that a fit may need."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analogizer.errors import InvalidInput
from analogizer.kernels import DECAY, GIVEN, Kernel
from analogizer.learner import Floats, Indices
from analogizer.parts import frozen, map_blocks
from analogizer.svm import exact
from analogizer.svm.fitted import Coefficients
from analogizer.svm.gram import ComputedGram, GivenGram, Gram, MeasuredGram
from analogizer.svm.points import Points, sums
from analogizer.svm.rounding import Precision, fits_float32
from analogizer.svm.terms import Terms

# Kernel values and their squares must stay finite when summed.
_LARGEST_VALUE = 1e140
_MOST_WORK_AT_ONCE = 4e10  # multiply-adds, during which a stop goes unnoticed
_FEW = 16  # rows, which are quicker taken singly than laid out for the tiles


class Rows:
    """The rows in float32 and float64, each made once and shared by kernels that centre alike."""

    def __init__(self, kernel: Kernel, X: Floats, spare_bytes: int = 0) -> None:
        self._kernel, self._X, self._spare_bytes = kernel, kernel.inputs(X), spare_bytes
        self._products: NDArray[Any] | None = None
        self.centre = kernel.centre(self._X)
        self._points: dict[Any, Points] = {}
        self._lock = threading.Lock()

    def points(self, dtype: Any) -> Points:
        with self._lock:
            if dtype not in self._points:
                self._points[dtype] = Points.of(self._kernel, self._X, self.centre, dtype)
            return self._points[dtype]

    @property
    def shares_products(self) -> bool:
        """Whether the rows are wide, and their dot products fit in `spare_bytes`."""
        points, size = self.points(np.float32), len(self._X) ** 2
        fits = 4 * size <= self._spare_bytes and size * self._X.shape[1] <= _MOST_WORK_AT_ONCE
        return fits and points.suits_blas(self._kernel)

    def products(self) -> NDArray[Any]:
        """The rows' dot products in float32, computed when first asked for."""
        rows = self.points(np.float32).rows[: len(self._X)]
        with self._lock, np.errstate(all="ignore"):
            if self._products is None:
                self._products = frozen(rows @ rows.T)
            return self._products

    def some(self, chosen: Indices, precision: Precision = Precision.DOUBLE) -> Points:
        origin = precision.origin(self.centre)
        return Points.of(self._kernel, self._X, origin, precision.dtype, chosen)


class Space:
    """Gives the kernel matrix of any of the rows. `precisions` lists those to try, quickest first.

    Rounding moves k(xᵢ, xⱼ) by about exposure[i] · load[j] units in the last place.
    """

    def __init__(
        self, kernel: Kernel, X: Floats, check: Callable[[], None], rows: Rows | None = None
    ) -> None:
        self.kernel, self._X, self._check = kernel, X, check
        self.precisions = [Precision.DOUBLE]
        if kernel.measure == GIVEN:
            self.rows = None
            sizes = map_blocks(lambda part: np.abs(X[part]).max(axis=1), len(X), _FEW)
            self.exposure = self.load = np.sqrt(np.concatenate(sizes))
        else:
            self.rows = rows or Rows(kernel, X)
            self._choose_precisions(self.rows)
        if not float(self.exposure.max()) * float(self.load.max()) < _LARGEST_VALUE:
            raise InvalidInput(
                "The kernel's values are too large to compute with. "
                "Scale the features, or lower gamma or degree."
            )

    def _choose_precisions(self, rows: Rows) -> None:
        with np.errstate(all="ignore"):
            norms = rows.points(np.float32).norms[: len(self._X)].astype(np.float64)
            if fits_float32(self.kernel, norms):
                self.precisions.insert(0, Precision.SINGLE)
            else:
                norms = rows.points(np.float64).norms[: len(self._X)]
            self.exposure, self.load = self.kernel.exposure(norms), self.kernel.load(norms)
        if self.kernel.shape == DECAY:
            self.precisions.append(Precision.DIFFERENCES)

    @property
    def width(self) -> float:
        """The multiply-adds in one measure. Infinite if the matrix is given."""
        return np.inf if self.rows is None else self.rows.points(np.float32).width(self.kernel)

    def outputs(self, support: Indices, beta: Floats, at: Indices, precision: Precision) -> Floats:
        """Σ beta · k(x, support) in float64, for the rows `at`."""
        if self.rows is None:
            return GivenGram(self._X, np.arange(len(self._X))).product(support, beta, at)
        if self.kernel.is_linear:
            w = beta @ self.rows.some(support).rows[: len(support)]
            return self.rows.some(at).rows[: len(at)] @ w
        if len(at) <= _FEW:
            X, out = frozen(self._X), np.empty((len(at), 1))
            terms = np.array([0, len(beta)]), np.arange(len(beta)), beta, np.zeros(1)
            machine = Coefficients(*map(frozen, terms))
            exact.evaluate(
                self.kernel.by_differences(), X, frozen(support), machine, frozen(X[at]), out
            )
            return out[:, 0]
        left, right = self.rows.some(support, precision), self.rows.some(at, precision)
        kernel, every = precision.applied_to(self.kernel), np.arange(len(support))
        return sums(kernel, left, every, Terms.of_one_sum(beta), 1, right, self._check)[0]

    def squared_radius(self, members: Indices) -> float:
        """The largest k(x, x), with x measured from the centre."""
        return float(np.abs(self.gram(members, self.precisions[0]).diagonal).max())

    def gram(self, members: Indices, precision: Precision) -> Gram:
        if self.rows is None:
            return GivenGram(self._X, members)
        if precision is not Precision.SINGLE:
            points = self.rows.some(members, precision)
        elif np.array_equal(members, np.arange(len(self._X))):
            points = self.rows.points(np.float32)
        else:
            points = self.rows.points(np.float32).take(members)
        if precision is Precision.SINGLE and self.rows.shares_products:
            return MeasuredGram(self.kernel, points, self._check, self.rows.products, members)
        return ComputedGram(precision.applied_to(self.kernel), points, self._check)
