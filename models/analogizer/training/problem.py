"""A sample made ready for a learner, and the call of whichever learner the params name."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from analogizer.errors import AnalogizerError, NotConverged
from analogizer.kernels import resolve_gamma
from analogizer.knn import fitting as knn_fitting
from analogizer.knn.settings import KNNSettings
from analogizer.learner import Floats
from analogizer.limits import Limits
from analogizer.model import AnyLearner
from analogizer.monitor import Monitor
from analogizer.spec import Params, is_precomputed
from analogizer.svm import fitting as svm_fitting
from analogizer.svm.settings import SVMSettings
from analogizer.training.baselines import fit_baseline
from analogizer.training.encoding import learn_encoder
from analogizer.training.sample import Sample


def preparation(params: Params) -> str:
    """Candidates that agree in this can share one `Problem`."""
    shared = [params[name] for name in ("algorithm", "scale", "class_weight", "resample")]
    return repr([*shared, params.get("metric") == "hamming"])


def settings_of(kind: Any, params: Params) -> Any:
    return kind(
        **{field.name: params[field.name] for field in fields(kind) if field.name in params}
    )


class Problem:
    """Everything learned from rows, such as scaling and resampling, is learned here."""

    def __init__(self, sample: Sample, params: Params, limits: Limits) -> None:
        self.sample, self._limits = sample.weighted(params), limits
        # A precomputed matrix has a column for each row, so it must lose the rows not drawn.
        basis = self.sample if is_precomputed(params) else sample
        self.encoder = learn_encoder(sample.table, basis.rows, params)
        self.X = self.encoder.encode(sample.table, limits, self.sample.rows)[0]
        self._gammas: dict[Any, float] = {}

    def resolved(self, params: Params) -> Params:
        """`params` with gamma as a number."""
        if not isinstance(gamma := params.get("gamma"), str):
            return params
        if gamma not in self._gammas:
            self._gammas[gamma] = resolve_gamma(gamma, self.X, self.sample.y, None)
        return params | {"gamma": self._gammas[gamma]}

    def fit(self, params: Params, monitor: Monitor) -> AnyLearner:
        data = self.X, self.sample.y, len(self.sample.classes)
        rest = self.sample.weights, monitor, self._limits
        if params["algorithm"] == "svm":
            settings = settings_of(SVMSettings, self.resolved(params))
            return svm_fitting.fit_svm(*data, settings, *rest)
        if params["algorithm"] == "knn":
            return knn_fitting.fit_knn(*data, settings_of(KNNSettings, params), *rest)
        return fit_baseline(self.X, self.sample.y, self.sample.weights, params, monitor)

    def decide(
        self, candidates: Sequence[Params], X_test: Floats, monitor: Monitor, seconds: float | None
    ) -> list[Floats | AnalogizerError]:
        """Each candidate's decision values for X_test, or its error. Each has `seconds`."""
        X, y, n_classes = self.X, self.sample.y, len(self.sample.classes)
        rest = X_test, self.sample.weights, monitor, self._limits, seconds
        if candidates[0]["algorithm"] == "svm":
            settings = [settings_of(SVMSettings, self.resolved(params)) for params in candidates]
            return svm_fitting.held_out_decisions(X, y, n_classes, settings, *rest)
        if candidates[0]["algorithm"] == "knn":
            settings = [settings_of(KNNSettings, params) for params in candidates]
            return knn_fitting.held_out_decisions(X, y, n_classes, settings, *rest)
        outcomes: list[Floats | AnalogizerError] = []
        for params, part in zip(candidates, monitor.split([1] * len(candidates)), strict=True):
            try:
                outcomes.append(self.fit(params, part.split([1], seconds)[0]).decide(X_test))
            except NotConverged as error:
                monitor.check()
                outcomes.append(error)
        return outcomes
