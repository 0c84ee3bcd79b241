"""Compiling, or loading from disk, every loop that an SVM can need."""

import numpy as np

from analogizer.kernels import Kernel
from analogizer.linear import two_sided
from analogizer.svm.fitted import Fitted, Solved
from analogizer.svm.learner import SVM
from analogizer.svm.points import Points
from analogizer.svm.settings import SVMSettings

_NARROW, _WIDE = 2, 80


def warm_up(fitting: bool) -> None:
    """Run every signature that predicting uses, and fitting too if asked."""
    _warm_predicting()
    if fitting:
        _warm_fitting()


def _warm_predicting() -> None:
    n_rows = 2400
    rows, y = np.arange(n_rows), np.arange(n_rows) % 3
    for n_features in (_NARROW, _WIDE):
        X = np.random.default_rng(0).random((n_rows, n_features))
        # Small coefficients are evaluated in float32, and large ones in float64.
        for kernel, size in (("rbf", 1e-3), ("rbf", 1e3), ("linear", 1.0)):
            terms = np.full(n_rows, size), np.zeros(n_rows), np.zeros(n_rows, bool)
            solved = Solved(rows, *terms, 0.0, 0.0, 0.0, 0.0, 0)
            fitted = Fitted.of(list(map(solved.numbered, range(3))), np.arange(3), y, X[0])
            svm = SVM(SVMSettings(kernel, multiclass="ovr"), 3, fitted, X)
            for n_queries in (1, 12, 13):
                svm.decide(X[:n_queries])
                svm.machine_values(X[:n_queries])
    svm.contributions(X[:1], 0)
    two_sided(np.zeros((1, 1)))


def _warm_fitting() -> None:
    from analogizer.svm.fitting import fit_svm, held_out_decisions
    from analogizer.svm.gram import ComputedGram, RowCache

    random = np.random.default_rng(0)
    y = np.arange(500) % 2
    narrow, wide = random.random((500, _NARROW)), random.random((500, _WIDE + 10))
    fit_svm(narrow, y, 2, SVMSettings("linear", C=1e4))
    fit_svm(narrow[:20], y[:20], 2, SVMSettings())
    fit_svm(wide[:99], np.arange(99) % 3, 3, SVMSettings())
    held_out_decisions(wide[:99], np.arange(99) % 3, 3, [SVMSettings()], wide[:1])
    fit_svm(wide, y, 2, SVMSettings(gamma=0.1))
    fit_svm(narrow @ narrow.T, y, 2, SVMSettings("precomputed"))
    kernel = Kernel.named("rbf")
    for dtype in (np.float32, np.float64):
        gram = ComputedGram(kernel, Points.of(kernel, narrow, narrow[0], dtype), lambda: None)
        RowCache(gram, 2).take(y[:2]).product(y[:2], np.ones(2))
