"""A typed table as cells again, for a model whose columns may have other kinds."""

from collections.abc import Sequence

import numpy as np

from analogizer.errors import InvalidTable
from analogizer.table.categories import tidy_number
from analogizer.table.cells import Cells
from analogizer.table.columns import Coded, Column, shown
from analogizer.table.dates import date_text
from analogizer.table.matching import is_default_layout
from analogizer.table.options import NO_OPTIONS
from analogizer.table.table import Table


def table_cells(table: Table, wanted: Sequence[Column], label: str | None) -> Cells:
    """The table's label is a column if the model has it as a feature."""
    spans = list(table.spans())
    names = [column.name for column in table.columns]
    label_is_feature = table.labels and any(column.name == table.label for column in wanted)
    if label_is_feature and table.label:
        names.append(table.label)

    def written(position: int) -> Coded:
        if position == len(spans) and table.labels:
            return table.labels
        return _column_values(table, *spans[position])

    plain = np.zeros(len(names), bool)
    plain[: len(spans)] = [c.kind == "number" and c.holds != "list" for c in table.columns]
    numbers = table.numbers
    if not plain.all():
        numbers = np.full((table.n_rows, len(names)), np.nan)
        numbers[:, plain] = table.numbers[:, [spans[at][1] for at in np.flatnonzero(plain)]]
    unnamed = is_default_layout(names) and not is_default_layout([c.name for c in wanted])
    by_order = unnamed and not table.sparse and not set(names) >= {c.name for c in wanted}
    header = None if by_order else names
    cells = Cells(numbers, ~plain, np.zeros_like(plain), written, NO_OPTIONS, header)
    cells.sparse = table.sparse
    if label in names and label != table.label:
        cells.beside["labels"] = labels_of(table, label)
    elif table.labels:
        cells.beside["labels"] = table.labels
    if table.ids is not None:
        cells.beside["ids"] = Coded(np.arange(table.n_rows, dtype=np.int32), table.ids)
    if table.weights is not None:
        cells.beside["weights"] = Coded.of(table.weights.tolist())
    return cells


def _column_values(table: Table, column: Column, start: int) -> Coded:
    if not column.is_numeric:
        return table.categories[column.name]
    if column.holds == "list":
        lists = list(table.numbers[:, start : start + column.width])
        return Coded(np.arange(table.n_rows, dtype=np.int32), lists)
    write = date_text if column.kind == "date" else tidy_number
    return Coded.of_numbers(table.numbers[:, start], write)


def labels_of(table: Table, name: str) -> Coded:
    """The labels that an upload with this column as its label would have had."""
    if name not in table.spellings:
        return _column_values(table, *table.span(name)).sorted()
    if spelled := table.spellings[name]:
        return spelled
    raise InvalidTable(
        f"The column {shown(name)} holds measurements, mixed types or too many different values "
        f"to be classes. Choose another label; if they are classes, upload with label={name}.",
        ["label"],
    )
