"""The forms of a JSON table, and what is wrong with one."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
from pydantic import ValidationError

from analogizer.errors import InvalidInput, InvalidTable
from analogizer.limits import DEFAULT_LIMITS, Limits
from analogizer.table.cells import Cells, check_size, no_rows
from analogizer.table.columns import Coded, listed, shown
from analogizer.table.options import NO_OPTIONS, Options
from analogizer.table.values import coded_values, flat_cells

_BESIDE = ("labels", "ids", "weights")
_FIELDS = ("rows", "columns", *_BESIDE)
_EXAMPLE = '{"rows": [[1, 2], [3, 4]]} or {"rows": [{"x": 1, "y": 2}]}'


def json_cells(
    payload: Any, options: Options | None = None, limits: Limits = DEFAULT_LIMITS
) -> Cells:
    """A JSON table, or its bare rows. Options may be among its fields; `options` win."""
    table = payload if isinstance(payload, dict) else {"rows": payload}
    if "rows" not in table:
        raise InvalidTable(
            f"The table has no 'rows'. Send {_EXAMPLE}. For JSON Lines, use format=jsonl.", ["rows"]
        )
    options = _merged_options(table, options or NO_OPTIONS)
    rows, header = table["rows"], _header(table.get("columns"))
    if not isinstance(rows, list | tuple):
        raise InvalidTable(f"'rows' must be a list, not {shown(rows)}. Send {_EXAMPLE}.", ["rows"])
    if options.header and header is None and rows and isinstance(rows[0], list):
        header, rows = _header(rows[0]), rows[1:]
    if not rows:
        raise no_rows()
    if isinstance(rows[0], dict):
        cells = _object_cells(rows, header, options, limits)
    else:
        cells = _array_cells(rows, header, options, limits)
    for name in _BESIDE:
        if table.get(name) is not None:
            cells.beside[name] = _beside(name, table[name], len(rows))
    return cells


def _merged_options(table: dict[str, Any], options: Options) -> Options:
    given = {key: value for key, value in table.items() if key not in _FIELDS}
    if not given:
        return options
    try:
        return Options.model_validate(given | options.given())
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        if name in Options.model_fields:
            raise InvalidInput(f"The table's {name!r} is wrong: {first['msg']}.", [name]) from None
        known = listed([*_FIELDS, *Options.model_fields], 30)
        raise InvalidInput(f"A table has no field {shown(name)}. Use {known}.", [name]) from None


def _header(columns: Any) -> list[str] | None:
    if columns is None:
        return None
    if not isinstance(columns, list) or not {str, int}.issuperset(map(type, columns)):
        raise InvalidTable("'columns', or a header row, must be a list of names.", ["columns"])
    return list(map(str, columns))


def _beside(name: str, values: Any, n_rows: int) -> Coded:
    if not isinstance(values, list | tuple | np.ndarray):
        raise InvalidTable(f"'{name}' must be a list, with one entry for each row.", [name])
    if len(values) != n_rows:
        raise InvalidTable(
            f"There are {len(values):,} {name} for {n_rows:,} rows. Send one for each row.", [name]
        )
    return coded_values(values)


def _check_forms(rows: Sequence[Any], forms: tuple[type, ...]) -> None:
    if all(issubclass(form, forms) for form in set(map(type, rows))):
        return
    row = next(row for row, cells in enumerate(rows) if not isinstance(cells, forms))
    raise InvalidTable(
        f"Row {row} is {shown(rows[row])}. Rows must be all lists or all objects, even when there "
        f"is only one: {_EXAMPLE}.",
        ["rows", row],
    )


def _chained(rows: Sequence[Any]) -> Iterator[Any]:
    # Without the generator, no other thread would run until the last row.
    return chain.from_iterable(row for row in rows)


def _array_cells(
    rows: Sequence[Any], header: list[str] | None, options: Options, limits: Limits
) -> Cells:
    _check_forms(rows, (list, tuple, np.ndarray))
    width = len(rows[0] if header is None else header)
    if set(map(len, rows)) != {width}:
        row = next(row for row, cells in enumerate(rows) if len(cells) != width)
        other = "row 0" if header is None else "'columns'"
        raise InvalidTable(
            f"Row {row} has {len(rows[row])} cells, but {other} has {width}. "
            "Give every row the same number, with null for a missing value.",
            ["rows", row],
        )
    check_size(len(rows), width, limits)
    return flat_cells(list(_chained(rows)), len(rows), header, options)


def _object_cells(
    rows: Sequence[Any], header: list[str] | None, options: Options, limits: Limits
) -> Cells:
    _check_forms(rows, (dict,))
    keys = header or list(dict.fromkeys(_chained(rows)))
    check_size(len(rows), len(keys), limits)
    flat: list[Any] = []
    absent: dict[str, int] = {}
    complete = set(keys)
    for position, row in enumerate(rows):
        flat += map(row.get, keys)
        if header or len(row) < len(keys):
            lacking = complete.difference(row)
            absent.update(dict.fromkeys(map(str, lacking), position))
            complete -= lacking
    cells = flat_cells(flat, len(rows), list(map(str, keys)), options)
    cells.absent = absent
    return cells
