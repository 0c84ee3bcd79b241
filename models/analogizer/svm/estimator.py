"""The SVM as a scikit-learn estimator."""

from dataclasses import replace
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import _check_sample_weight, check_is_fitted

from analogizer.errors import InvalidInput
from analogizer.estimator_inputs import checked_queries, checked_training, takes_plain_arrays
from analogizer.kernels import resolve_gamma
from analogizer.learner import Floats, Indices
from analogizer.limits import Limits
from analogizer.monitor import Monitor
from analogizer.svm.fitting import fit_svm
from analogizer.svm.machines import Machine, sides_of
from analogizer.svm.requirements import check_square
from analogizer.svm.settings import SVMSettings

_WITH_GAMMA = ("rbf", "poly", "sigmoid", "laplacian")


class SVMClassifier(ClassifierMixin, BaseEstimator):
    """A support vector classifier. It predicts as scikit-learn's `SVC(break_ties=True)` does.

    Parameters and fitted attributes have `SVC`'s names, shapes and signs. The differences:

    kernel : also "laplacian" and "cosine"; never a callable.
    gamma : also "median". "scale" counts a row of weight 2 as two rows.
    loss : "hinge", "squared_hinge" or "hard_margin".
    multiclass : "ovo" or "ovr". With "ovr", `dual_coef_` has a row for each class.
    formulation : "dual" or "kernel_features", where `dual_coef_` has a row for each machine.
    time_limit : seconds, after which `fit` raises NotConverged.
    random_state : accepted and unused, since nothing is random.

    `machines_` holds each binary machine's objective, margin and float64 KKT gap.
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: str = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        cache_size: float = 1024,
        class_weight: dict[Any, float] | str | None = None,
        decision_function_shape: str = "ovr",
        loss: str = "hinge",
        multiclass: str = "ovo",
        formulation: str = "dual",
        time_limit: float | None = None,
        random_state: Any = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.decision_function_shape = decision_function_shape
        self.loss = loss
        self.multiclass = multiclass
        self.formulation = formulation
        self.time_limit = time_limit
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        settings = self._settings()
        rows, labels = checked_training(self, X, y)
        weights = _check_sample_weight(
            sample_weight, rows, dtype=np.float64, ensure_non_negative=True
        )
        self.shape_fit_, self._used = rows.shape, np.flatnonzero(weights)
        if self.kernel == "precomputed":
            check_square(rows)
        if len(self._used) < len(rows):
            rows = self._without_unused_columns(rows[self._used])
            labels, weights = labels[self._used], weights[self._used]
        codes = self._learn_classes(labels, weights)
        if self.kernel in _WITH_GAMMA:
            gamma = 1 / rows.shape[1] if self.gamma == "auto" else self.gamma
            settings = replace(settings, gamma=resolve_gamma(gamma, rows, codes, weights))
        costs = weights * self.class_weight_[codes]
        self.svm_ = fit_svm(
            rows, codes, len(self.classes_), settings, None if (costs == 1).all() else costs,
            Monitor(self.time_limit), Limits(kernel_cache_bytes=int(self.cache_size * 2**20)),
        )  # fmt: skip
        self._describe(rows)
        return self

    def _settings(self) -> SVMSettings:
        is_rule = self.gamma in ("scale", "auto", "median")
        for name, holds, expected in (
            (
                "decision_function_shape",
                self.decision_function_shape in ("ovr", "ovo"),
                "ovr or ovo",
            ),
            ("gamma", is_rule or _is_positive(self.gamma), "scale, auto, median or above 0"),
            ("cache_size", _is_positive(self.cache_size), "a number of megabytes above 0"),
            ("time_limit", self.time_limit is None or _is_positive(self.time_limit), "above 0"),
        ):
            if not holds:
                raise InvalidInput(f"{name} must be {expected}, not {getattr(self, name)!r}.")
        gamma: Any = 1.0 if is_rule else self.gamma
        return SVMSettings(
            self.kernel, self.C, gamma, self.degree, self.coef0, self.tol,
            self.loss, self.multiclass, self.formulation,
        )  # fmt: skip

    def _learn_classes(self, labels: NDArray[Any], weights: Floats) -> Indices:
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise InvalidInput("An SVM needs two classes or more, and got 1 class with any weight.")
        self.class_weight_ = np.ones(len(self.classes_))
        if self.class_weight is not None:
            self.class_weight_ = compute_class_weight(
                self.class_weight, classes=self.classes_, y=labels, sample_weight=weights
            )
        if not (np.isfinite(self.class_weight_) & (self.class_weight_ > 0)).all():
            raise InvalidInput("Every class_weight must be a finite number above 0.")
        return codes

    def _describe(self, rows: Floats) -> None:
        labels = self.svm_.fitted.labels
        self._order = np.argsort(labels, kind="stable")
        kept = self.svm_.kept[self._order]
        self.support_ = self._used[kept].astype(np.int32)
        self.support_vectors_ = np.empty((0, 0)) if self.kernel == "precomputed" else rows[kept]
        self.n_support_ = np.bincount(labels, minlength=len(self.classes_)).astype(np.int32)
        self.intercept_ = self._sign * self.svm_.intercepts
        self.n_iter_, self.fit_status_ = self.svm_.fitted.steps, 0

    @property
    def machines_(self) -> list[Machine]:
        check_is_fitted(self)
        return self.svm_.machines

    @property
    def _sign(self) -> float:
        """With several classes, scikit-learn takes the earlier class of a pair as positive."""
        return -1.0 if len(self.classes_) > 2 and self.svm_.settings.multiclass == "ovo" else 1.0

    @property
    def dual_coef_(self) -> Floats:
        check_is_fitted(self)
        fitted = self.svm_.fitted
        lines, n_lines = fitted.coefficients.machines, len(self.intercept_)
        if self._sign < 0 and self.svm_.settings.formulation == "dual":
            # A row's coefficients are listed by the other class of each pair.
            own = fitted.labels[fitted.rows]
            pairs = np.array(sides_of(len(self.classes_), "ovo"))
            other = pairs.sum(axis=1)[lines] - own
            lines, n_lines = other - (other > own), len(self.classes_) - 1
        table = np.zeros((n_lines, len(fitted.kept)))
        table[lines, fitted.rows] = self._sign * fitted.values
        return table[:, self._order]

    @property
    def coef_(self) -> Floats:
        if self.kernel != "linear":
            raise AttributeError("coef_ is only available when using a linear kernel")
        check_is_fitted(self)
        return self._sign * np.array([each.coef for each in self.machines_])

    def decision_function(self, X: ArrayLike) -> Floats:
        rows = self._queries(X)
        if len(self.classes_) == 2:
            return self.svm_.decide(rows)[:, 1]
        if self.decision_function_shape == "ovo":
            return self._sign * self.svm_.machine_values(rows)
        return self.svm_.decide(rows)

    def predict(self, X: Any) -> NDArray[Any]:
        answer = takes_plain_arrays(self, "svm_") and self.svm_.direct.answer(X)
        if answer and X.shape[1] == self.n_features_in_:
            return self.classes_[answer[1]]
        rows = self._queries(X)
        return self.classes_.take(self.svm_.decide(rows).argmax(1))

    def _queries(self, X: Any) -> Floats:
        return self._without_unused_columns(checked_queries(self, "svm_", X))

    def _without_unused_columns(self, rows: Floats) -> Floats:
        if self.kernel == "precomputed" and len(self._used) < rows.shape[1]:
            return rows.take(self._used, axis=1)
        return rows


def _is_positive(value: Any) -> bool:
    return isinstance(value, Real) and 0 < float(value) < np.inf
