"""Learn an encoder from training rows. Nothing here depends on the rows' order."""

from typing import Any

import numpy as np

from analogizer.errors import InvalidTable
from analogizer.features import HIGH, LARGEST, LOW, Encoder, Method
from analogizer.learner import Floats, Indices
from analogizer.parallel import parallel_map
from analogizer.spec import Params, is_precomputed
from analogizer.table import Coded, Table

_BLOCK_CELLS = 1 << 18


def learn_encoder(table: Table, rows: Indices, params: Params) -> Encoder:
    if is_precomputed(params):
        unchanged = np.repeat([[0.0], [0.0], [1.0], [0.0], [0.0]], len(rows), axis=1)
        return Encoder(table.columns, "none", unchanged, {}, used=rows)
    n_numbers, step = table.numbers.shape[1], max(8, _BLOCK_CELLS // len(rows))

    def summarise(start: int) -> Floats:
        return _statistics(table.numbers[rows, start : start + step].T.copy(), params["scale"])

    blocks = parallel_map(summarise, range(0, n_numbers, step))
    levels = {name: levels_among(coded, rows) for name, coded in table.categories.items()}
    # Hamming counts the columns that differ, and one-hot would count a category twice.
    one_hot = params.get("metric") != "hamming"
    stats = np.hstack([np.empty((5, 0)), *blocks])
    with np.errstate(all="ignore"):
        encoder = Encoder(table.columns, params["scale"], stats, levels, one_hot)
    for position in np.flatnonzero(np.maximum(-stats[LOW], stats[HIGH]) > LARGEST)[:1]:
        name = encoder.number_names[position]
        raise InvalidTable(
            f"Column {name!r} has values beyond ±{LARGEST:g}, too large to compute with. "
            "Change its units, or leave it out.",
            ["columns", name],
        )
    return encoder


def levels_among(coded: Coded, rows: Indices) -> list[Any]:
    """The levels that occur in these rows, commonest first, with None for missing."""
    counts = np.bincount(coded.codes[rows] + 1, minlength=len(coded.levels) + 1).tolist()
    found = [pair for pair in zip(counts, [None, *coded.levels], strict=True) if pair[0]]
    found.sort(key=lambda pair: (-pair[0], pair[1] or ""))
    return [level for _, level in found]


@np.errstate(all="ignore")
def _statistics(values: Floats, method: Method) -> Floats:
    """Fill, center, scale, low and high of each line of `values`, which is overwritten."""
    # Sorting finds the median and the ends, and fixes the order in which sums are rounded.
    values.sort(axis=1)
    missing = np.isnan(values)
    lines, n_known = np.arange(len(values)), values.shape[1] - missing.sum(axis=1)
    middle = (values[lines, (n_known - 1) // 2] + values[lines, n_known // 2]) / 2
    fill = np.where(n_known > 0, middle, 0.0)
    np.copyto(values, fill[:, None], where=missing)
    low, high = values[:, 0].copy(), values[lines, n_known - 1]
    center, scale = np.zeros(len(values)), np.ones(len(values))
    if method == "minmax":
        center, scale = (low + high) / 2, (high - low) / 2
    elif method == "standard":
        # In units of the range, squares neither overflow nor vanish, and a constant is exact.
        span = np.where(high > low, high - low, 1.0)
        values -= fill[:, None]
        center = fill + values.mean(axis=1)
        values -= (center - fill)[:, None]
        values /= span[:, None]
        scale = span * np.sqrt(np.einsum("ij,ij->i", values, values) / values.shape[1])
    return np.array([fill, center, np.where(scale > 0, scale, 1.0), low, high])
