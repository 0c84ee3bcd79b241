"""Keeping every core busy: a problem on each, or all of them on one problem."""

from collections.abc import Callable, Mapping, Sequence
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


def map_problems(solve: Callable[[int], Result], sizes: Mapping[int, int]) -> list[Result]:
    """`solve` each key, largest first. A large one that would run alone gets every core."""
    order = sorted(sizes, key=lambda key: -sizes[key])
    if max(sizes.values(), default=0) < _THREADED_FROM:
        return list(map(solve, order))
    n_alone = sum(sizes[key] >= _SHARED_FROM for key in order[: len(order) % free_cores()])
    return [*map(solve, order[:n_alone]), *parallel_map(solve, order[n_alone:])]
