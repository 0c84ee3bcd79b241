"""Reading later rows as the columns that a table or a model already has."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from analogizer.errors import InvalidTable
from analogizer.learner import Floats
from analogizer.limits import DEFAULT_LIMITS, Limits
from analogizer.table import matching
from analogizer.table.categories import read_categories
from analogizer.table.cells import Cells, Source, check_size, gather_numbers
from analogizer.table.columns import Coded, Column, listed, shown
from analogizer.table.dates import read_dates
from analogizer.table.json_table import json_cells
from analogizer.table.lists import read_lists
from analogizer.table.names import NameFinder
from analogizer.table.numbers import marked_numbers, read_numbers, without_marked
from analogizer.table.quick import QuickReader
from analogizer.table.recast import table_cells
from analogizer.table.roles import read_ids, read_labels, read_weights
from analogizer.table.table import Table
from analogizer.table.values import column_cells, matrix_cells


class Schema:
    """`layout` lists every column of the first upload, to read later files that have no header."""

    def __init__(
        self,
        columns: Sequence[Column],
        id_column: str | None = None,
        label: str | None = None,
        layout: Sequence[str] | None = None,
        weight_column: str | None = None,
    ) -> None:
        self.columns = list(columns)
        self.id_column, self.label, self.weight_column = id_column, label, weight_column
        self._layout = layout
        self._width = sum(column.width for column in self.columns)
        self._marks = self.columns[0].missing_marks if self.columns else None
        self._marks_numbers = bool(marked_numbers(self._marks))

    @classmethod
    def of(cls, table: Table) -> "Schema":
        return cls(table.columns, table.id_column, table.label, table.layout, table.weight_column)

    @cached_property
    def _quick(self) -> QuickReader:
        return QuickReader(self.columns, self.id_column)

    def conform(self, rows: Any, limits: Limits = DEFAULT_LIMITS, labelled: bool = False) -> Table:
        """`rows` as a table of exactly these columns, with their ids if they have them.

        They may be a list of lists or of dicts, a JSON table, a 2-D array, a dict of arrays by
        column name, a data frame, `Cells` or a `Table`. NaN is a missing value in an array or a
        data frame, and an error in a list, where None is. Levels are those of the rows alone.
        """
        if not labelled and (table := self._read_quickly(rows, limits)) is not None:
            return table
        cells = self._cells(rows, limits)
        return self.read(cells, self.match(cells, every_row=not labelled), limits, labelled)

    def _read_quickly(self, rows: Any, limits: Limits) -> Table | None:
        if type(rows) is Table:
            return rows if rows.columns is self.columns else None
        ids = None
        if type(rows) is dict and len(rows) == 1 + ("ids" in rows):
            rows, ids = rows.get("rows"), rows.get("ids")
            if not isinstance(rows, list):
                return None
        if not (isinstance(rows, list) or (type(rows) is np.ndarray and rows.ndim)):
            return None
        if len(rows) * self._width > limits.max_cells:
            check_size(len(rows), self._width, limits)
        table = self._quick.rows(rows, ids) if isinstance(rows, list) else self._quick.matrix(rows)
        if table is not None and self._marks_numbers:
            table.numbers = without_marked(table.numbers, self._marks)
        return table

    def _cells(self, rows: Any, limits: Limits) -> Cells:
        if isinstance(rows, Cells):
            return rows
        if isinstance(rows, Table):
            return table_cells(rows, self.columns, self.label)
        if isinstance(rows, np.ndarray):
            return matrix_cells(rows, limits)
        if hasattr(rows, "columns"):
            if list(rows.columns) == list(range(len(rows.columns))):
                return matrix_cells(rows.to_numpy(), limits)
            return column_cells({name: rows[name] for name in rows.columns}, None, limits)
        if isinstance(rows, dict) and self._has_matrix_of_rows(rows):
            return json_cells(rows | {"rows": _as_lists(rows["rows"])}, None, limits)
        if isinstance(rows, dict) and rows and all(hasattr(v, "shape") for v in rows.values()):
            return column_cells(rows, None, limits)
        return json_cells(rows, None, limits)

    def _has_matrix_of_rows(self, table: dict[str, Any]) -> bool:
        is_feature = any(column.name == "rows" for column in self.columns)
        return isinstance(table.get("rows"), np.ndarray) and not is_feature

    def match(self, cells: Cells, every_row: bool = True) -> dict[str, int]:
        """The position among the cells of each known column that is there."""
        if cells.sparse:
            return matching.by_index(cells, self.columns)
        roles = [name for name in (self.label, self.id_column, self.weight_column) if name]
        if cells.header is not None:
            return matching.by_name(cells, self.columns, roles, every_row)
        names = [column.name for column in self.columns]
        orders = [names, [column.name for column in self.columns if column.kind != "ignored"]]
        if not cells.typed or not every_row or cells.options.label:
            layout = list(self._layout or [*names, *roles[:1]])
            orders += [layout, [name for name in layout if name != self.label]]
            orders += [[*names, self.label]] if self.label else []
        if cells.width == self._width != len(names):
            return self._match_flat()
        return matching.by_position(cells, orders)

    def _match_flat(self) -> dict[str, int]:
        starts = np.cumsum([0, *(column.width for column in self.columns)]).tolist()
        return {column.name: start for column, start in zip(self.columns, starts, strict=False)}

    def read(self, cells: Cells, found: dict[str, int], limits: Limits, labelled: bool) -> Table:
        check_size(cells.n_rows, self._width, limits)
        table = Table(self.columns, cells.numbers, {}, warnings=list(cells.warnings))
        self._read_features(table, cells, found, limits)
        if source := self.role(cells, found, "id", self.id_column):
            table.ids = read_ids(source, unique=False)
            table.id_column = self.id_column
        if labelled:
            self._read_labels(table, cells, found)
        if cells.sparse and cells.width > len(found):
            unknown = sorted(set(range(cells.width)) - set(found.values()))
            if used := [cells.names[at] for at in unknown if cells.numbers[:, at].any()]:
                table.warnings.append(f"Passed over, as not among the features: {listed(used)}.")
        return table

    def role(
        self, cells: Cells, found: dict[str, int], role: str, name: str | None
    ) -> Source | None:
        """Where the rows have their labels, ids or weights, if they do."""
        if role + "s" in cells.beside:
            return cells.source_beside(role + "s")
        given = getattr(cells.options, role)
        if given is not None and not (given == name and name in found):
            return cells.source(NameFinder(cells.names).require(given, role))
        return cells.source(found[name]) if name in found else None

    def _missing_marks(self, cells: Cells) -> list[str] | None:
        return self._marks if cells.options.missing is None else cells.options.missing

    def _read_labels(self, table: Table, cells: Cells, found: dict[str, int]) -> None:
        source = self.role(cells, found, "label", self.label)
        if source is None:
            raise InvalidTable(
                f"The rows have no labels. Add the column {shown(self.label or 'label')}, name "
                "another with label=, or send 'labels' beside the rows.",
                ["label"],
            )
        marks = self._missing_marks(cells)
        table.label, table.labels = self.label or source.name, read_labels(source, marks)
        table.weights, table.weight_column = self.weights(cells, found), self.weight_column

    def weights(self, cells: Cells, found: dict[str, int]) -> Floats | None:
        source = self.role(cells, found, "weight", self.weight_column)
        return None if source is None else read_weights(source)

    def _read_features(
        self, table: Table, cells: Cells, found: dict[str, int], limits: Limits
    ) -> None:
        flat = cells.header is None and cells.width == self._width != len(self.columns)
        unread = cells.unread.tolist()
        zeros = np.zeros(cells.n_rows)
        parts: list[int | Floats] = []
        for column in self.columns:
            position = found.get(column.name)
            if cells.options.missing is not None:
                column = replace(column, missing_marks=cells.options.missing)
            if position is None and column.is_numeric:
                parts += [zeros] * column.width
            elif position is None:
                blank = Coded(zeros.astype(np.int32), ["0" if cells.sparse else None])
                table.categories[column.name] = blank.renamed(blank.levels)
            elif column.kind == "number" and (flat or column.holds != "list"):
                # In a column that had decimal commas, 1.234 is not the plain number that it seems.
                reread = column.decimal == "," and cells.decimal is None and not cells.typed
                for at in range(position, position + column.width):
                    parts.append(_number(cells, at, column) if unread[at] or reread else at)
            elif column.kind == "number":
                parts.append(read_lists(_source(cells, position, column), column.width, limits))
            elif column.kind == "date":
                parts.append(read_dates(_source(cells, position, column), column)[0])
            else:
                table.categories[column.name] = read_categories(
                    _source(cells, position, column), column
                )
        numbers = gather_numbers(cells, parts, limits)
        table.numbers = without_marked(numbers, self._missing_marks(cells))


def _as_lists(matrix: np.ndarray) -> Any:
    """NaN is a missing value in an array, and None in a list."""
    return np.where(matrix == matrix, matrix.astype(object), np.array(None)).tolist()


def _source(cells: Cells, position: int, column: Column) -> Source:
    name = column.name if cells.header is None else cells.names[position]
    return Source(cells, name, cells.written(position))


def _number(cells: Cells, position: int, column: Column) -> Floats:
    source = _source(cells, position, column)
    reading = read_numbers(source, column)
    if reading.strays and not (column.text_is_missing or column.name in cells.options.numeric):
        blank = "null" if cells.typed else "an empty cell"
        raise source.fault(
            reading.strays[0], f"is not a number. Send a number, or {blank} if it is missing."
        )
    return reading.checked(source)
