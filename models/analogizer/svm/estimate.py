"""Decision values by the quickest arithmetic, each with a bound on its error."""

import numpy as np

from analogizer.kernels import DECAY, Kernel
from analogizer.learner import Arrays, Floats, Indices, Share
from analogizer.parts import frozen, map_parts
from analogizer.svm import exact, points
from analogizer.svm.fitted import Coefficients
from analogizer.svm.points import Points
from analogizer.svm.rounding import (
    VALUE_ERROR,
    Precision,
    fits_float32,
    machine_errors,
    twins_among,
)
from analogizer.svm.terms import Terms

# Fewer queries than this would leave most of a panel empty, so support vectors fill the panels.
_FEW = 12
_BLOCK = 512
_PRECISIONS = list(Precision)


class Estimate:
    """Rows with the same label serve the same machines, so they are laid side by side."""

    def __init__(
        self,
        kernel: Kernel,
        rows: Floats,
        labels: Indices,
        centre: Floats,
        coefficients: Coefficients,
        share: Share,
    ) -> None:
        order = np.argsort(labels, kind="stable")
        arrays = share("svm-estimate", lambda: _prepare(kernel, rows, order, centre, coefficients))
        arrays = {name: frozen(array) for name, array in arrays.items()}
        self._precision = _PRECISIONS[arrays["precision"].item()]
        self._kernel, self._centre = (
            self._precision.applied_to(kernel),
            self._precision.origin(centre),
        )
        self._support = Points(
            arrays["rows"], arrays["norms"], len(rows), arrays["nonzeros"].item()
        )
        if "panels" in arrays:
            self._support.panels = arrays["panels"]
        self._terms = Terms(*(arrays[name] for name in Terms._fields))
        self._ordered = coefficients._replace(rows=arrays["places"])
        self._errors, self._largest_error = arrays["errors"], float(arrays["errors"].max())
        self._counting = np.arange(len(rows))
        self._exact_kernel = kernel.by_differences()
        self._exact_model = rows, frozen(self._counting), coefficients

    def values(self, X: Floats, harmless: float) -> tuple[Floats, Floats]:
        """As `Expansion.values`."""
        values, exposure = np.empty((len(X), len(self._errors))), np.empty(len(X))

        def evaluate(part: slice) -> None:
            for start in range(part.start, part.stop, _BLOCK):
                block = slice(start, min(start + _BLOCK, part.stop))
                self._evaluate(X[block], harmless, values[block], exposure[block])

        cost = self._support.count * (self._support.width(self._kernel) + 16)
        with np.errstate(all="ignore"):
            map_parts(evaluate, len(X), cost if len(X) > _FEW else 0)
            return values, exposure * self._largest_error

    def _evaluate(self, X: Floats, harmless: float, values: Floats, exposure: Floats) -> None:
        kernel, support, dtype = self._kernel, self._support, self._precision.dtype
        queries = Points.of(kernel, X, self._centre, dtype)
        if len(X) <= _FEW:
            tile = np.empty((len(X), len(support.rows)), dtype)
            points.fill(kernel, queries, np.arange(len(X)), support, tile)
            for line, out in zip(tile, values, strict=True):
                exact.weigh_row(self._ordered, line.astype(np.float64), out)
        else:
            sums = points.sums(
                kernel, support, self._counting, self._terms, values.shape[1], queries
            )
            np.add(sums.T, self._ordered.intercepts, out=values)
        exposure[:] = kernel.exposure(queries.norms[: len(X)])
        exact.settle(
            self._exact_kernel, X, *self._exact_model, exposure, self._errors, harmless, values
        )


def _prepare(
    kernel: Kernel, rows: Floats, order: Indices, centre: Floats, coefficients: Coefficients
) -> Arrays:
    """The support vectors and their terms, in the first precision whose errors are small enough."""
    coefficients = coefficients._replace(rows=frozen(np.argsort(order).take(coefficients.rows)))
    for precision in _PRECISIONS[: 3 if kernel.shape == DECAY else 2]:
        support = Points.of(kernel, rows, precision.origin(centre), precision.dtype, order)
        norms = support.norms[: len(rows)].astype(np.float64)
        if precision is Precision.SINGLE and not fits_float32(kernel, norms):
            continue
        with np.errstate(all="ignore"):
            load = np.ones(len(rows)) if precision is Precision.DIFFERENCES else kernel.load(norms)
            twins = twins_among(support.rows[: len(rows)])
            errors = precision.unit * machine_errors(coefficients, load, twins, support.nonzeros)
            if errors.max() * kernel.exposure(norms).mean() <= VALUE_ERROR:
                break
    terms = Terms.of(coefficients, len(rows))
    by_blas = support.suits_blas(precision.applied_to(kernel))
    return {
        "precision": np.array([_PRECISIONS.index(precision)]),
        "rows": support.rows,
        "norms": support.norms,
        "nonzeros": np.array([support.nonzeros]),
        "places": coefficients.rows,
        "errors": errors,
        **terms._asdict(),
        **({} if by_blas else {"panels": support.panels}),
    }
