"""Where the table is in a text file or a sheet, judged by its first rows."""

import re
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from analogizer.errors import InvalidTable
from analogizer.table import Options
from analogizer.table.columns import shown
from analogizer.table.dates import looks_like_date
from analogizer.table.inference import LABEL_NAMES
from analogizer.table.names import folded
from analogizer.table.numbers import MISSING_NUMBER, Mark, parse_number

_MOST_TITLE_ROWS = 30
_SAMPLE_COLUMNS = 100
_TOTAL = re.compile(r"(?:grand )?(?:totals?|sum):?", re.IGNORECASE)
_DEFAULT_NAME = re.compile(r"x[0-9]+")


@dataclass(slots=True)
class Row:
    """Stripped cells, and the line on which they start, counting from 1."""

    cells: list[str]
    line: int
    n_filled: int = field(init=False)

    def __post_init__(self) -> None:
        self.n_filled = len(self.cells) - self.cells.count("")


@dataclass(slots=True)
class Layout:
    header: list[str] | None
    width: int
    first_line: int
    decimal: Mark | None
    last_line: int = sys.maxsize
    warnings: list[str] = field(default_factory=list)


def find_layout(sample: list[Row], options: Options, names: Sequence[str]) -> Layout:
    """`names` are columns that the header would be known by."""
    rows = [row for row in sample if row.n_filled and row.line > (options.skip or 0)]
    if not rows:
        raise no_rows()
    is_expected = len(names) > 1 and rows[0].cells == list(names)
    n_titles = _count_titles(rows) if options.skip is None and not is_expected else 0
    titles, (first, *body) = rows[:n_titles], rows[n_titles:]
    layout = Layout(None, len(first.cells), first.line, options.decimal or decimal_mark(rows))
    if titles:
        layout.warnings.append(
            f"The text above line {first.line}, from {shown(' '.join(titles[0].cells).strip())}, "
            "was passed over as a title. Use skip=0 if it is part of the table."
        )
    has_header = options.header
    if has_header is None:
        has_header = is_expected or _is_header(first, body, options, names)
    if has_header:
        layout.header = _fitted_header(first.cells, body)
        layout.width, layout.first_line = len(layout.header), first.line + 1
    elif options.header is None and not names:
        layout.warnings.append(
            "The first row was read as data, and the columns are named x1, x2, ... "
            "Use header=true if it names them."
        )
    return layout


def leave_out_footer(layout: Layout, last_rows: list[Row]) -> None:
    """Notes below an empty line, and a row of totals, are not rows of the table."""
    rows = [row for row in last_rows if row.line >= layout.first_line]
    end = len(rows)
    while end > 1 and layout.width > 2 and rows[end - 1].n_filled == 1:
        end -= 1
    is_apart = end < len(rows) and rows[end].line > rows[end - 1].line + 1
    if not is_apart or any(is_value("".join(row.cells)) for row in rows[end:]):
        end = len(rows)
    totals = [bool(_TOTAL.fullmatch(next(filter(None, row.cells)))) for row in rows[:end]]
    if end > 2 and totals[-1] and not any(totals[:-1]) and _tops_the_rest(rows[:end]):
        end -= 1
    if end < len(rows):
        layout.last_line = rows[end].line - 1
        layout.warnings.append(
            f"The text from line {rows[end].line} on, {shown(' '.join(rows[end].cells).strip())}, "
            "was passed over as totals or notes."
        )


def _tops_the_rest(rows: list[Row]) -> bool:
    """Whether the last row has a number that is at least the sum of those above it."""
    for column in zip(*(row.cells for row in rows), strict=False):
        *above, last = (parse_number(c, ".") or parse_number(c, ",") or 0 for c in column)
        if last >= 0.999 * sum(above) > 0:
            return True
    return False


def no_rows() -> InvalidTable:
    return InvalidTable(
        "The table has no rows. Send at least one; if the only line is data, use header=false.",
        ["rows"],
    )


def usual_width(rows: Sequence[Row]) -> tuple[int, int]:
    """The commonest number of cells, and how many rows have it."""
    widths = Counter(len(row.cells) for row in rows)
    return max(widths.items(), key=lambda pair: (pair[1], pair[0]))


def is_value(cell: str) -> bool:
    """Whether it is a number or a date, as names seldom are."""
    return any(parse_number(cell, mark) is not None for mark in ".,") or looks_like_date(cell)


def _ends(cells: list[str]) -> list[str]:
    half = _SAMPLE_COLUMNS // 2
    return cells if len(cells) <= _SAMPLE_COLUMNS else cells[:half] + cells[-half:]


