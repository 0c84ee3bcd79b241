"""Keeping every core busy: a problem on each, or all of them on one problem."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from analogizer.learner import Indices
from analogizer.parallel import free_cores, parallel_map
from analogizer.svm.machines import Sides

Result = TypeVar("Result")

# Below the first size, a problem is mostly Python and threads only queue for it. From the second,
# it can keep several cores busy by itself.
_THREADED_FROM = 450
_SHARED_FROM = 4000


def problem_sizes(sides: Sequence[Sides], y: Indices) -> list[int]:
    counts = np.bincount(y).tolist()
    return [len(y) if other is None else counts[own] + counts[other] for own, other in sides]


def map_problems(solve: Callable[[int], Result], sizes: Sequence[int]) -> list[Result]:
    """`solve` each position, largest first. A large one that would run alone gets every core."""
    order = sorted(range(len(sizes)), key=lambda position: -sizes[position])
    if sizes[order[0]] < _THREADED_FROM:
        alone = order
    else:
        alone = [each for each in order[: len(order) % free_cores()] if sizes[each] >= _SHARED_FROM]
    results = {position: solve(position) for position in alone}
    together = order[len(alone) :]
    results.update(zip(together, parallel_map(solve, together), strict=True))
    return [results[position] for position in range(len(sizes))]
