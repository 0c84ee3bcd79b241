"""kNN written plainly, in extended precision or exact fractions, and awkward data to try it on."""

from fractions import Fraction

import numpy as np

METRICS = [
    ("euclidean", None),
    ("manhattan", None),
    ("chebyshev", None),
    ("minkowski", 1.2),
    ("minkowski", 1.7),
    ("minkowski", 3),
    ("minkowski", 6.5),
    ("hamming", None),
    ("cosine", None),
    ("dot", None),
]


def remoteness(metric, p, rows, queries):
    """(n_queries, n_rows): distances, or minus the similarities."""
    a, b = queries.astype(np.longdouble)[:, None], rows.astype(np.longdouble)[None]
    if metric == "hamming":
        return (a != b).mean(axis=2)
    if metric == "cosine":
        a, b = (v / np.where(v.any(2), np.sqrt((v * v).sum(2)), 1)[..., None] for v in (a, b))
    if metric in ("cosine", "dot"):
        return -(a * b).sum(axis=2)
    if metric == "chebyshev":
        return np.abs(a - b).max(axis=2)
    power = np.longdouble({"euclidean": 2, "manhattan": 1}.get(metric, p))
    return (np.abs(a - b) ** power).sum(axis=2) ** (1 / power)


def vote(distances, y, weights, k, n_classes):
    """One query's shares of a uniform vote, and its label."""
    voters = sorted(range(len(y)), key=lambda i: (distances[i], y[i], -weights[i]))[:k]
    members = [[i for i in voters if y[i] == label] for label in range(n_classes)]
    votes = [sum(Fraction(weights[i]) for i in rows) for rows in members]
    totals = [sum(distances[i] for i in rows) for rows in members]
    label = min(range(n_classes), key=lambda c: (-votes[c], totals[c], c))
    return [float(v / sum(votes)) for v in votes], label


def _scaled(factor):
    return lambda rng, shape: rng.normal(size=shape) * factor


def _with_outliers(rng, shape):
    X = rng.normal(size=shape)
    X[rng.integers(len(X), size=6)] *= 10.0 ** rng.integers(1, 200, size=(6, 1))
    return X


def _low_rank(rng, shape):
    return rng.normal(size=(shape[0], 3)) @ rng.normal(size=(3, shape[1]))


def _near_ties(rng, shape):
    return rng.integers(-2, 3, size=shape) + 1e-9 * rng.normal(size=shape)


KINDS = {
    "plain": _scaled(1),
    "huge": _scaled(1e170),
    "tiny": _scaled(1e-170),
    "denormal": _scaled(1e-320),
    "near overflow": lambda rng, shape: rng.uniform(-1, 1, size=shape) * 1.7e308,
    "offset": lambda rng, shape: 1.7e9 + rng.normal(size=shape),
    "ties": lambda rng, shape: rng.integers(-1, 2, size=shape) * rng.choice([-1.0, 1.0], shape),
    "near ties": _near_ties,
    "duplicates": lambda rng, shape: rng.normal(size=(7, shape[1]))[rng.integers(7, size=shape[0])],
    "constant": lambda rng, shape: np.zeros(shape),
    "far clusters": lambda rng, s: rng.normal(size=s) + 1e7 * rng.integers(2, size=(s[0], 1)),
    "mixed units": lambda rng, s: rng.normal(size=s) * 10.0 ** rng.integers(-8, 9, size=s[1]),
    "heavy tails": lambda rng, shape: rng.standard_cauchy(size=shape),
    "outliers": _with_outliers,
    "low rank": _low_rank,
}


def awkward(kind, rng, n_rows, width, n_queries=11):
    """Rows and queries. Of the queries, one is a row, one is zero and one lies far outside."""
    X = KINDS[kind](rng, (n_rows + n_queries, width))
    rows, queries = X[:n_rows], X[n_rows:]
    queries[0], queries[1] = rows[-1], 0
    if kind != "near overflow":
        queries[2] *= 50
    return rows, queries
