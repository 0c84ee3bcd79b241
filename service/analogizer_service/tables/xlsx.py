"""Excel workbooks. A sheet is read as the CSV file that it would be saved as, at full precision."""

import io
from collections.abc import Iterator, Sequence
from datetime import date
from functools import partial
from itertools import islice
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from analogizer.errors import AmbiguousTable, AnalogizerError, InvalidInput, Unreadable
from analogizer.limits import Limits
from analogizer.table import Cells, Options, label_text
from analogizer.table.categories import tidy_number
from analogizer.table.columns import listed, shown
from analogizer_service.tables.blocks import Block, block_of
from analogizer_service.tables.grid import Piece, read_grid
from analogizer_service.tables.layout import Row, find_layout, no_rows
from analogizer_service.tables.xlsx_size import check_workbook

_BLOCK_CELLS = 1 << 17
_SAMPLE_ROWS = 200


def read_xlsx(
    data: bytes, options: Options, limits: Limits, names: Sequence[str], max_bytes: int
) -> Cells:
    try:
        check_workbook(data, limits, max_bytes)
        sheet, warnings = _choose_sheet(CalamineWorkbook.from_filelike(io.BytesIO(data)), options)
        blocks = list(_blocks(sheet))
    except (AnalogizerError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # A panic in the reader is not an Exception.
        raise Unreadable(
            "The file is not a whole xlsx workbook: it may be cut short, protected by a password, "
            "an old .xls or another kind of zip. Save it as .xlsx or CSV."
        ) from None
    layout = find_layout(
        list(islice(_rows(blocks), _SAMPLE_ROWS + (options.skip or 0))), options, names
    )
    # Cells that hold numbers were written with a point, whatever text cells use.
    layout.decimal = "."
    layout.warnings += warnings
    pieces = [Piece(partial(blocks.__getitem__, at), len(b.lines)) for at, b in enumerate(blocks)]
    return read_grid(pieces, layout, options, limits)


def _choose_sheet(workbook: CalamineWorkbook, options: Options) -> tuple[CalamineSheet, list[str]]:
    sheets = [each for each in workbook.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    if options.sheet is not None:
        if options.sheet not in (names := [each.name for each in sheets]):
            raise InvalidInput(
                f"There is no sheet {shown(options.sheet)}. The sheets are {listed(names)}.",
                ["sheet"],
            )
        return workbook.get_sheet_by_name(options.sheet), []
    visible = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
    filled = [sheet for sheet in map(workbook.get_sheet_by_name, visible) if sheet.height]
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


def _blocks(sheet: CalamineSheet) -> Iterator[Block]:
    if not sheet.height:
        return
    rows = sheet.iter_rows()
    line = 1
    while batch := list(islice(rows, max(1, _BLOCK_CELLS // sheet.width))):
        texts = [list(map(_text, row[-sheet.width :])) for row in batch]
        yield block_of(texts, list(range(line, line := line + len(batch))))


def _text(value: Any) -> str:
    if type(value) is float:
        return str(tidy_number(value))
    return value.isoformat() if isinstance(value, date) else label_text(value)


def _rows(blocks: list[Block]) -> Iterator[Row]:
    for block in blocks:
        for start, length, line in zip(block.starts, block.lengths, block.lines, strict=True):
            if (row := Row(block.cells.slice(start, length).to_list(), int(line))).n_filled:
                yield row
