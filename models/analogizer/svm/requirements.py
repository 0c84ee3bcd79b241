"""What each formulation needs of its kernel and its data, checked before any work is spent."""

import math

import numpy as np
import scipy.linalg

from analogizer.errors import InvalidInput, OverLimit
from analogizer.learner import Floats
from analogizer.limits import DEFAULT_LIMITS, Limits
from analogizer.svm.settings import SVMSettings

MAX_KERNEL_FEATURES_ROWS = 10_000
# A matrix written with six digits or computed in float32 is this far from what was meant.
_ROUNDING = 2e-6
_BLOCK = 256
_ANY_SIMILARITY = 'Use "formulation": "kernel_features", which holds for any similarity.'


def check(settings: SVMSettings, n_rows: int, limits: Limits = DEFAULT_LIMITS) -> None:
    """The refusals that need no look at the rows."""
    if settings.formulation == "kernel_features":
        most = min(MAX_KERNEL_FEATURES_ROWS, math.isqrt(limits.max_cells))
        if n_rows > most:
            raise OverLimit(
                f"kernel_features holds a similarity for every pair of rows, so it takes at most "
                f'{most:,} rows, not {n_rows:,}. Use "formulation": "dual", or fewer rows.',
                loc=["formulation"],
            )
    elif settings.loss != "hinge" and settings.kernel_function.may_be_indefinite:
        which = "poly with a negative coef0" if settings.kernel == "poly" else settings.kernel
        raise _indefinite(settings, which)


def check_data(X: Floats, n_classes: int, settings: SVMSettings, limits: Limits) -> None:
    check(settings, len(X), limits)
    if settings.kernel == "precomputed":
        check_square(X)
    if settings.formulation == "dual":
        if settings.kernel == "precomputed":
            _check_kernel_matrix(X, settings)
    elif settings.multiclass == "ovo" and len(X) * math.comb(n_classes, 2) > limits.max_cells:
        raise OverLimit(
            f"kernel_features keeps a coefficient for every row and pair of classes, and that is "
            f'more than {limits.max_cells:,} here. Use "multiclass": "ovr".',
            loc=["multiclass"],
        )


def check_square(K: Floats) -> None:
    if K.shape[0] != K.shape[1]:
        raise InvalidInput(
            "A precomputed kernel needs a square matrix, with a column for each training row, "
            f"not {K.shape[0]} rows of {K.shape[1]}.",
            loc=["kernel"],
        )


def _check_kernel_matrix(K: Floats, settings: SVMSettings) -> None:
    noise = _ROUNDING * max(K.max(), -K.min()) or 1.0
    _check_symmetric(K, 10 * noise)
    if settings.loss != "hinge":
        shifted = K.copy()
        shifted.flat[:: len(K) + 1] += noise * math.sqrt(len(K))
        if scipy.linalg.lapack.dpotrf(shifted.T, overwrite_a=True, clean=False)[1]:
            raise _indefinite(settings, "this matrix")


def _check_symmetric(K: Floats, allowed: float) -> None:
    for top in range(0, len(K), _BLOCK):
        for left in range(top, len(K), _BLOCK):
            down, across = slice(top, top + _BLOCK), slice(left, left + _BLOCK)
            apart = np.abs(K[down, across] / 2 - K[across, down].T / 2)
            if apart.max() > allowed:
                i, j = np.add(np.unravel_index(apart.argmax(), apart.shape), (top, left))
                raise InvalidInput(
                    f"A precomputed kernel must be symmetric, but [{i}][{j}] is {K[i, j]:g} and "
                    f"[{j}][{i}] is {K[j, i]:g}. {_ANY_SIMILARITY}",
                    loc=["kernel"],
                )


def _indefinite(settings: SVMSettings, which: str) -> InvalidInput:
    return InvalidInput(
        f"{settings.loss} needs a positive semi-definite kernel, and {which} is not one. "
        + _ANY_SIMILARITY,
        loc=["loss"],
    )
