"""A fitted SVM."""

import math
from dataclasses import asdict
from functools import cached_property
from typing import Any, Self

import numpy as np

from analogizer.errors import InvalidInput, InvalidModelFile
from analogizer.learner import Arrays, Floats, Indices, Share, unshared
from analogizer.svm.direct import Direct
from analogizer.svm.expansion import Expansion
from analogizer.svm.fitted import Fitted, require
from analogizer.svm.machines import Machine, decide, sides_of
from analogizer.svm.settings import SVMSettings

_FORMAT = 1
# A ‖w‖² this small beside the objective is rounding, and there is no margin to speak of.
_NO_NORM = 1e-12


class SVM:
    """Implements `Learner`. With `precomputed`, a query has a column for each training row."""

    def __init__(
        self,
        settings: SVMSettings,
        n_classes: int,
        fitted: Fitted,
        kept_rows: Floats,
        share: Share = unshared,
    ) -> None:
        self.settings, self.n_classes, self.fitted = settings, n_classes, fitted
        self._expansion = Expansion(settings.kernel_function, kept_rows, fitted, share)
        self._kept_rows = kept_rows

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy derives its own speed-up arrays, which come out aligned and read-only."""
        return type(self), (self.settings, self.n_classes, self.fitted, self._kept_rows)

    @property
    def kept(self) -> Indices:
        return self.fitted.kept

    @cached_property
    def direct(self) -> Direct:
        return Direct(self._expansion, self.n_classes, self.settings.multiclass)

    def decide(self, X: Floats) -> Floats:
        answer = self.direct.answer(X)
        return answer[0] if answer else self._evaluate(X)[1]

    def machine_values(self, X: Floats, exact: bool = False) -> Floats:
        """(n_samples, n_machines). `exact` gives float64's values, the same bits in any batch."""
        return self._expansion.exact_values(self._checked(X)) if exact else self._evaluate(X)[0]

    def decide_from(self, machine_values: Floats) -> Floats:
        return decide(machine_values, self.n_classes, self.settings.multiclass)[0]

    def _evaluate(self, X: Floats) -> tuple[Floats, Floats]:
        values, errors = self._expansion.values(self._checked(X))
        decisions, leads = decide(values, self.n_classes, self.settings.multiclass)
        if errors is not None and self.n_classes > 2:
            # Each of two rivals sums the values of fewer than n_classes machines.
            close = np.flatnonzero(~(leads > 2 * self.n_classes * errors))
            if len(close):
                values[close] = self._expansion.exact_values(X[close])
                decisions[close] = self.decide_from(values[close])
        return values, decisions

    def _checked(self, X: Floats) -> Floats:
        n_features = len(self.fitted.centre)
        if X.ndim != 2 or X.shape[1] != n_features:
            raise InvalidInput(f"Expected rows of {n_features} features, not shape {X.shape}.")
        return X

    def contributions(self, X: Floats, machine: int) -> tuple[Indices, Floats]:
        """The machine's kept positions, and each one's αy·k(x, xᵢ) for each row of X."""
        return self._expansion.terms(self._checked(X), machine)

    def coefficients(self, kept_position: int) -> list[tuple[int, float, float, bool]]:
        """(machine, value, slack, at_bound) for each machine that uses this kept row."""
        order, starts, machines = self._terms_by_row
        terms, fitted = order[starts[kept_position] : starts[kept_position + 1]], self.fitted
        columns = (machines, fitted.values, fitted.slack, fitted.at_bound)
        return list(zip(*(column[terms].tolist() for column in columns), strict=True))

    @cached_property
    def _terms_by_row(self) -> tuple[Indices, Indices, Indices]:
        order = np.argsort(self.fitted.rows, kind="stable")
        starts = np.searchsorted(self.fitted.rows[order], np.arange(len(self.kept) + 1))
        return order, starts, self.fitted.coefficients.machines

    @property
    def intercepts(self) -> Floats:
        """For rows as they are given, not centred."""
        if not self._expansion.kernel.is_linear:
            return self.fitted.intercepts
        return self.fitted.intercepts - self._expansion.weights @ self.fitted.centre

    @cached_property
    def machines(self) -> list[Machine]:
        fitted, intercepts = self.fitted, self.intercepts
        return [
            Machine(
                *sides,
                intercept=float(intercepts[m]),
                objective=float(fitted.objectives[m]),
                kkt_gap=float(fitted.kkt_gaps[m]),
                margin=_margin(float(fitted.squared_norms[m]), float(fitted.objectives[m])),
                coef=self._expansion.weights[m] if self.settings.kernel == "linear" else None,
            )
            for m, sides in enumerate(sides_of(self.n_classes, self.settings.multiclass))
        ]

    def state(self) -> tuple[dict[str, Any], Arrays]:
        meta = {"format": _FORMAT, "settings": asdict(self.settings), "n_classes": self.n_classes}
        return meta, self.fitted.arrays()

    @classmethod
    def from_state(
        cls, meta: dict[str, Any], arrays: Arrays, kept_rows: Floats, share: Share = unshared
    ) -> Self:
        require(meta.get("format") == _FORMAT, "is in a format that this release does not know")
        try:
            settings, n_classes = SVMSettings(**meta["settings"]), meta["n_classes"]
        except (KeyError, TypeError, InvalidInput) as error:
            raise InvalidModelFile("The model file's SVM settings are not valid.") from error
        require(type(n_classes) is int and n_classes >= 2, "has no valid number of classes")
        pairs = settings.multiclass == "ovo" or n_classes == 2
        n_machines = math.comb(n_classes, 2) if pairs else n_classes
        fitted = Fitted.checked(arrays, n_machines, n_classes, kept_rows.shape[1])
        require(len(fitted.kept) == len(kept_rows), "does not match its kept rows")
        if settings.kernel == "precomputed":
            require(
                (fitted.kept < kept_rows.shape[1]).all(), "keeps rows that it has no column for"
            )
        svm = cls(settings, n_classes, fitted, kept_rows, share)
        if share is not unshared:  # A server, whose requests should find everything built.
            svm._expansion.prepare()
        return svm


def _margin(squared_norm: float, objective: float) -> float | None:
    return squared_norm**-0.5 if squared_norm > _NO_NORM * abs(objective) else None
