"""The k nearest rows seen so far for one query: a heap with the farthest at its root.

`keys` holds remoteness and `found` row positions. Equal keys are ordered by `ranks[position]`.
"""

import numpy as np

from analogizer.distances import remoteness
from analogizer.learner import Floats, Indices
from analogizer.simd.loops import inlined, loop


@inlined
def _is_farther(key: float, row: int, other_key: float, other_row: int, ranks: Indices) -> bool:
    return key > other_key or (key == other_key and ranks[row] > ranks[other_row])


@inlined
def _replace_root(
    keys: Floats, found: Indices, size: int, key: float, row: int, ranks: Indices
) -> None:
    hole = 0
    while 2 * hole + 1 < size:
        child = 2 * hole + 1
        if child + 1 < size:
            child += _is_farther(
                keys[child + 1], found[child + 1], keys[child], found[child], ranks
            )
        if not _is_farther(keys[child], found[child], key, row, ranks):
            break
        keys[hole], found[hole] = keys[child], found[child]
        hole = child
    keys[hole], found[hole] = key, row


@inlined
def clear(keys: Floats, found: Indices) -> None:
    for slot in range(len(keys)):
        keys[slot], found[slot] = np.inf, 0


@inlined
def offer(keys: Floats, found: Indices, key: float, row: int, ranks: Indices) -> bool:
    """Keep the row if it is nearer than the farthest held, and say whether it was."""
    if not _is_farther(keys[0], found[0], key, row, ranks):
        return False
    _replace_root(keys, found, len(keys), key, row, ranks)
    return True


@inlined
def sort(keys: Floats, found: Indices, ranks: Indices) -> None:
    """Turn the heap into a list, nearest first."""
    for last in range(len(keys) - 1, 0, -1):
        key, row = keys[last], found[last]
        keys[last], found[last] = keys[0], found[0]
        _replace_root(keys, found, last, key, row, ranks)


@loop
def pick_from_matrix(
    columns: Indices, sign: float, ranks: Indices, matrix: Floats, keys: Floats, found: Indices
) -> None:
    """Neighbours when row i's remoteness from query q is sign · matrix[q, columns[i]]."""
    for q in range(len(matrix)):
        values, best_keys, best = matrix[q], keys[q], found[q]
        clear(best_keys, best)
        for row in range(len(columns)):
            key = sign * values[columns[row]]
            if key <= best_keys[0]:
                offer(best_keys, best, key, row, ranks)
        sort(best_keys, best, ranks)


@loop
def measure_all(
    code: int, p: float, rows: Floats, ranks: Indices, X: Floats, keys: Floats, found: Indices
) -> None:
    for q in range(len(X)):
        clear(keys[q], found[q])
        for row in range(len(rows)):
            offer(keys[q], found[q], remoteness(code, p, X[q], rows[row]), row, ranks)
        sort(keys[q], found[q], ranks)
