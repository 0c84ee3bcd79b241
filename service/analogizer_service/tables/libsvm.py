"""LIBSVM text: a label, then index:value pairs. Feature 3 is the column x3; absent is 0."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from analogizer.errors import InvalidTable, OverLimit
from analogizer.learner import Floats, Indices
from analogizer.limits import Limits
from analogizer.table import Cells, Coded, Options
from analogizer.table.categories import tidy_number
from analogizer.table.cells import check_size
from analogizer.table.columns import shown
from analogizer_service.tables.blocks import Block, chunks_of, split_plainly
from analogizer_service.tables.layout import no_rows

_COMMENT = re.compile(rb"#[^\r\n]*")
_QUERY_ID = re.compile(rb"qid:\S*")
_CONTROLS = bytes.maketrans(b"\x1e\x1f", b"??")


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
        piece = _COMMENT.sub(b"", text[chunk.start : chunk.stop]).translate(_CONTROLS)
        block = split_plainly(_QUERY_ID.sub(b"", piece), " ", chunk.first_line)
        parts.append(part := _read_pairs(block, n_rows, limits))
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


def _read_pairs(block: Block, first_row: int, limits: Limits) -> _Pairs:
    filled = block.lengths > 0
    starts, lengths, lines = block.starts[filled], block.lengths[filled], block.lines[filled]

    def fault(position: int, problem: str) -> InvalidTable:
        row = int(starts.searchsorted(position, "right")) - 1
        return InvalidTable(
            f"Row {first_row + row} (line {lines[row]}): {shown(block.cells[int(position)])} "
            f"{problem}. A LIBSVM line is like '1 3:0.5 7:2'; for another format, use format=.",
            ["rows", first_row + row],
        )

    heads = block.cells.gather(starts)
    labelled = ~heads.str.contains(":", literal=True).to_numpy()
    labels = heads.cast(pl.Float64, strict=False).to_numpy()
    if (wrong := labelled & ~np.isfinite(labels)).any():
        raise fault(starts[wrong][0], "is not one number, as a label must be")
    counts = lengths - labelled
    positions = np.repeat(starts + labelled - (counts.cumsum() - counts), counts)
    positions += np.arange(len(positions))
    halves = block.cells.gather(positions).str.splitn(":", 2).struct.unnest()
    indices, values = (half.cast(pl.Float64, strict=False).to_numpy() for half in halves)
    if (wrong := ~((indices >= 0) & (indices == np.rint(indices)) & np.isfinite(values))).any():
        raise fault(positions[wrong][0], "is not an index and a finite number")
    if (wrong := indices > limits.max_columns).any():
        beyond = fault(positions[wrong][0], "")
        raise OverLimit(
            f"{beyond.detail.partition(' . ')[0]} has an index over the limit of "
            f"{limits.max_columns:,} columns. Number the features from 1 without gaps, or raise "
            "the max_columns setting.",
            beyond.errors[0]["loc"],
        )
    keys = np.repeat(np.arange(len(counts)) * (limits.max_columns + 1.0), counts) + indices
    if (np.diff(keys) <= 0).any():
        order = np.argsort(keys, kind="stable")
        if (repeats := order[1:][np.diff(keys[order]) == 0]).size:
            raise fault(positions[repeats[0]], "repeats an index")
    return _Pairs(lines, labels, counts, indices.astype(np.int32), values)
