"""What the reader tests share."""

import io

import openpyxl

from analogizer.limits import DEFAULT_LIMITS
from analogizer.table import Options, infer
from analogizer_service.tables import read_cells


def read(data, limits=DEFAULT_LIMITS, **options):
    data = data.encode() if isinstance(data, str) else data
    return infer(read_cells(data, options=Options(**options), limits=limits), limits=limits)


def contents(table):
    return {
        "columns": [column.summary() for column in table.columns],
        "rows": table.rows(range(table.n_rows)),
        "labels": table.labels and table.labels.values(),
        "ids": table.ids,
    }


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def parquet(frame):
    frame.write_parquet(file := io.BytesIO())
    return file.getvalue()
