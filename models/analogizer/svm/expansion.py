"""Evaluating f(x) = Σ βⱼk(x, xⱼ) + b for every machine, which all share their kernel values."""

from functools import cached_property

import numpy as np

from analogizer.kernels import GIVEN, Kernel
from analogizer.learner import Arrays, Floats, Indices, Share, unshared
from analogizer.linear import Weights, lay_weights, require_finite, weighted_values
from analogizer.parts import frozen, map_parts
from analogizer.svm import exact
from analogizer.svm.estimate import Estimate
from analogizer.svm.fitted import Coefficients, Fitted

# Up to this many multiply-adds, the exact loop is done before the quick ones have started.
EXACT_WORK = 350_000


class Expansion:
    """Machines over `rows`, the support vectors. A precomputed kernel reads columns instead."""

    def __init__(
        self, kernel: Kernel, rows: Floats, fitted: Fitted, share: Share = unshared
    ) -> None:
        kept, centre, coefficients = fitted.kept, fitted.centre, fitted.coefficients
        self.kernel, self.centre = kernel, frozen(centre)
        self.coefficients = Coefficients(*map(frozen, coefficients))
        self._exact_kernel = kernel.by_differences()
        given = kernel.measure == GIVEN
        self._rows = frozen(np.empty((len(centre), 0)) if given else rows)
        self._every = frozen(kept if given else np.arange(len(kept)))
        self.exact_model = self._exact_kernel, self._rows, self._every, self.coefficients
        self.row_cost = len(kept) * (self._rows.shape[1] + 8) + 2 * len(coefficients.values) + 1
        self._labels, self._share = fitted.labels, share
        self._estimable = not (given or kernel.is_linear or len(kept) == 0)
        if kernel.is_linear:
            self.weights = share("svm-weights", self._sum_weights)["weights"]
            self.row_cost = self.weights.size + 8 * len(self.weights)

    @cached_property
    def laid_weights(self) -> Weights:
        return lay_weights(self.weights, self.coefficients.intercepts, self.centre)

    def prepare(self) -> None:
        """Build now what the first large batch would otherwise wait for."""
        if self._estimable:
            _ = self._estimate

    @cached_property
    def _estimate(self) -> Estimate:
        model = self._rows, self._labels, self.centre, self.coefficients
        return Estimate(self.kernel, *model, self._share)

    def values(self, X: Floats, harmless: float = 0.0) -> tuple[Floats, Floats | None]:
        """Each machine's f(x), and each row's largest error: None if exact.

        A value has the right sign, unless it and its error are both below `harmless`.
        """
        if not self._estimable or len(X) * self.row_cost <= EXACT_WORK:
            return self.exact_values(X), None
        values, errors = self._estimate.values(frozen(X), harmless)
        return require_finite(values), errors

    def exact_values(self, X: Floats) -> Floats:
        if self.kernel.is_linear:
            return weighted_values(self.kernel.inputs(X), self.laid_weights)
        X, values = frozen(X), np.empty((len(X), len(self.coefficients.intercepts)))

        def evaluate(part: slice) -> None:
            exact.evaluate(*self.exact_model, X[part], values[part])

        map_parts(evaluate, len(X), 8 * self.row_cost, multiple=1)
        return require_finite(values)

    def terms(self, X: Floats, machine: int) -> tuple[Indices, Floats]:
        """The machine's support vectors, and βⱼk(x, xⱼ) for each query and each of them."""
        span = self.coefficients.span(machine)
        positions = self.coefficients.rows[span]
        X, chosen = frozen(self.kernel.inputs(X)), frozen(self._every[positions])
        terms = np.empty((len(X), len(chosen)))

        def evaluate(part: slice) -> None:
            for i in range(part.start, part.stop):
                terms[i] = exact.kernel_values(self._exact_kernel, X[i], self._inputs, chosen)

        map_parts(evaluate, len(X), 8 * len(chosen) * (self._rows.shape[1] + 8), multiple=1)
        with np.errstate(all="ignore"):
            return positions, require_finite(terms * self.coefficients.values[span])

    @cached_property
    def _inputs(self) -> Floats:
        return frozen(self.kernel.inputs(self._rows))

    def _sum_weights(self) -> Arrays:
        _, positions, values, intercepts = self.coefficients
        weights = np.empty((len(intercepts), len(self.centre)))
        for machine in range(len(intercepts)):
            span = self.coefficients.span(machine)
            weights[machine] = values[span] @ (self._inputs[positions[span]] - self.centre)
        return {"weights": weights}
