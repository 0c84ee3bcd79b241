"""Tables that nobody has tuned to: a seed draws their shapes and their kinds of value."""

from dataclasses import replace

import numpy as np

from benchmarks.datasets import Dataset, generated
from benchmarks.measuring import Comparison

_MOST_CELLS = 1_000_000  # so that the peers fit each table in seconds
# What is done to standardised Gaussian clusters.
_KINDS = {
    "smooth": lambda X: X,
    "skewed": lambda X: np.exp(X / 2),
    "counts": lambda X: np.floor(2 * X.clip(min=0)),
}


def tables(seed: int, count: int) -> list[Dataset]:
    random, kinds = np.random.default_rng(seed), list(_KINDS)
    return [_drawn(random, kinds[number % len(kinds)]) for number in range(count)]


def judged_apart(comparison: Comparison) -> Comparison:
    """The same target, but with a mean of its own."""
    target = comparison.target
    return replace(comparison, target=replace(target, name=f"{target.name}, drawn"))


def _drawn(random: np.random.Generator, kind: str) -> Dataset:
    def between(low: int, high: int) -> int:
        return round(low * (high / low) ** random.random())

    width, n_classes = between(6, 500), int(random.choice([2, 2, 2, 3, 5, 10, 16]))
    n_rows, noise = between(1_000, min(15_000, _MOST_CELLS // width)), random.random() ** 2 / 4
    name = f"{kind}, {n_classes} classes, {noise:.0%} noise,"
    data = generated(
        n_rows, width, n_classes, noise, between(6, min(width, 60)), name=name,
        seed=int(random.integers(2**31)),
    ).standardised()  # fmt: skip
    return replace(data, X=_KINDS[kind](data.X), X_test=_KINDS[kind](data.X_test))
