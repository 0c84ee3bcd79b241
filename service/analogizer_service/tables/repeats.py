"""The header again further down, as where files were joined end to end."""

import numpy as np

from analogizer.learner import Indices
from analogizer_service.tables.headers import is_name
from analogizer_service.tables.layout import Layout
from analogizer_service.tables.scanning import TEXT, Bytes


def repeated_headers(text: Bytes, spans: Indices, seen: Bytes, layout: Layout) -> list[int]:
    """Which of the scanned rows are copies of the header."""
    header, words = layout.header or [], []
    for column, name in enumerate(header):
        if is_name(name):
            if not seen[column] & TEXT:
                return []
            words.append(column)
    if not words or len(header) == 1:
        return []
    rows = _rows_with(header[words[-1]].encode(), text, spans[:, words[-1]])
    if not rows or not _names_are_never_data(header, words, layout):
        return []
    return [
        row
        for row in rows
        if _is_copy([text[start:stop].tobytes().decode() for start, stop in spans[row]], header)
    ]


def _rows_with(word: bytes, text: Bytes, spans: Indices) -> list[int]:
    rows = np.flatnonzero(spans[:, 1] - spans[:, 0] == len(word))
    for offset, byte in enumerate(word):
        if not (rows := rows[text[spans[rows, 0] + offset] == byte]).size:
            break
    return rows.tolist()


def _is_copy(cells: list[str], header: list[str]) -> bool:
    """Each joined file may bring its byte-order mark, which also hides the first cell's quotes."""
    return cells[1:] == header[1:] and cells[0].strip('\ufeff"') == header[0]


def _names_are_never_data(header: list[str], words: list[int], layout: Layout) -> bool:
    """A column named milk may hold the word milk, and then a row may equal the header."""
    rows = [row.cells for row in layout.sample if len(row.cells) == len(header)]
    others = [cells for cells in rows if not _is_copy(cells, header)]
    return bool(others) and not any(cells[at] == header[at] for cells in others for at in words)
