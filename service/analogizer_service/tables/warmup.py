"""Compiles or loads the loops that read text files."""

from analogizer_service.tables.formats import read_cells


def warm_up() -> None:
    read_cells(b"x,label\n1,a\n", "csv")
