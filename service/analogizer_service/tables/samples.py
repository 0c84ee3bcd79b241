"""A few rows of a text file or a sheet, and what they show of the rest."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from analogizer.table.columns import Mark
from analogizer.table.dates import looks_like_date
from analogizer.table.numbers import parse_number

SAMPLE_ROWS = 200
TAIL_ROWS = 12
_SAMPLE_COLUMNS = 100


@dataclass(slots=True)
class Row:
    """Stripped cells, and the line on which they start, counting from 1."""

    cells: list[str]
    line: int
    n_filled: int = field(init=False)

    def __post_init__(self) -> None:
        self.n_filled = len(self.cells) - self.cells.count("")

    @property
    def text(self) -> str:
        return " ".join(filter(None, self.cells))


def usual_width(rows: Sequence[Row]) -> tuple[int, int]:
    """The commonest number of cells, and how many rows have it."""
    widths = Counter([len(row.cells) for row in rows])
    n_rows, width = max(zip(widths.values(), widths, strict=True))
    return width, n_rows


def is_value(cell: str) -> bool:
    """Whether it is a number or a date, as names seldom are."""
    return any(parse_number(cell, mark) is not None for mark in ".,") or looks_like_date(cell)


def ends(cells: list[str]) -> list[str]:
    """Enough of a wide row to judge it by."""
    half = _SAMPLE_COLUMNS // 2
    return cells if len(cells) <= _SAMPLE_COLUMNS else cells[:half] + cells[-half:]


def decimal_mark(rows: list[Row]) -> Mark | None:
    """The mark that most of the numbers which can only be read one way have."""
    votes: Counter[Mark] = Counter()
    cells = (cell for row in rows for cell in ends(row.cells) if "," in cell or "." in cell)
    if not any("," in "".join(ends(row.cells)) for row in rows):
        return "." if any(_only_with(cell, ".", ",") for cell in cells) else None
    for cell in set(cells):
        votes["."] += _only_with(cell, ".", ",")
        votes[","] += _only_with(cell, ",", ".")
    return None if not votes.total() else votes.most_common(1)[0][0]


def has_two_readings(cell: str) -> bool:
    """Such as 1.234 or 1,234."""
    with_point, with_comma = parse_number(cell, "."), parse_number(cell, ",")
    return None not in (with_point, with_comma) and with_point != with_comma


def _only_with(cell: str, mark: str, other: str) -> bool:
    return parse_number(cell, mark) is not None and parse_number(cell, other) is None
