"""What to fit: which fields go together, a search's candidates, and defaults from another fit."""

import itertools
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, Self

from pydantic import ValidationError, model_validator
from pydantic_core import InitErrorDetails, PydanticCustomError

from analogizer.errors import Fault, InvalidInput
from analogizer.fields import FitFields, Grid

# A value for every field: one way to fit.
Params = dict[str, Any]

SIMILARITIES = ("cosine", "dot", "precomputed_similarity")
_UNSCALED = ("cosine", "dot", "hamming", "precomputed", "precomputed_similarity")
_DEFAULTS = {name: field.default for name, field in FitFields.model_fields.items()}

# Each field applies only where these other fields have one of these values.
_SVM: dict[str, tuple[str, ...]] = {"algorithm": ("svm",)}
_KNN: dict[str, tuple[str, ...]] = {"algorithm": ("knn",)}
_NEEDS: dict[str, dict[str, tuple[str, ...]]] = {
    "kernel": _SVM,
    "loss": _SVM,
    "multiclass": _SVM,
    "formulation": _SVM,
    "C": {"algorithm": ("svm", "logistic"), "loss": ("hinge", "squared_hinge")},
    "tol": {"algorithm": ("svm", "logistic", "perceptron")},
    "gamma": _SVM | {"kernel": ("rbf", "poly", "sigmoid", "laplacian")},
    "sigma": _SVM | {"kernel": ("rbf",)},
    "degree": _SVM | {"kernel": ("poly",)},
    "coef0": _SVM | {"kernel": ("poly", "sigmoid")},
    "k": _KNN,
    "weights": _KNN,
    "metric": _KNN,
    "condense": _KNN,
    "p": _KNN | {"metric": ("minkowski",)},
}
_DECIDING = ("algorithm", "kernel", "loss", "metric")


class FitSpec(FitFields):
    """Fields that agree with each other. `inherit` builds one from a request."""

    @cached_property
    def grid(self) -> dict[str, list[Any]]:
        """The values listed in `search`."""
        return self.search.model_dump(exclude_none=True) if isinstance(self.search, Grid) else {}

    @cached_property
    def fixed(self) -> dict[str, Any]:
        """The fields that were set, and so hold for every candidate."""
        return _without_nulls(self.given())

    def params(self, chosen: Mapping[str, Any] | None = None) -> Params:
        """The values in force for the candidate `chosen`: defaults in, what does not apply out."""
        asked = self.fixed | dict(chosen or {})
        asked = {name: value for name, value in asked.items() if not _misfit(name, asked)}
        params = {name: value for name, value in _DEFAULTS.items() if not _misfit(name, asked)}
        if asked.get("kernel", asked.get("metric")) in _UNSCALED:
            params["scale"] = "none"
        if asked.get("condense"):
            params["k"] = 1
        params |= asked
        if sigma := params.pop("sigma", None):
            params |= {"sigma": sigma, "gamma": 1 / (2 * sigma**2)}
        del params["search"]
        return params

    def candidates(self, grid: Mapping[str, list[Any]]) -> list[dict[str, Any]]:
        """Each distinct combination of `grid` that makes sense, less what does not apply to it."""
        distinct = {}
        for chosen in _combinations(grid):
            asked = self.fixed | chosen
            chosen = {name: value for name, value in chosen.items() if not _misfit(name, asked)}
            distinct[repr(chosen)] = chosen
        clashes = [clash(self.params(chosen)) for chosen in distinct.values()]
        if all(clashes):
            raise next(filter(None, clashes))
        return [chosen for chosen, bad in zip(distinct.values(), clashes, strict=True) if not bad]

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        try:
            self._check_search()
            self._check_fields_apply()
        except InvalidInput as error:
            fault = InitErrorDetails(
                type=PydanticCustomError("conflicting_fields", "{why}", {"why": error.detail}),
                loc=tuple(error.errors[0]["loc"]),
                input=None,
            )
            raise ValidationError.from_exception_data("FitSpec", [fault]) from None
        return self

    def _check_search(self) -> None:
        fixed, grid = self.fixed, self.grid
        if isinstance(self.search, Grid) and not grid:
            raise InvalidInput("search lists no field. List one, or use 'auto'.", ["search"])
        if doubled := [name for name in grid if name in fixed]:
            raise InvalidInput(
                f"{doubled[0]} is both set and listed in search. Remove one.", [doubled[0]]
            )
        if {"gamma", "sigma"} <= fixed.keys() | grid.keys():
            raise InvalidInput("sigma and gamma set the same thing. Give one.", ["sigma"])

    def _check_fields_apply(self) -> None:
        fixed, grid = self.fixed, self.grid
        for name in [*fixed, *grid]:
            if why := _misfit_everywhere(name, fixed, grid):
                raise InvalidInput(why, [name] if name in fixed else ["search", name])
        if not grid and (error := clash(self.params())):
            raise error


