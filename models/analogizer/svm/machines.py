"""The binary machines of a model: which classes each separates, and how they vote."""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from analogizer.compiled import compiled
from analogizer.learner import Floats, Indices
from analogizer.linear import two_sided
from analogizer.parts import frozen, map_parts

_NO_LEADS = np.empty(0)


class Sides(NamedTuple):
    """`negative` is None for a class against all the rest."""

    positive: int
    negative: int | None


@dataclass(frozen=True)
class Machine:
    """`objective` is the dual's maximum, `margin` is 1/‖w‖, and `coef` is w in the units of X."""

    positive: int
    negative: int | None
    intercept: float
    objective: float
    kkt_gap: float
    margin: float | None
    coef: Floats | None


def sides_of(n_classes: int, multiclass: str) -> list[Sides]:
    """Pairs come in the order (1, 0), (2, 0), …, (2, 1), …. Two classes need one machine."""
    if multiclass == "ovr" and n_classes > 2:
        return [Sides(label, None) for label in range(n_classes)]
    return [Sides(later, earlier) for earlier, later in combinations(range(n_classes), 2)]


def members_of(sides: Sides, y: Indices) -> tuple[Indices, Floats]:
    """The rows of a machine's problem, ascending, and their signs."""
    if sides.negative is None:
        members = np.arange(len(y))
    else:
        members = np.flatnonzero((y == sides.positive) | (y == sides.negative))
    return members, np.where(y[members] == sides.positive, 1.0, -1.0)


def decide(values: Floats, n_classes: int, multiclass: str) -> tuple[Floats, Floats]:
    """Decision values, and for each row how far the machines' values must move, in all, to change
    its label other than by a change of sign. With two classes there is no other way."""
    if n_classes == 2:
        return two_sided(values), _NO_LEADS
    decisions, leads = np.empty((len(values), n_classes)), np.empty(len(values))
    values, pairs = frozen(values), multiclass == "ovo"
    map_parts(
        lambda part: tally(values[part], pairs, decisions[part], leads[part]),
        len(values),
        32 * values.shape[1],
    )
    return decisions, leads


@compiled(fastmath={"reassoc"})
def tally(values: Floats, pairs: bool, decisions: Floats, leads: Floats) -> None:
    n_classes = decisions.shape[1]
    votes, confidence = np.empty(n_classes), np.empty(n_classes)
    for i in range(len(values)):
        for c in range(n_classes):
            votes[c], confidence[c] = 0.0, 0.0 if pairs else values[i, c]
        start = 0
        for earlier in range(n_classes - 1 if pairs else 0):
            later_votes, later_confidence = votes[earlier + 1 :], confidence[earlier + 1 :]
            own, lost, against = values[i][start:], 0.0, 0.0
            for m in range(len(later_votes)):
                vote = 1.0 if own[m] >= 0 else 0.0
                later_votes[m] += vote
                later_confidence[m] += own[m]
                lost, against = lost + vote, against + own[m]
            votes[earlier] += len(later_votes) - lost
            confidence[earlier] -= against
            start += len(later_votes)
        winner = 0
        for c in range(n_classes):
            squashed = confidence[c] / (3 * (abs(confidence[c]) + 1))
            decisions[i, c] = votes[c] + squashed if pairs else confidence[c]
            winner = c if decisions[i, c] > decisions[i, winner] else winner
        leads[i] = np.inf
        for c in range(n_classes):
            if c != winner and votes[c] == votes[winner]:
                leads[i] = min(leads[i], confidence[winner] - confidence[c])
