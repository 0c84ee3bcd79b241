"""LIBSVM text: a label, then index:value pairs. Feature 3 is the column x3; absent is 0."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from analogizer.errors import AnalogizerError, InvalidTable, OverLimit
from analogizer.learner import Floats, Indices
from analogizer.limits import Limits
from analogizer.table import Cells, Coded, Options
from analogizer.table.categories import tidy_number
from analogizer.table.cells import check_size, no_rows
from analogizer.table.columns import shown
from analogizer_service.tables.chunks import chunks_of

_COMMENT = re.compile(rb"#[^\r\n]*")
_QUERY_ID = re.compile(rb"qid:\S*")
_FORM = "A LIBSVM line is like '1 3:0.5 7:2'; for another format, use format=."
_ROW_END = "#"  # No token is this once the comments are gone.
_SPACES_TO_LINES = bytes.maketrans(b" \t", b"\n\n")


@dataclass(slots=True)
class _Pairs:
    lines: Indices
    labels: Floats
    counts: Indices
    indices: np.ndarray
    values: Floats


def read_libsvm(text: bytes, options: Options, limits: Limits) -> Cells:
    parts: list[_Pairs] = []
    n_rows, first, last = 0, 1, options.features or 1
    for chunk in chunks_of(text, b":", limits):
        tokens = _tokens(text[chunk.start : chunk.stop])
        parts.append(part := _read_pairs(tokens, chunk.first_line, n_rows, limits))
        n_rows += len(part.lines)
        first, last = int(part.indices.min(initial=first)), int(part.indices.max(initial=last))
        check_size(n_rows, last - first + 1, limits)
    if n_rows == 0:
        raise no_rows()
    numbers, integers = np.zeros((n_rows, last - first + 1)), np.ones(last - first + 1, bool)
    start = 0
    for part in parts:
        rows = np.repeat(np.arange(start, start := start + len(part.lines)), part.counts)
        numbers[rows, part.indices - first] = part.values
        integers[part.indices[part.values != np.rint(part.values)] - first] = False
    cells = Cells(
        numbers,
        np.zeros_like(integers),
        integers,
        lambda column: Coded.of_numbers(numbers[:, column], tidy_number),
        options,
        [f"x{index}" for index in range(first, last + 1)],
        sparse=True,
        lines=np.concatenate([part.lines for part in parts]),
    )
    labels = Coded.of_numbers(np.concatenate([part.labels for part in parts]), tidy_number)
    if labels.levels:
        cells.beside["labels"] = labels
    return cells


def _tokens(text: bytes) -> pl.Series:
    """Every word of the text, with a mark before and after each line."""
    mark = f" {_ROW_END} ".encode()
    lines = _QUERY_ID.sub(b"", _COMMENT.sub(b"", text)).splitlines()
    words = pl.read_lines(mark.join([b"", *lines, b""]).translate(_SPACES_TO_LINES)).to_series()
    return words.filter(words != "")


def _read_pairs(tokens: pl.Series, first_line: int, first_row: int, limits: Limits) -> _Pairs:
    marks = (tokens == _ROW_END).arg_true().to_numpy().astype(np.int64)
    filled = np.flatnonzero(np.diff(marks) > 1)
    starts, lengths, lines = marks[filled] + 1, np.diff(marks)[filled] - 1, filled + first_line

    def fault(
        position: int, problem: str, error: type[AnalogizerError] = InvalidTable
    ) -> Exception:
        row = int(starts.searchsorted(position, "right")) - 1
        place = f"Row {first_row + row} (line {lines[row]})"
        return error(
            f"{place}: {shown(tokens[int(position)])} {problem}", ["rows", first_row + row]
        )

    heads = tokens.gather(starts)
    labelled = ~heads.str.contains(":", literal=True).to_numpy()
    labels = heads.cast(pl.Float64, strict=False).to_numpy()
    if (wrong := labelled & ~np.isfinite(labels)).any():
        raise fault(starts[wrong][0], f"is not one number, as a label must be. {_FORM}")
    counts = lengths - labelled
    positions = np.repeat(starts + labelled - (counts.cumsum() - counts), counts)
    positions += np.arange(len(positions))
    halves = tokens.gather(positions).str.splitn(":", 2).struct.unnest()
    indices, values = (half.cast(pl.Float64, strict=False).to_numpy() for half in halves)
    if (wrong := ~((indices >= 0) & (indices == np.rint(indices)) & np.isfinite(values))).any():
        raise fault(positions[wrong][0], f"is not an index and a finite number. {_FORM}")
    if (wrong := indices > limits.max_columns).any():
        raise fault(
            positions[wrong][0],
            f"has an index over the limit of {limits.max_columns:,} columns. Number the features "
            "from 1 without gaps, or raise the max_columns setting.",
            OverLimit,
        )
    keys = np.repeat(np.arange(len(counts)) * (limits.max_columns + 1.0), counts) + indices
    if (np.diff(keys) <= 0).any():
        order = np.argsort(keys, kind="stable")
        if (repeats := order[1:][np.diff(keys[order]) == 0]).size:
            raise fault(positions[repeats[0]], "repeats an index. Give each feature once.")
    return _Pairs(lines, labels, counts, indices.astype(np.int32), values)
