"""Excel workbooks. A sheet is read as the CSV file that it would be saved as, at full precision."""

import io
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from itertools import islice
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from analogizer.errors import AmbiguousTable, AnalogizerError, InvalidInput, Unreadable
from analogizer.limits import Limits
from analogizer.table import Cells, Options, label_text
from analogizer.table.categories import tidy_number
from analogizer.table.cells import no_rows
from analogizer.table.columns import listed, shown
from analogizer_service.tables.blocks import Block
from analogizer_service.tables.grid import Piece, read_grid
from analogizer_service.tables.layout import Layout, find_layout, leave_out_footer
from analogizer_service.tables.samples import (
    SAMPLE_ROWS,
    TAIL_ROWS,
    Row,
    decimal_mark,
    has_two_readings,
)
from analogizer_service.tables.xlsx_size import check_workbook

_BLOCK_CELLS = 1 << 17


def read_xlsx(
    data: bytes, options: Options, limits: Limits, names: Sequence[str], max_bytes: int
) -> Cells:
    try:
        check_workbook(data, limits, max_bytes)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheet, warnings = _choose_sheet(workbook, options)
        layout, pieces = _read_sheet(sheet, options, names)
    except (AnalogizerError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # A panic in the reader is not an Exception.
        raise Unreadable(
            "The file is not a whole xlsx workbook: it may be cut short, protected by a password, "
            "an old .xls or another kind of zip. Save it as .xlsx or CSV."
        ) from None
    layout.warnings += warnings
    return read_grid(pieces, layout, options, limits)


def _choose_sheet(workbook: CalamineWorkbook, options: Options) -> tuple[CalamineSheet, list[str]]:
    sheets = [each for each in workbook.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    load = partial(workbook.get_sheet_by_name, load_merged_cells=True)
    if options.sheet is not None:
        if options.sheet not in (names := [each.name for each in sheets]):
            raise InvalidInput(
                f"There is no sheet {shown(options.sheet)}. The sheets are {listed(names)}.",
                ["sheet"],
            )
        return load(options.sheet), []
    visible = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
    filled = [sheet for sheet in map(load, visible) if sheet.height]
    # A sheet of one column or one row beside a real table is a cover or notes.
    tables = [sheet for sheet in filled if min(sheet.height, sheet.width) > 1] or filled
    if not tables:
        raise no_rows()
    if len(tables) > 1:
        raise AmbiguousTable(
            f"Several sheets have data: {listed(sheet.name for sheet in tables)}. "
            f"Choose one, as with sheet={tables[0].name}.",
            ["sheet"],
        )
    others = [sheet.name for sheet in filled if sheet is not tables[0]]
    warning = f"The sheet {shown(tables[0].name)} was read, not {listed(others)}. See sheet=."
    return tables[0], [warning] if others else []


def _read_sheet(
    sheet: CalamineSheet, options: Options, names: Sequence[str]
) -> tuple[Layout, list[Piece]]:
    if not sheet.height:
        raise no_rows()
    n_sampled = SAMPLE_ROWS + (options.skip or 0)
    # Numbers are written with the decimal mark of those that were typed as text.
    typed = _sample(islice(_rows(sheet), n_sampled), lambda v: v if type(v) is str else "")
    mark = options.decimal or decimal_mark(typed)
    if mark is None and not any(has_two_readings(cell) for row in typed for cell in row.cells):
        mark = "."
    write = partial(_text, mark=mark or ".")
    layout = find_layout(_sample(islice(_rows(sheet), n_sampled), write), options, names, mark)
    rows, pieces, last_rows = _rows(sheet), [], deque[tuple[int, list[Any]]](maxlen=TAIL_ROWS)
    while batch := list(islice(rows, max(1, _BLOCK_CELLS // sheet.width))):
        block = Block.of_rows((map(write, row) for _, row in batch), (line for line, _ in batch))
        pieces.append(Piece(partial(replace, block), batch[0][0], len(batch)))
        last_rows += batch
    leave_out_footer(layout, _sample(last_rows, write))
    return layout, pieces


def _rows(sheet: CalamineSheet) -> Iterator[tuple[int, list[Any]]]:
    """Each row with its number. A cell that is merged downwards counts in each of its rows."""
    first_column = sheet.start[1] if sheet.start else 0
    merges = defaultdict(list)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        if left == right and 0 <= left - first_column < sheet.width:
            merges[top].append((left - first_column, bottom))
    carried: dict[int, tuple[Any, int]] = {}
    for position, cells in enumerate(sheet.iter_rows()):
        row = cells[-sheet.width :]
        if carried or position in merges:
            carried = {column: each for column, each in carried.items() if each[1] >= position}
            carried |= {column: (row[column], bottom) for column, bottom in merges[position]}
            for column, (value, _) in carried.items():
                row[column] = value
        yield position + 1, row


def _sample(rows: Iterable[tuple[int, list[Any]]], write: Callable[[Any], str]) -> list[Row]:
    sample = (Row([write(value).strip() for value in row], line) for line, row in rows)
    return [row for row in sample if row.n_filled]


def _text(value: Any, mark: str) -> str:
    if type(value) is float:
        return str(tidy_number(value)).replace(".", mark)
    return value.isoformat() if isinstance(value, date) else label_text(value)
