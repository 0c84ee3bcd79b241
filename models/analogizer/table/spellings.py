"""What it takes for a fit to choose another column as its label, with no class merged or retyped.

The values of a column may not tell its labels: 1.1 and 1.10 are one number, and TRUE and true one
category. So a table keeps the labels of such columns too, where they could be classes.
"""

import numpy as np

from analogizer.errors import InvalidTable
from analogizer.learner import Floats
from analogizer.limits import Limits
from analogizer.table.cells import Cells, Source
from analogizer.table.columns import Coded
from analogizer.table.roles import read_labels

_SAMPLE_ROWS = 500
_MOST_DISTINCT = 32
_MOST_COLUMNS = 16


def spelling(source: Source, limits: Limits) -> Coded | None:
    if len(source.levels) > 2 * limits.max_classes:
        return None
    try:
        return read_labels(source, source.cells.options.missing)
    except InvalidTable:
        return None


def class_like(numbers: Floats, positions: list[int]) -> list[int]:
    """Of these columns of plain numbers, the few whose values repeat most, and the outer two."""
    if not positions:
        return []
    sample = np.sort(numbers[:_SAMPLE_ROWS, positions], axis=0)
    distinct = 1 + (sample[1:] > sample[:-1]).sum(axis=0)
    fewest = np.argsort(distinct, kind="stable")[:_MOST_COLUMNS]
    chosen = {at for at in fewest.tolist() if distinct[at] <= _MOST_DISTINCT}
    # Labels are usually first or last, so there they may have many more classes.
    chosen |= {at for at in (0, len(positions) - 1) if distinct[at] <= len(sample) / 2}
    return [positions[at] for at in sorted(chosen)]


def number_spellings(
    cells: Cells, names: dict[int, str], limits: Limits
) -> dict[str, Coded | None]:
    """For columns of plain numbers, by position. Those written as integers need none."""
    integers = cells.integers.tolist()
    loose = [position for position in names if not integers[position]]
    spellings: dict[str, Coded | None] = dict.fromkeys(names[position] for position in loose)
    for position in class_like(cells.numbers, loose):
        spellings[names[position]] = spelling(cells.source(position), limits)
    return spellings
