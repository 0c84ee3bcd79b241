"""A stored table with another column as its label."""

from dataclasses import replace

import numpy as np

from analogizer.errors import AmbiguousTable, InvalidInput
from analogizer.limits import Limits
from analogizer.table.columns import Coded, shown
from analogizer.table.inference import TAKEN_AS_LABEL
from analogizer.table.kinds import Decision, decide
from analogizer.table.names import NameFinder
from analogizer.table.recast import labels_of
from analogizer.table.roles import check_classes
from analogizer.table.table import Table
from analogizer.table.values import column_cells


def relabel(table: Table, name: str, limits: Limits) -> Table:
    """As if it had been uploaded with that label: the former label column becomes a feature."""
    if name in (table.id_column, table.weight_column):
        raise InvalidInput(
            f"{shown(name)} holds the rows' ids or weights. Choose another label.", ["label"]
        )
    names = [column.name for column in table.columns] + ([table.label] if table.label else [])
    name = names[NameFinder(names).require(name, "label")]
    warnings = [warning for warning in table.warnings if TAKEN_AS_LABEL not in warning]
    if name == table.label:
        return replace(table, warnings=warnings)
    labels = labels_of(table, name)
    check_classes(labels.levels, name, limits)
    result = _without(table, name)
    if table.labels and table.layout and table.label in table.layout:
        _insert(result, _as_feature(table.label, table.labels, limits), table.layout)
    return replace(result, label=name, labels=labels, warnings=warnings)


def _without(table: Table, name: str) -> Table:
    column, start = table.span(name)
    return replace(
        table,
        columns=[each for each in table.columns if each is not column],
        numbers=np.delete(table.numbers, start, axis=1) if column.is_numeric else table.numbers,
        categories={key: coded for key, coded in table.categories.items() if key != name},
    )


def _as_feature(name: str, labels: Coded, limits: Limits) -> Decision:
    source = column_cells({name: labels.values()}, None, limits).source(0)
    try:
        decision = decide(source, None, False, limits)
    except AmbiguousTable:
        decision = decide(source, "categorical", False, limits)
    decision.column.missing = labels.n_missing()
    return decision


def _insert(table: Table, decision: Decision, layout: list[str]) -> None:
    column = decision.column
    earlier = set(layout[: layout.index(column.name)])
    before = [each for each in table.columns if each.name in earlier]
    table.columns.insert(len(before), column)
    if isinstance(decision.values, Coded):
        table.categories[column.name] = decision.values
    else:
        start = sum(each.width for each in before if each.is_numeric)
        values = decision.values.reshape(table.n_rows, -1)
        table.numbers = np.hstack([table.numbers[:, :start], values, table.numbers[:, start:]])
