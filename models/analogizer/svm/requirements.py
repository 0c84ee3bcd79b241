"""What each formulation needs of its kernel and its data, checked before any work is spent."""

import math

import numpy as np
import scipy.linalg

from analogizer.compiled import compiled
from analogizer.errors import InvalidInput, OverLimit
from analogizer.learner import Floats
from analogizer.limits import DEFAULT_LIMITS, Limits
from analogizer.parts import frozen, map_blocks
from analogizer.svm.settings import SVMSettings

MAX_KERNEL_FEATURES_ROWS = 10_000
# A matrix written with six digits or computed in float32 is this far from what was meant.
_ROUNDING = 2e-6
_BAND = 128  # the side of a tile that stays in the cache with its mirror image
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
    sizes, gaps = np.zeros(len(K)), np.zeros(len(K))
    map_blocks(
        lambda rows: _compare_sides(frozen(K), rows.start, sizes[rows], gaps[rows]), len(K), _BAND
    )
    noise = _ROUNDING * sizes.max() or 1.0
    if gaps.max() > 10 * noise:
        i = int(gaps.argmax())
        j = int(np.abs(K[i] - K[:, i]).argmax())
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
def _compare_sides(K: Floats, top: int, sizes: Floats, gaps: Floats) -> None:
    """For each row i from `top`: the largest |K[i, j]| and |K[i, j] − K[j, i]| with j ≥ top."""
    mirrored = np.empty((_BAND, _BAND + 8))  # Padded, so that a column does not crowd the cache.
    for left in range(top, len(K), _BAND):
        width = min(_BAND, len(K) - left)
        for j in range(width):
            line = K[left + j][top:]
            for i in range(len(sizes)):
                mirrored[j, i] = line[i]
        for i in range(len(sizes)):
            line, size, gap = K[top + i][left:], sizes[i], gaps[i]
            for j in range(width):
                size, gap = max(size, abs(line[j])), max(gap, abs(line[j] - mirrored[j, i]))
            sizes[i], gaps[i] = size, gap


def _indefinite(settings: SVMSettings, which: str) -> InvalidInput:
    return InvalidInput(
        f"{settings.loss} needs a positive semi-definite kernel, and {which} is not one. "
        + _ANY_SIMILARITY,
        loc=["loss"],
    )
