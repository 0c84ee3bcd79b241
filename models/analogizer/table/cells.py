"""What every reader gives: a grid whose columns have no kinds yet."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analogizer.errors import InvalidTable, OverLimit
from analogizer.learner import Floats, Indices
from analogizer.limits import Limits
from analogizer.table.columns import Coded, Mark, shown
from analogizer.table.options import Options

Flags = NDArray[np.bool_]


@dataclass(slots=True)
class Cells:
    """Columns of plain numbers are read in bulk; any other is asked for by `written`.

    numbers: (n_rows, width), NaN where a cell is not plainly a finite number.
    unread: for each column, whether it has a cell that is neither such a number nor missing.
    integers: for each column, whether every number in it is written as a plain integer.
    written: a column's cells as they came, by its position.
    header: the names as they came, or None.
    typed: cells have types of their own, as in JSON, so that 3 and "3" differ.
    sparse: columns that are not mentioned are zero, as in LIBSVM.
    decimal: the decimal mark, if the file shows it.
    lines: each row's line in the file.
    absent: for each key that some object lacks, the first such row.
    beside: "labels", "ids" and "weights" that came apart from the rows.
    """

    numbers: Floats
    unread: Flags
    integers: Flags
    written: Callable[[int], Coded]
    options: Options
    header: list[str] | None = None
    typed: bool = True
    sparse: bool = False
    decimal: Mark | None = None
    lines: Indices | None = None
    absent: dict[str, int] = field(default_factory=dict)
    beside: dict[str, Coded] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    names: list[str] = field(init=False)

    def __post_init__(self) -> None:
        header = self.header
        self.names = default_names(self.width) if header is None else distinct_names(header)
        self.options = self.options.with_whole_names(self.names)

    @property
    def n_rows(self) -> int:
        return self.numbers.shape[0]

    @property
    def width(self) -> int:
        return self.numbers.shape[1]

    def source(self, position: int) -> "Source":
        return Source(self, self.names[position], self.written(position))

    def source_beside(self, name: str) -> "Source":
        return Source(self, name, self.beside[name], beside=True)

    def where(self, row: int) -> str:
        return f"Row {row}" if self.lines is None else f"Row {row} (line {self.lines[row]})"


@dataclass(slots=True)
class Source:
    """One column as it came, which can point at its own faults."""

    cells: Cells
    name: str
    coded: Coded
    beside: bool = False

    @property
    def levels(self) -> list[Any]:
        return self.coded.levels

    def fault(
        self, level: int, problem: str, error: type[InvalidTable] = InvalidTable
    ) -> InvalidTable:
        """An error at the first row that has `level`; `problem` follows the value."""
        return self.fault_at(self.coded.first_row(level), problem, error)

    def fault_at(
        self, row: int, problem: str, error: type[InvalidTable] = InvalidTable
    ) -> InvalidTable:
        code = self.coded.codes[row]
        value = shown(self.levels[code]) if code >= 0 else "an empty cell"
        if self.beside:
            return error(f"{self.name}[{row}]: {value} {problem}", [self.name, row])
        place = f"{self.cells.where(row)}, column {shown(self.name)}"
        return error(f"{place}: {value} {problem}", ["rows", row, self.name])


def default_names(width: int) -> list[str]:
    return [f"x{position}" for position in range(1, width + 1)]


def distinct_names(header: Sequence[str]) -> list[str]:
    """Blank names become x1, x2, ... by position, and repeats get _2, _3, ..."""
    taken = set(header)
    if len(taken) == len(header) and "" not in taken:
        return list(header)
    names = []
    uses: Counter[str] = Counter()
    for position, given in enumerate(header, 1):
        name = stem = given or f"x{position}"
        if uses[stem] or (not given and stem in taken):
            while name in taken:
                uses[stem] += 1
                name = f"{stem}_{uses[stem]}"
        else:
            uses[stem] = 1
        taken.add(name)
        names.append(name)
    return names


def no_rows(advice: str = "") -> InvalidTable:
    return InvalidTable(f"The table has no rows. Send at least one{advice}.", ["rows"])


def check_size(n_rows: int, width: int, limits: Limits) -> None:
    """Call this before making an array of that shape."""
    if width > limits.max_columns:
        raise OverLimit(
            f"The table has {width:,} columns, and the limit is {limits.max_columns:,}. "
            "Send fewer columns, or raise the max_columns setting.",
            ["columns"],
        )
    if n_rows * width > limits.max_cells:
        raise OverLimit(
            f"The table has at least {n_rows:,} rows of {width:,} columns, and the limit is "
            f"{limits.max_cells:,} cells. Send fewer, or raise the max_cells setting.",
            ["rows"],
        )


def gather_numbers(
    cells: Cells, parts: list[int | Floats], limits: Limits, overwrite: bool = False
) -> Floats:
    """Side by side: columns of `cells.numbers`, by position, and others given as arrays.

    With `overwrite` the result may take the place of `cells.numbers`, which halves peak memory.
    """
    n_rows, grid = cells.n_rows, cells.numbers
    if set(map(type, parts)) == {int} and parts == list(range(cells.width)):
        check_size(n_rows, cells.width, limits)
        return grid
    picks: list[int] = []
    given = []
    for part in parts:
        if isinstance(part, int):
            picks.append(part)
        else:
            given.append((len(picks), part.reshape(n_rows, -1)))
            picks += [0] * given[-1][1].shape[1]
    width = len(picks)
    check_size(n_rows, width, limits)
    if overwrite and cells.width / 2 < width <= cells.width and grid.flags.c_contiguous:
        numbers = grid.reshape(-1)[: n_rows * width].reshape(n_rows, width)
    else:
        numbers = np.empty((n_rows, width))
    in_a_run = picks and picks == list(range(picks[0], picks[0] + width))
    columns = slice(picks[0], picks[0] + width) if in_a_run else np.array(picks, np.intp)
    step = max(1, (1 << 15) // cells.width)
    for first in range(0, n_rows, step):
        numbers[first : first + step] = grid[first : first + step, columns]
    for start, values in given:
        numbers[:, start : start + values.shape[1]] = values
    return numbers
