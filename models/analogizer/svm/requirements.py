"""What each formulation needs of its kernel and its data, checked before any work is spent."""

import math

import scipy.linalg

from analogizer.compiled import compiled
from analogizer.errors import InvalidInput, OverLimit
from analogizer.learner import Floats
from analogizer.limits import DEFAULT_LIMITS, Limits
from analogizer.parts import frozen
from analogizer.svm.settings import SVMSettings

MAX_KERNEL_FEATURES_ROWS = 10_000
# A matrix written with six digits or computed in float32 is this far from what was meant.
_ROUNDING = 2e-6
_BAND = 16  # rows read together, so that their mirror images share cache lines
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
    size, apart, i, j = _most_asymmetric(frozen(K))
    noise = _ROUNDING * size or 1.0
    if apart > 10 * noise:
        raise InvalidInput(
            f"A precomputed kernel must be symmetric, but [{i}][{j}] is {K[i, j]:g} and "
            f"[{j}][{i}] is {K[j, i]:g}. {_ANY_SIMILARITY}",
            loc=["kernel"],
        )
    if settings.loss != "hinge":
        shifted = K.copy()
        shifted.flat[:: len(K) + 1] += noise * math.sqrt(len(K))
        if scipy.linalg.lapack.dpotrf(shifted.T, overwrite_a=True, clean=False)[1]:
            raise _indefinite(settings, "this matrix")


@compiled()
def _most_asymmetric(K: Floats) -> tuple[float, float, int, int]:
    """The largest |K[i, j]|, and the largest |K[i, j] − K[j, i]| with its place."""
    size, worst, worst_i, worst_j = 0.0, 0.0, 0, 0
    for top in range(0, len(K), _BAND):
        for j in range(top, len(K)):
            for i in range(top, min(top + _BAND, j + 1)):
                size = max(size, abs(K[i, j]))
                if abs(K[i, j] - K[j, i]) > worst:
                    worst, worst_i, worst_j = abs(K[i, j] - K[j, i]), i, j
    return size, worst, worst_i, worst_j


def _indefinite(settings: SVMSettings, which: str) -> InvalidInput:
    return InvalidInput(
        f"{settings.loss} needs a positive semi-definite kernel, and {which} is not one. "
        + _ANY_SIMILARITY,
        loc=["loss"],
    )
