"""The grid that `"search": "auto"` tries. Smoother models come first, and so win ties."""

from typing import Any

from analogizer.limits import Limits
from analogizer.spec import SIMILARITIES, FitSpec, Params
from analogizer.training.folds import Folds
from analogizer.training.problem import Problem

_COSTS = [0.1, 1.0, 10.0, 100.0]
_LINEAR_COSTS = [0.001, 0.01, *_COSTS]
# Multiples of gamma "scale". With C = 1, the default fit is always among the candidates.
_GAMMAS = {
    "rbf": [1 / 16, 1 / 4, 1, 4, 16],
    "laplacian": [1 / 16, 1 / 4, 1, 4, 16],
    "sigmoid": [1 / 64, 1 / 16, 1 / 4, 1],
}
_NEIGHBOURS = [31, 21, 15, 11, 7, 5, 3, 1]


def auto_grid(spec: FitSpec, folds: Folds, limits: Limits) -> dict[str, list[Any]]:
    """A field that the request sets is held at that value."""
    params = spec.params()
    grid = _knn_grid(params, folds) if "k" in params else _margin_grid(params, folds, limits)
    fixed = {*spec.fixed, *(["gamma"] if spec.sigma else [])}
    return {name: values for name, values in grid.items() if name in params and name not in fixed}


def _margin_grid(params: Params, folds: Folds, limits: Limits) -> dict[str, list[Any]]:
    if "gamma" not in params:
        return {"C": _LINEAR_COSTS}
    if params["kernel"] == "poly":
        return {"C": _COSTS, "degree": [2, 3, 4]}
    scale = Problem(folds.sample, params, limits).resolved(params | {"gamma": "scale"})["gamma"]
    gammas = [float(f"{scale * multiple:.4g}") for multiple in _GAMMAS[params["kernel"]]]
    return {"C": _COSTS, "gamma": gammas}


def _knn_grid(params: Params, folds: Folds) -> dict[str, list[Any]]:
    if params["condense"]:
        return {}
    most = folds.fewest_training_rows(params["resample"])
    # A single neighbour cannot honour row weights.
    least = 3 if folds.sample.is_weighted and most >= 3 else 1
    grid: dict[str, list[Any]] = {"k": [k for k in _NEIGHBOURS if least <= k <= most]}
    return grid if params["metric"] in SIMILARITIES else grid | {"weights": ["uniform", "distance"]}
