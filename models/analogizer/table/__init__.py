"""Cells become typed columns: `infer` decides their kinds once, and `Schema` reuses them."""

from analogizer.table.cells import Cells
from analogizer.table.columns import Coded, Column, ColumnSummary, Label, label_text
from analogizer.table.inference import from_json, infer
from analogizer.table.json_table import json_cells
from analogizer.table.options import Options
from analogizer.table.quick import VouchedRows
from analogizer.table.schema import Schema
from analogizer.table.table import Table
from analogizer.table.values import column_cells

__all__ = [
    "Cells",
    "Coded",
    "Column",
    "ColumnSummary",
    "Label",
    "Options",
    "Schema",
    "Table",
    "VouchedRows",
    "column_cells",
    "from_json",
    "infer",
    "json_cells",
    "label_text",
]
