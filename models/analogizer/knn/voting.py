"""From neighbours to each class's share of the vote."""

import numpy as np

from analogizer.learner import Floats, Indices
from analogizer.parts import frozen
from analogizer.simd.loops import inner_loop, loop


class Voters:
    """The class and weight of each row that may be a neighbour."""

    def __init__(self, labels: Indices, weights: Floats | None, n_classes: int) -> None:
        if weights is None:
            weights = np.empty(0)
        elif weights.max() > 2.0**960:  # their sum could overflow
            weights = np.maximum(weights * 2.0**-64, np.finfo(float).tiny)
        self._labels, self._weights, self._n_classes = frozen(labels), frozen(weights), n_classes

    def shares(self, keys: Floats, found: Indices, k: int, by_distance: bool) -> Floats:
        """The vote among the first k of each query's sorted neighbours."""
        shares = np.zeros((len(keys), self._n_classes))
        _vote(keys, found, k, by_distance, self._labels, self._weights, shares)
        return shares


@inner_loop
def _settle_tie(keys: Floats, found: Indices, labels: Indices, shares: Floats, top: float) -> None:
    """Of the classes with the top share, the one nearest in total gains one ulp."""
    winner, least = -1, np.inf
    for label in range(len(shares)):
        if shares[label] == top:
            remoteness = 0.0
            for i in range(len(keys)):
                if labels[found[i]] == label:
                    remoteness += keys[i]
            if winner < 0 or remoteness < least:
                winner, least = label, remoteness
    shares[winner] = np.nextafter(top, 2.0)


@loop
def _vote(
    keys: Floats,
    found: Indices,
    k: int,
    by_distance: bool,
    labels: Indices,
    weights: Floats,
    shares: Floats,
) -> None:
    for q in range(len(keys)):
        votes, nearest = shares[q], keys[q, 0]
        n_voters, cast = 0, 0.0
        # Rows at distance zero take the whole of a vote by distance.
        while n_voters < k and not (by_distance and nearest == 0 and keys[q, n_voters] > 0):
            row = found[q, n_voters]
            vote = weights[row] if len(weights) else 1.0
            if by_distance and nearest > 0:
                vote *= nearest / keys[q, n_voters]  # in proportion to 1/d, which could overflow
            votes[labels[row]] += vote
            cast += vote
            n_voters += 1
        top, n_top = 0.0, 0
        for label in range(len(votes)):
            votes[label] /= cast
            top = max(top, votes[label])
        for label in range(len(votes)):
            n_top += votes[label] == top
        if n_top > 1:
            _settle_tie(keys[q, :n_voters], found[q, :n_voters], labels, votes, top)