def inherit(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> FitSpec:
    """The fit that `overrides` asks for, with the request `base`, if any, as its defaults.

    What `base` set is dropped where the overrides replace it or leave it with no meaning.
    """
    try:
        asked = FitFields.model_validate(overrides).given()
        return FitSpec.model_validate(_merge(FitFields.model_validate(base).given(), asked))
    except ValidationError as error:
        faults = [Fault(loc=list(fault["loc"]), message=fault["msg"]) for fault in error.errors()]
        place, message = ".".join(map(str, faults[0]["loc"])), faults[0]["message"]
        detail = message if message.startswith(f"{place} ") else f"{place}: {message}"
        raise InvalidInput(detail, errors=faults) from None


def _merge(base: dict[str, Any], asked: dict[str, Any]) -> dict[str, Any]:
    replaced = {*asked, *_grid_of(asked)}
    if replaced & {"gamma", "sigma"}:
        replaced |= {"gamma", "sigma"}
    if base.get("gamma") == "median" and asked.get("kernel", "rbf") != "rbf":
        replaced.add("gamma")
    if asked.get("condense"):
        replaced.add("k")
    elif "k" in replaced:
        replaced.add("condense")
    fixed = {name: value for name, value in base.items() if name not in replaced}
    grid = {name: values for name, values in _grid_of(fixed).items() if name not in replaced}
    everything = fixed | asked, grid | _grid_of(asked)

    def surviving(fields: dict[str, Any]) -> dict[str, Any]:
        return {name: fields[name] for name in fields if not _misfit_everywhere(name, *everything)}

    if _grid_of(fixed):
        fixed["search"] = surviving(grid) or None
    return surviving(fixed) | asked


def is_precomputed(params: Params) -> bool:
    return str(params.get("kernel", params.get("metric"))).startswith("precomputed")


def deaf_to_weights(params: Params) -> str | None:
    """Why weights could change nothing in this fit, if that is so."""
    if params.get("loss") == "hard_margin":
        return "hard_margin allows no slack for a weight to price. Use loss 'hinge'"
    if params.get("k") == 1:
        return "a single neighbour wins the vote whatever its weight. Use k above 1, uncondensed"
    return None


def clash(params: Params) -> InvalidInput | None:
    """The first pair of values that contradict each other."""
    return next((InvalidInput(why, [name]) for name, why in _clashes(params)), None)


def _clashes(params: Params) -> Iterator[tuple[str, str]]:
    if params.get("gamma") == "median" and params["kernel"] != "rbf":
        yield "gamma", "gamma 'median' applies only to the rbf kernel. Use 'scale' or a number."
    if params.get("weights") == "distance" and params["metric"] in SIMILARITIES:
        yield "weights", f"weights 'distance' needs a distance, not {params['metric']!r}."
    if params.get("condense") and params["k"] != 1:
        yield "k", f"condense keeps the rows that k = 1 needs, but k is {params['k']}. Remove k."
    if is_precomputed(params) and params["scale"] != "none":
        yield "scale", "A precomputed matrix is never scaled. Remove scale."
    if why := deaf_to_weights(params):
        if params["class_weight"] is not None:
            yield "class_weight", f"class_weight cannot be honoured: {why}."
        if params["resample"] == "over":
            yield "resample", f"resample 'over' cannot be honoured: {why}, or resample 'under'."


def _misfit(name: str, asked: Mapping[str, Any]) -> str | None:
    """Why the field does not apply beside the others that were asked for."""
    for other, allowed in _NEEDS.get(name, {}).items():
        value = asked.get(other, _DEFAULTS[other])
        if value not in allowed and not _misfit(other, asked):
            return (
                f"{name} does not apply to {other} {value!r}. "
                f"Remove it, or set {other} to {' or '.join(map(repr, allowed))}."
            )
    return None


def _misfit_everywhere(
    name: str, fixed: Mapping[str, Any], grid: Mapping[str, list[Any]]
) -> str | None:
    deciding = {other: list(dict.fromkeys(grid[other])) for other in _DECIDING if other in grid}
    reasons = [_misfit(name, {**fixed, **chosen}) for chosen in _combinations(deciding)]
    return reasons[0] if all(reasons) else None


def _combinations(grid: Mapping[str, list[Any]]) -> Iterator[dict[str, Any]]:
    return (dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values()))


def _grid_of(fields: Mapping[str, Any]) -> dict[str, list[Any]]:
    search = fields.get("search")
    return _without_nulls(search) if isinstance(search, dict) else {}


def _without_nulls(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
