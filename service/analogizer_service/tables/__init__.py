"""Bytes become cells, with one reader for each format."""

from analogizer_service.tables.formats import MEDIA_TYPES, FileOptions, detect_format, read_cells
from analogizer_service.tables.records import is_one_row, parse_json
from analogizer_service.tables.writing import csv_reply

__all__ = [
    "MEDIA_TYPES",
    "FileOptions",
    "csv_reply",
    "detect_format",
    "is_one_row",
    "parse_json",
    "read_cells",
]
