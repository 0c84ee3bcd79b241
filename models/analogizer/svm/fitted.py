"""What fitting leaves behind, in the plain arrays that a model file stores."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from analogizer.errors import InvalidModelFile
from analogizer.kernels import GIVEN, Kernel
from analogizer.learner import Arrays, Floats, Indices

NUMBER, N_TERMS, INTERCEPT = range(3)  # the first columns of `Solutions.figures`


class Coefficients(NamedTuple):
    """f(x) = intercepts[m] + Σ values[t] · k(x, row rows[t]), t from starts[m] to starts[m + 1]."""

    starts: Indices
    rows: Indices
    values: Floats
    intercepts: Floats

    @property
    def machines(self) -> Indices:
        """The machine of each term."""
        return np.repeat(np.arange(len(self.intercepts)), np.diff(self.starts))

    def span(self, machine: int) -> slice:
        return slice(self.starts[machine], self.starts[machine + 1])


class Solved(NamedTuple):
    """One machine: a term for each of its training rows `rows`, ascending, and its figures."""

    rows: Indices
    values: Floats
    slack: Floats
    at_bound: np.ndarray
    intercept: float
    objective: float
    kkt_gap: float
    squared_norm: float
    steps: int

    def flipped(self) -> "Solved":
        """The same machine with its classes exchanged."""
        rows, values, slack, at_bound, intercept = self[:5]
        return Solved(rows, -values, slack, at_bound, -intercept, *self[5:])

    def numbered(self, number: int) -> "Solutions":
        return Solutions(np.array([[number, len(self.rows), *self[4:]]], np.float64), *self[:4])


class Solutions(NamedTuple):
    """Several machines, with their terms end to end: thousands cost no more Python than one.

    `figures` has a line for each: its number, its count of terms, and the figures of `Solved`.
    """

    figures: Floats
    rows: Indices
    values: Floats
    slack: Floats
    at_bound: np.ndarray


@dataclass(frozen=True)
class Fitted:
    """Machine m owns the terms from starts[m] to starts[m + 1], whose `rows` point into `kept`.

    A linear kernel's intercepts go with rows and queries less `centre`.
    """

    kept: Indices
    labels: Indices
    centre: Floats
    starts: Indices
    rows: Indices
    values: Floats
    slack: Floats
    at_bound: np.ndarray
    intercepts: Floats
    objectives: Floats
    kkt_gaps: Floats
    squared_norms: Floats
    steps: Indices

    @classmethod
    def of(
        cls, parts: Sequence[Solutions], wanted: Indices, y: Indices, centre: Floats
    ) -> "Fitted":
        """The machines with the numbers `wanted`, in that order."""
        figures, *terms = map(np.concatenate, zip(*parts, strict=True))
        numbers, counts = figures[:, [NUMBER, N_TERMS]].T.astype(np.int64)
        by_number = numbers.argsort()
        order = by_number[numbers[by_number].searchsorted(wanted)]
        starts = np.append(0, counts[order].cumsum())
        if not np.array_equal(numbers, wanted):
            shifts = counts.cumsum()[order] - starts[1:]
            places = shifts.repeat(counts[order]) + np.arange(starts[-1])
            terms = [term.take(places) for term in terms]
        is_kept = np.zeros(len(y), bool)
        is_kept[terms[0]] = True
        kept, terms[0] = np.flatnonzero(is_kept), (is_kept.cumsum() - 1).take(terms[0])
        each = [*figures[order, INTERCEPT:-1].T.copy(), figures[order, -1].astype(np.int64)]
        return cls(kept, y[kept], centre, starts, *terms, *each)

    @property
    def coefficients(self) -> Coefficients:
        return Coefficients(self.starts, self.rows, self.values, self.intercepts)

    def kept_rows(self, kernel: Kernel, X: Floats) -> Floats:
        """The support vectors among the training rows. A precomputed kernel has no use for them."""
        return X[:0] if kernel.measure == GIVEN else X.take(self.kept, axis=0)

    def arrays(self) -> Arrays:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def checked(cls, arrays: Arrays, n_machines: int, n_classes: int, n_features: int) -> "Fitted":
        """Undo `arrays`. Compiled loops check no bounds, so every size and index is checked."""
        require(set(arrays) == {field.name for field in fields(cls)}, "has the wrong arrays")
        fitted = cls(**arrays)
        n_kept, n_terms = fitted.kept.size, fitted.rows.size
        for dtype, length, names in (
            (np.int64, n_kept, "kept labels"),
            (np.float64, n_features, "centre"),
            (np.int64, n_machines + 1, "starts"),
            (np.int64, n_terms, "rows"),
            (np.float64, n_terms, "values slack"),
            (np.bool_, n_terms, "at_bound"),
            (np.float64, n_machines, "intercepts objectives kkt_gaps squared_norms"),
            (np.int64, n_machines, "steps"),
        ):
            for name in names.split():
                array = arrays[name]
                require(
                    array.dtype == dtype and array.shape == (length,), f"has a misshapen {name}"
                )
                require(np.isfinite(array).all(), f"has {name} that are not finite")
        fitted._check_indices(n_classes)
        return fitted

    def _check_indices(self, n_classes: int) -> None:
        starts, n_kept = self.starts, len(self.kept)
        for name, end in (("rows", n_kept), ("labels", n_classes), ("starts", len(self.rows) + 1)):
            array = getattr(self, name)
            require(((array >= 0) & (array < end)).all(), f"has {name} out of range")
        require(
            (self.kept >= 0).all() and (np.diff(self.kept) > 0).all(), "has kept rows out of order"
        )
        whole = starts[0] == 0 and starts[-1] == len(self.rows) and (np.diff(starts) >= 0).all()
        require(whole, "has terms that do not belong to its machines")
        keys = self.coefficients.machines * n_kept + self.rows
        require((np.diff(keys) > 0).all(), "has terms out of order")


def require(holds: bool | np.bool_, fault: str) -> None:
    if not holds:
        raise InvalidModelFile(f"The model file is inconsistent: its SVM {fault}. Export it again.")