def _count_titles(rows: list[Row]) -> int:
    width = usual_width(rows)[0]
    fullest = max(row.n_filled for row in rows)
    leading = rows[: min(_MOST_TITLE_ROWS, len(rows) - 1)]
    for position, row in enumerate(leading):
        names_columns = row.n_filled >= fullest - 1 and not any(map(is_value, _ends(row.cells)))
        if position and names_columns and row.n_filled > max(r.n_filled for r in rows[:position]):
            return position
        if row.n_filled > max(2, fullest / 2) and not (
            row.cells[0].startswith("#") and len(row.cells) != width
        ):
            break
        if row.n_filled == fullest or (row.n_filled > 1 and names_columns and fullest > 3):
            break
    # With no header to go by, only a lone piece of text or a comment is a title.
    for position, row in enumerate(leading):
        is_alone = len(row.cells) == 1 < width and not is_value(row.cells[0])
        is_padded = row.n_filled == 1 and fullest > 2 and row.cells[0] and " " in row.cells[0]
        if not (is_alone or is_padded or (row.cells[0][:1] == "#" and len(row.cells) != width)):
            return position
    return len(leading)


def _is_header(first: Row, body: list[Row], options: Options, names: Sequence[str]) -> bool:
    asked = options.named_columns()
    given = set(map(folded, first.cells))
    if any(folded(name) in given for name in asked):
        return True
    if names and 2 * len(given.intersection(map(folded, names))) >= min(len(names), len(given)):
        return True
    if any(map(_DEFAULT_NAME.fullmatch, asked)):
        return False
    if names and all(map(_DEFAULT_NAME.fullmatch, names)) and len(body) < 2:
        return False
    columns = zip(
        *(_ends(row.cells) for row in body if len(row.cells) == len(first.cells)), strict=True
    )
    return _looks_like_header(
        first, [[c for c in each if c not in MISSING_NUMBER] for each in columns], names
    )


def _looks_like_header(first: Row, columns: list[list[str]], names: Sequence[str]) -> bool:
    cells = _ends(first.cells)
    is_name = [cell not in MISSING_NUMBER and not is_value(cell) for cell in cells]
    if not columns:
        return all(is_name[at] or not cell for at, cell in enumerate(cells)) and not (
            names and len(cells) == len(names)
        )
    over_values, over_text = [], []
    for cell, named, column in zip(cells, is_name, columns, strict=True):
        if cell not in MISSING_NUMBER and column:
            if sum(map(is_value, column[:20])) > len(column[:20]) / 2:
                over_values.append(named)
            elif named:
                over_text.append((cell, column))
    if sum(over_values) > len(over_values) / 2:
        return True
    if any(cell in column for cell, column in over_text):
        return False
    if not over_values:
        return not (names and len(cells) == len(names))
    # The first row has numbers over numbers: data, unless they are names such as years.
    counting = [cell for cell in first.cells[:50] if cell.isdigit()]
    if (
        len(counting) >= 3
        and counting == list(map(str, range(len(counting))))
        and len(columns[0]) > 9
    ):
        return True
    return (
        any(
            folded(cell) in LABEL_NAMES for cell, named in zip(cells, is_name, strict=True) if named
        )
        or sum(over_values) >= 2
    )


def _fitted_header(header: list[str], body: list[Row]) -> list[str]:
    """Allow for a delimiter at the end of every line but the header's, or the reverse."""
    header = [header[0].removeprefix("# "), *header[1:]]
    if not body:
        return header
    width = usual_width(body)[0]
    if not any(header[width:]) and not any(any(row.cells[len(header) :]) for row in body):
        return (header + [""] * width)[:width] if width > len(header) or not header[-1] else header
    # R leaves its row names out of the header.
    if width == len(header) + 1 and all(row.cells[0] == str(n) for n, row in enumerate(body, 1)):
        return ["", *header] if len(body) > 2 else header
    return header


def decimal_mark(rows: list[Row]) -> Mark | None:
    """The mark that most of the numbers which can only be read one way have."""
    votes: Counter[Mark] = Counter()
    cells = (cell for row in rows for cell in _ends(row.cells) if "," in cell or "." in cell)
    if not any("," in "".join(_ends(row.cells)) for row in rows):
        return "." if any(_only_with(cell, ".", ",") for cell in cells) else None
    for cell in set(cells):
        votes["."] += _only_with(cell, ".", ",")
        votes[","] += _only_with(cell, ",", ".")
    return None if not votes.total() else votes.most_common(1)[0][0]


def _only_with(cell: str, mark: str, other: str) -> bool:
    return parse_number(cell, mark) is not None and parse_number(cell, other) is None
