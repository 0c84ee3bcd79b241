"""The training rows that a model keeps, and those behind each of its answers."""

from typing import TYPE_CHECKING, Any

import numpy as np

from analogizer.baseline import Baseline
from analogizer.errors import InvalidInput, OverLimit
from analogizer.knn.learner import KNN
from analogizer.learner import Floats, Indices
from analogizer.limits import Limits
from analogizer.replies import Explanation, Explanations, SupportVector
from analogizer.spec import SIMILARITIES
from analogizer.svm.learner import SVM
from analogizer.table import Table

if TYPE_CHECKING:
    from analogizer.model import Model, Prediction

# A cell in a reply is a Python object, and an example's other fields weigh as much as many cells.
_CELLS_PER_REPLY_CELL = 10
_CELLS_PER_EXAMPLE = 20
_CONTRIBUTIONS_AT_ONCE = 1 << 20


def identify(model: "Model", positions: Indices) -> list[dict[str, Any]]:
    """The index, id and label of these kept rows."""
    ids, labels = model.kept.ids, model.kept.labels
    assert labels is not None
    columns = (
        positions.tolist(),
        model.indices[positions].tolist(),
        labels.codes[positions].tolist(),
    )
    return [
        {"index": index, "id": None if ids is None else ids[at], "label": labels.levels[code]}
        for at, index, code in zip(*columns, strict=True)
    ]


def _kept_rows(model: "Model", positions: Indices) -> list[Any]:
    items = identify(model, positions)
    for item, row in zip(items, model.kept.rows(positions), strict=True):
        item["row"] = row
    return items


def list_kept(model: "Model", offset: int, limit: int) -> list[SupportVector]:
    if offset < 0 or limit < 0:
        raise InvalidInput("offset and limit must not be negative.", ["offset"])
    total, learner = len(model.indices), model.learner
    positions = np.arange(min(offset, total), min(offset + limit, total))
    items = _kept_rows(model, positions)
    for item, position in zip(items, positions.tolist(), strict=True):
        parts = learner.coefficients(position) if isinstance(learner, SVM) else ()
        item["coefficients"] = [
            {"machine": machine, "value": value, "slack": slack, "at_bound": at_bound}
            for machine, value, slack, at_bound in parts
        ]
    return items


def explain(model: "Model", table: Table, top: int, limits: Limits) -> Explanations:
    learner = model.learner
    if top < 1:
        raise InvalidInput(f"top must be at least 1, not {top}.", ["top"])
    top = min(top, learner.settings.k if isinstance(learner, KNN) else len(model.indices))
    _check_size(table.n_rows, top, table.numbers.shape[1] + len(table.categories), limits)
    X, warnings = model.encoder.encode(table, limits)
    prediction = model.answer(X, warnings, machines=not isinstance(learner, KNN), limits=limits)
    explanations = [Explanation(label=label, examples=[]) for label in prediction.labels]
    for explanation, row_id in zip(explanations, table.ids or (), strict=False):
        explanation["id"] = row_id
    if isinstance(learner, KNN):
        closeness, positions = learner.neighbours(X, top)
        name = "similarity" if learner.settings.metric in SIMILARITIES else "distance"
        _add_examples(model, explanations, positions.tolist(), closeness.tolist(), name)
    else:
        _explain_machines(model, learner, X, prediction, explanations, top)
    if isinstance(learner, Baseline):
        warnings = [*warnings, "A linear baseline keeps no training rows; see its machines' coef."]
    return Explanations(explanations=explanations, warnings=table.warnings + warnings)


def _check_size(n_rows: int, top: int, width: int, limits: Limits) -> None:
    most = limits.max_cells // _CELLS_PER_REPLY_CELL // (width + _CELLS_PER_EXAMPLE)
    if n_rows * max(top, 1) > max(most, top):
        raise OverLimit(
            f"{n_rows:,} rows with {top:,} examples each are over the limit of {most:,} examples "
            "of this width. Explain fewer rows at a time, or lower top.",
            ["rows"],
        )


def _add_examples(
    model: "Model",
    explanations: list[Explanation],
    positions: list[list[int]],
    amounts: list[list[float]],
    name: str,
) -> None:
    distinct = sorted({position for line in positions for position in line})
    items = dict(zip(distinct, _kept_rows(model, np.array(distinct, dtype=np.int64)), strict=True))
    for explanation, line, values in zip(explanations, positions, amounts, strict=True):
        pairs = zip(line, values, strict=True)
        explanation["examples"] = [items[at] | {name: value} for at, value in pairs]


def _explain_machines(
    model: "Model",
    learner: SVM | Baseline,
    X: Floats,
    prediction: "Prediction",
    explanations: list[Explanation],
    top: int,
) -> None:
    assert prediction.machine_values is not None
    sides = [(machine.positive, machine.negative) for machine in learner.machines]
    intercepts = [machine.intercept for machine in learner.machines]
    machines = _deciding_machines(sides, prediction)
    values = prediction.machine_values[np.arange(len(X)), machines].tolist()
    positions, amounts = _largest_contributions(learner, X, machines, top)
    _add_examples(model, explanations, positions, amounts, "contribution")
    for explanation, machine, value, shown in zip(
        explanations, machines.tolist(), values, amounts, strict=True
    ):
        positive, negative = sides[machine]
        explanation["machine"] = machine
        explanation["positive"] = model.classes[positive]
        explanation["negative"] = None if negative is None else model.classes[negative]
        explanation["value"], explanation["intercept"] = value, intercepts[machine]
        explanation["rest"] = value - intercepts[machine] - sum(shown)


def _largest_contributions(
    learner: SVM | Baseline, X: Floats, machines: Indices, top: int
) -> tuple[list[list[int]], list[list[float]]]:
    """For each row, the kept rows that contribute most to its machine, and how much."""
    positions: list[list[int]] = [[]] * len(X)
    amounts: list[list[float]] = [[]] * len(X)
    if isinstance(learner, Baseline):
        return positions, amounts
    step = max(1, _CONTRIBUTIONS_AT_ONCE // max(1, len(learner.kept)))
    for machine in np.unique(machines).tolist():
        rows = np.flatnonzero(machines == machine)
        for part in np.split(rows, range(step, len(rows), step)):
            kept, contributions = learner.contributions(X[part], machine)
            chosen = _largest(np.abs(contributions), top)
            found = kept[chosen].tolist(), np.take_along_axis(contributions, chosen, 1).tolist()
            for row, line, shares in zip(part.tolist(), *found, strict=True):
                positions[row], amounts[row] = line, shares
    return positions, amounts


def _deciding_machines(sides: list[tuple[int, int | None]], prediction: "Prediction") -> Indices:
    """For each row, the machine between the winner and the runner-up, or the winner's own."""
    winners, size = prediction.codes, len(prediction.classes)
    if len(sides) == 1 or sides[0][1] is None:
        return winners * (len(sides) > 1)
    others = prediction.decision_values.copy()
    others[np.arange(len(winners)), winners] = -np.inf
    between = np.zeros((size, size), dtype=np.int64)
    between[tuple(np.array(sides).T)] = np.arange(len(sides))
    return (between + between.T)[winners, others.argmax(axis=1)]


def _largest(sizes: Floats, top: int) -> Indices:
    """The columns of each line's `top` largest values, largest first."""
    if top >= sizes.shape[1]:
        return (-sizes).argsort(axis=1, kind="stable")
    chosen = np.sort(sizes.argpartition(-top, axis=1)[:, -top:], axis=1)
    order = (-np.take_along_axis(sizes, chosen, 1)).argsort(axis=1, kind="stable")
    return np.take_along_axis(chosen, order, 1)
