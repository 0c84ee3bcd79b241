"""Answers computed without the solver: plain formulas, in float64 or better."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.datasets import make_classification
from sklearn.preprocessing import normalize

from analogizer.svm.fitting import fit_svm
from analogizer.svm.settings import SVMSettings


def fit(X, y, weights=None, **settings):
    y = np.asarray(y)
    X = np.asarray(X, float).reshape(len(y), -1)
    return fit_svm(X, y, int(y.max()) + 1, SVMSettings(**settings), weights)


def clusters(n_rows, n_features, n_classes=2, noise=0.05, seed=0):
    return make_classification(
        n_rows,
        n_features,
        n_informative=min(n_features, 6),
        n_redundant=0,
        n_classes=n_classes,
        n_clusters_per_class=1 if n_features < 4 else 2,
        flip_y=noise,
        random_state=seed,
    )


def kernel_matrix(settings, A, B):
    gamma, coef0 = settings.gamma, settings.coef0
    return {
        "rbf": lambda: np.exp(-gamma * cdist(A, B, "sqeuclidean")),
        "laplacian": lambda: np.exp(-gamma * cdist(A, B, "cityblock")),
        "linear": lambda: A.astype(np.longdouble) @ B.T,
        "cosine": lambda: normalize(A) @ normalize(B).T,
        "poly": lambda: (gamma * A @ B.T + coef0) ** settings.degree,
        "sigmoid": lambda: np.tanh(gamma * A @ B.T + coef0),
    }[settings.kernel]()


def coefficient_table(svm, n_rows):
    """(n_rows, n_machines), from the listing that users get."""
    table = np.zeros((n_rows, len(svm.machines)))
    for position, row in enumerate(svm.kept):
        for machine, value, _, _ in svm.coefficients(position):
            table[row, machine] = value
    return table


def rebuilt_values(svm, X, queries):
    table = coefficient_table(svm, len(X))[svm.kept]
    intercepts = [machine.intercept for machine in svm.machines]
    return kernel_matrix(svm.settings, queries, X[svm.kept]) @ table + intercepts


def kkt_gaps(svm, X, y, weights=None):
    """Each machine's gap, after checking that its coefficients are feasible."""
    settings, table = svm.settings, coefficient_table(svm, len(X))
    if settings.kernel == "linear":
        X = X - X.mean(axis=0)
    outputs = kernel_matrix(settings, X, X[svm.kept]) @ table[svm.kept]
    costs = settings.C * (np.ones(len(X)) if weights is None else weights)
    bounds = costs if settings.loss == "hinge" else np.full(len(X), np.inf)
    ridge = 0.5 / costs if settings.loss == "squared_hinge" else 0
    gaps = []
    for machine, beta, output in zip(svm.machines, table.T, outputs.T, strict=True):
        positive = y == machine.positive
        negative = ~positive if machine.negative is None else y == machine.negative
        lower, upper = np.where(negative, -bounds, 0), np.where(positive, bounds, 0)
        assert ((lower <= beta) & (beta <= upper)).all()
        assert abs(beta.sum()) <= 1e-9 * np.abs(beta).sum()
        residual = np.where(positive, 1, -1) - output - ridge * beta
        gaps.append(max(0, residual[beta < upper].max() - residual[beta > lower].min()))
    return np.array(gaps, float)
