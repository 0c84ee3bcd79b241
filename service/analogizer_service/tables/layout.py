"""Where the table is in a text file or a sheet, judged by its first rows."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field

from analogizer.errors import InvalidTable
from analogizer.table import Options
from analogizer.table.cells import default_names, no_rows
from analogizer.table.columns import Mark, shown
from analogizer.table.numbers import MISSING_NUMBER, parse_number
from analogizer_service.tables.headers import fitted_header, is_header, is_units
from analogizer_service.tables.samples import Row, decimal_mark, ends, is_value, usual_width

_MOST_TITLE_ROWS = 30
_TOTAL = re.compile(r"(?:grand )?(?:totals?|sum):?", re.IGNORECASE)


@dataclass(slots=True)
class Layout:
    """`sample` holds the first rows below the header, if there is one."""

    header: list[str] | None
    width: int
    first_line: int
    decimal: Mark | None
    last_line: int = sys.maxsize
    warnings: list[str] = field(default_factory=list)
    sample: list[Row] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return self.header or default_names(self.width)


def find_layout(
    sample: list[Row], options: Options, names: Sequence[str], decimal: Mark | None
) -> Layout:
    """`names` are columns that the header would be known by, and `decimal` the mark if known."""
    rows = [row for row in sample if row.line > (options.skip or 0)]
    if not rows:
        raise no_lines()
    is_expected = len(names) > 1 and rows[0].cells == list(names)
    may_have_titles = options.skip is None and not is_expected
    n_titles = _count_titles(rows, options, names) if may_have_titles else 0
    titles, (first, *body) = rows[:n_titles], rows[n_titles:]
    layout = Layout(None, len(first.cells), first.line, decimal or decimal_mark(rows))
    if titles:
        layout.warnings.append(
            f"The text above line {first.line}, from {shown(titles[0].text)}, "
            "was passed over as a title. Use skip=0 if it is part of the table."
        )
    if _has_header(rows[n_titles:], options, names):
        layout.header, layout.sample = fitted_header(first.cells, body), body
        layout.width, layout.first_line = len(layout.header), first.line + 1
        if body and options.skip is None and is_units(body[0], body[1:]):
            layout.first_line = body[0].line + 1
            layout.warnings.append(
                f"Line {body[0].line}, {shown(body[0].text)}, was passed over as units or a rule. "
                f"Use skip={first.line - 1} if it is a row of the table."
            )
    elif options.header is None and not names:
        layout.warnings.append(
            "The first row was read as data, and the columns are named x1, x2, ... "
            "Use header=true if it names them."
        )
    return layout


def _has_header(rows: list[Row], options: Options, names: Sequence[str]) -> bool:
    if options.header is not None:
        return options.header
    return is_header(rows[0], rows[1:], options, names)


def may_be_footer(last: Row) -> bool:
    """If not, `leave_out_footer` would find nothing in the rows that end with this one."""
    return last.n_filled == 1 or _says_total(last)


def leave_out_footer(layout: Layout, last_rows: list[Row]) -> None:
    """Notes below an empty line, and a row of totals, are not rows of the table."""
    rows = [row for row in last_rows if row.line >= layout.first_line]
    end = len(rows)
    while end > 1 and layout.width > 2 and rows[end - 1].n_filled == 1:
        end -= 1
    is_apart = end < len(rows) and rows[end].line > rows[end - 1].line + 1
    if not is_apart or any(is_value("".join(row.cells)) for row in rows[end:]):
        end = len(rows)
    totals = list(map(_says_total, rows[:end]))
    if end > 2 and totals[-1] and not any(totals[:-1]) and _tops_the_rest(rows[:end]):
        end -= 1
    if end < len(rows):
        layout.last_line = rows[end].line - 1
        layout.warnings.append(
            f"The text from line {rows[end].line} on, {shown(rows[end].text)}, "
            "was passed over as totals or notes."
        )


def _says_total(row: Row) -> bool:
    """Any other text, such as a label, makes it a row of data."""
    word, *rest = filter(None, row.cells)
    return bool(_TOTAL.fullmatch(word)) and all(c in MISSING_NUMBER or is_value(c) for c in rest)


def _tops_the_rest(rows: list[Row]) -> bool:
    """Whether the last row has a number that is at least the sum of those above it."""
    for column in zip(*(row.cells for row in rows), strict=False):
        *above, last = (parse_number(c, ".") or parse_number(c, ",") or 0 for c in column)
        if last >= 0.999 * sum(above) > 0:
            return True
    return False


def no_lines() -> InvalidTable:
    return no_rows("; if the only line is data, use header=false")


def _count_titles(rows: list[Row], options: Options, names: Sequence[str]) -> int:
    width = usual_width(rows)[0]
    fullest = max(row.n_filled for row in rows)
    leading = rows[: min(_MOST_TITLE_ROWS, len(rows) - 1)]

    def names_columns(row: Row) -> bool:
        return row.n_filled >= fullest - 1 and not any(map(is_value, ends(row.cells)))

    for position, row in enumerate(leading):
        if (
            position
            and row.n_filled > max(r.n_filled for r in rows[:position])
            and names_columns(row)
        ):
            if _has_header(rows[position:], options, names):
                return position
            break
        if row.n_filled > max(2, fullest / 2) and not (
            row.cells[0].startswith("#") and len(row.cells) != width
        ):
            break
        if row.n_filled == fullest or (row.n_filled > 1 and fullest > 3 and names_columns(row)):
            break
    # With no header to go by, only a lone piece of text or a comment is a title.
    for position, row in enumerate(leading):
        is_alone = len(row.cells) == 1 < width and not is_value(row.cells[0])
        is_padded = row.n_filled == 1 and fullest > 2 and row.cells[0] and " " in row.cells[0]
        if not (is_alone or is_padded or (row.cells[0][:1] == "#" and len(row.cells) != width)):
            return position
    return len(leading)
