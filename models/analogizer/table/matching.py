"""Which of a new table's columns is which of a known table's."""

from collections import Counter
from collections.abc import Sequence

from analogizer.errors import AmbiguousTable, InvalidTable
from analogizer.table.cells import Cells, default_names
from analogizer.table.columns import Column, listed, shown
from analogizer.table.names import NameFinder


def by_name(
    cells: Cells, columns: Sequence[Column], others: Sequence[str], every_row: bool
) -> dict[str, int]:
    """The position of each column, and of those `others` that are there.

    With `every_row`, each object must have every column in use.
    """
    names = [*(column.name for column in columns), *others]
    if cells.header == names[: len(columns)] == cells.names and not cells.absent:
        return dict(zip(cells.names, range(cells.width), strict=True))
    known = set(names)
    finder = NameFinder(cells.names, reserved=known)
    found = {name: at for name in names if (at := finder.find(name)) is not None}
    _refuse_repeats(cells, found, known)
    needed = [column.name for column in columns if column.kind != "ignored"]
    if lacking := [name for name in needed if name not in found]:
        raise _absent(lacking, 0, cells)
    if every_row and cells.absent:
        rows = {name: cells.absent.get(cells.names[found[name]], -1) for name in needed}
        if lacking := [name for name in needed if rows[name] >= 0]:
            row = min(rows[name] for name in lacking)
            raise _absent([name for name in lacking if rows[name] == row], row, cells)
    return found


def _refuse_repeats(cells: Cells, found: dict[str, int], known: set[str]) -> None:
    if len(set(found.values())) < len(found):
        position = Counter(found.values()).most_common(1)[0][0]
        raise AmbiguousTable(
            f"The column {shown(cells.names[position])} could be any of "
            f"{listed(name for name, at in found.items() if at == position)}. Spell it exactly.",
            ["columns", cells.names[position]],
        )
    if cells.header != cells.names:
        for given, name in zip(cells.header or (), cells.names, strict=False):
            if given != name and given in found and name not in known:
                raise AmbiguousTable(
                    f"Several columns are named {shown(given)}. Remove or rename all but one.",
                    ["columns", given],
                )


def _absent(names: list[str], row: int, cells: Cells) -> InvalidTable:
    what = "feature" if len(names) == 1 else "features"
    if cells.typed:
        detail = f"Row {row} lacks the {what} {listed(names)}. Send null for a missing value."
    else:
        detail = (
            f"The file lacks the {what} {listed(names)}. Its columns: {listed(cells.names)}. "
            "If that is its first row of data, use header=false."
        )
    return InvalidTable(
        detail,
        errors=[
            {"loc": ["rows", row, name], "message": f"The feature {shown(name)} is absent."}
            for name in names[:20]
        ],
    )


def by_position(cells: Cells, orders: Sequence[Sequence[str]]) -> dict[str, int]:
    """The positions in the first of `orders` that is as wide as the cells."""
    widths = [len(order) for order in orders]
    width = cells.width
    # A delimiter at the end of each line makes a last column that is empty.
    if width not in widths and not cells.typed and not cells.written(width - 1).levels:
        width -= 1
    if width in widths:
        return dict(zip(orders[widths.index(width)], range(width), strict=True))
    raise InvalidTable(
        f"{cells.where(0)} has {cells.width:,} cells, but {len(orders[0]):,} features are "
        f"expected: {listed(orders[0])}. Send them in that order, or name the columns.",
        ["rows", 0],
    )


def by_index(cells: Cells, columns: Sequence[Column]) -> dict[str, int]:
    """The positions in a sparse file, which names its features x1, x2, ... and may omit some."""
    positions = dict(zip(cells.names, range(cells.width), strict=True))
    names = [column.name for column in columns]
    if are_default_names(names):
        return {name: positions[name] for name in names if name in positions}
    return dict(zip(names, range(cells.width), strict=False))


def are_default_names(names: Sequence[str]) -> bool:
    """Whether each is one of x1, x2, ..., in any order."""
    return all(name[:1] == "x" and name[1:].isdigit() for name in names)


def is_default_layout(layout: Sequence[str]) -> bool:
    return list(layout) == default_names(len(layout))
