"""Refuse a fit that cannot succeed, before any work is done."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from analogizer.errors import InvalidInput, InvalidTable, OverLimit
from analogizer.features import LARGEST, check_cells, some_of
from analogizer.knn.settings import check_enough_rows
from analogizer.limits import DEFAULT_LIMITS, Limits
from analogizer.spec import FitSpec, Params, deaf_to_weights, is_precomputed
from analogizer.svm import requirements
from analogizer.svm.settings import SVMSettings
from analogizer.table import Table, label_text
from analogizer.training.encoding import levels_among
from analogizer.training.problem import settings_of
from analogizer.training.sample import Sample

# More distinct fractional labels than this are measurements, however often each occurs.
_MOST_FRACTIONAL_CLASSES = 20


def check_fit(table: Table, spec: FitSpec, limits: Limits = DEFAULT_LIMITS) -> Sample:
    """The rows to learn from, if nothing rules the fit out."""
    sample = Sample.of(table)
    _check_classes(sample, limits)
    _check_features(sample, limits)
    if sample.weights is not None:
        _check_weights([sample.weights.min(), sample.weights.max()], "weights")
    for class_weight in [spec.class_weight, *spec.grid.get("class_weight", [])]:
        _check_class_weight(class_weight, table)
    # The default k may not suit these rows, but an automatic search chooses its own.
    if (spec.search, spec.algorithm) != ("auto", "knn") or "k" in spec.fixed:
        feasible_candidates(sample, spec, spec.grid, limits)
    return sample


def feasible_candidates(
    sample: Sample, spec: FitSpec, grid: Mapping[str, list[Any]], limits: Limits
) -> tuple[list[dict[str, Any]], dict[int, InvalidInput | OverLimit]]:
    """The grid's candidates, and the refusals of those that these rows rule out, by position."""
    if (count := math.prod(map(len, grid.values()))) > limits.max_candidates:
        raise OverLimit(
            f"The search has {count:,} candidates, over the limit of {limits.max_candidates:,}. "
            "List fewer values.",
            ["search"],
        )
    candidates, refusals = spec.candidates(grid), {}
    params = [spec.params(chosen) for chosen in candidates]
    if len(set(map(is_precomputed, params))) > 1:
        raise InvalidInput(
            "A table is either a precomputed matrix or features. Search only one kind.", ["search"]
        )
    for position, one in enumerate(params):
        try:
            _check_params(sample, one, limits)
        except (InvalidInput, OverLimit) as error:
            refusals[position] = error
    if len(refusals) == len(candidates):
        raise refusals[0]
    return candidates, refusals


def _check_classes(sample: Sample, limits: Limits) -> None:
    classes, label = sample.classes, sample.table.label
    where = "The labels" if label is None else f"The labels in column {label!r}"
    if not classes:
        raise InvalidTable("No row has both a label and a weight above 0. Add some.", ["label"])
    if len(classes) == 1:
        raise InvalidTable(
            f"{where} hold only one class, {some_of(classes)}, and a classifier needs at least "
            "two classes. Add rows of another class, or choose another label.",
            ["label"],
        )
    varied = len(classes) > min(_MOST_FRACTIONAL_CLASSES, len(sample.y) / 2)
    if varied and _are_fractional(classes):
        raise InvalidTable(
            f"{where} are continuous measurements ({some_of(classes)}), not classes. "
            "Group them into ranges, or choose another label.",
            ["label"],
        )
    if len(classes) > limits.max_classes:
        raise OverLimit(
            f"{where} hold {len(classes):,} classes, over the limit of {limits.max_classes:,}. "
            "Merge classes, or choose another label.",
            ["label"],
        )


def _are_fractional(classes: list[Any]) -> bool:
    """Whether all are numbers, perhaps written as text, and some are not whole."""
    try:
        numbers = [float(label_text(label).replace(",", ".")) for label in classes]
    except ValueError:
        return False
    return any(number % 1 > 0 for number in numbers)


def _check_features(sample: Sample, limits: Limits) -> None:
    table = sample.table
    if not table.columns:
        raise InvalidTable(
            "The table has no feature columns. Add some, or upload it with keep= naming "
            "columns that were left out.",
            ["columns"],
        )
    n_levels = sum(len(levels_among(coded, sample.rows)) for coded in table.categories.values())
    width = table.numbers.shape[1] + n_levels
    check_cells(len(sample.y), width, "features, once categories are expanded,", limits)


def _check_class_weight(class_weight: Any, table: Table) -> None:
    if not isinstance(class_weight, dict) or table.labels is None:
        return
    known = set(map(label_text, table.labels.levels))
    if unknown := [label for label in class_weight if label not in known]:
        raise InvalidInput(
            f"class_weight names {some_of(unknown)}, but the labels are "
            f"{some_of(table.labels.levels)}. Write each label as it is there.",
            ["class_weight", unknown[0]],
        )
    _check_weights(class_weight.values(), "class_weight")


def _check_weights(weights: Iterable[float], field: str) -> None:
    """Within this range, their sums, products and ratios neither overflow nor vanish."""
    for weight in weights:
        if not 1 / LARGEST <= weight <= LARGEST:
            raise InvalidInput(
                f"A weight of {weight:g} is too extreme to compute with. Rescale {field} to lie "
                f"between {1 / LARGEST:g} and {LARGEST:g}.",
                [field],
            )


def _check_params(sample: Sample, params: Params, limits: Limits) -> None:
    n_rows = len(sample.y)
    if params["resample"] == "under":
        n_rows = int(sample.counts.min()) * len(sample.classes)
    if is_precomputed(params):
        _check_square(sample.table, "kernel" if "kernel" in params else "metric")
    if sample.is_weighted and (why := deaf_to_weights(params)):
        raise InvalidInput(
            f"The rows' weights cannot be honoured: {why}, or upload the rows without weights.",
            ["k" if "k" in params else "loss"],
        )
    if params["algorithm"] == "knn":
        check_enough_rows(params["k"], n_rows)
    if params["algorithm"] == "svm":
        requirements.check(settings_of(SVMSettings, params | {"gamma": 1.0}), n_rows, limits)
    if params["probability"] or params["cv"]:
        check_cells(len(sample.y), len(sample.classes), "held-out decision values", limits)


def _check_square(table: Table, field: str) -> None:
    if table.categories or table.numbers.shape[1] != table.n_rows:
        raise InvalidTable(
            "A precomputed matrix must be square and all numbers, with one column for each row, "
            f"but this table has {table.n_rows:,} rows, {table.numbers.shape[1]:,} columns of "
            f"numbers and {len(table.categories):,} of categories.",
            [field],
        )
