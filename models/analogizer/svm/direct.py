"""A few rows decided exactly in one compiled call: for them, Python costs more than kernels."""

from functools import partial
from typing import Any

import numba
import numpy as np

from analogizer.compiled import compiled
from analogizer.kernels import DOT, PLAIN, Kernel
from analogizer.learner import Floats, Indices
from analogizer.linear import all_finite, apply_weights, lay_weights, mirror
from analogizer.parts import frozen
from analogizer.svm.exact import evaluate
from analogizer.svm.expansion import EXACT_WORK, Expansion
from analogizer.svm.fitted import Coefficients
from analogizer.svm.machines import tally

_FLOAT64 = np.dtype(np.float64)
_NO_WEIGHTS = lay_weights(np.empty((0, 0)), np.empty(0))


class Direct:
    """Gives the same bits as `Expansion.exact_values` followed by `machines.decide`."""

    def __init__(self, expansion: Expansion, n_classes: int, multiclass: str) -> None:
        self._row_shape, self._n_classes = expansion.centre.shape, n_classes
        self._most_rows = 0 if expansion.kernel.unit_rows else EXACT_WORK // expansion.row_cost
        linear = expansion.kernel.is_linear and self._most_rows > 0
        weights = expansion.laid_weights if linear else _NO_WEIGHTS
        model = *expansion.exact_model, weights, multiclass == "ovo"
        per_call = frozen(np.empty((0, 0))), np.empty((0, 0)), np.empty(0, np.int64)
        # Finding the arguments' types is most of the cost of a call, so it is done once, here.
        dispatcher: Any = _decide
        entry = dispatcher.compile(tuple(map(numba.typeof, model + per_call)))
        self._decide = partial(entry, *model)

    def answer(self, X: Any) -> tuple[Floats, Indices] | None:
        """Decision values and class codes. None unless X is a few finite rows of the right width,
        as C-ordered float64, and nothing overflows. The compiled call checks no types itself."""
        if (
            type(X) is np.ndarray
            and X.shape[1:] == self._row_shape
            and 0 < (count := len(X)) <= self._most_rows
            and X.dtype == _FLOAT64
            and X.flags.c_contiguous
        ):
            decisions, codes = np.empty((count, self._n_classes)), np.empty(count, np.int64)
            if self._decide(X, decisions, codes):
                return decisions, codes
        return None


@compiled(no_cfunc_wrapper=True)
def _decide(
    kernel: Kernel, rows: Floats, every: Indices, coefficients: Coefficients, weights: Any,
    pairs: bool, X: Floats, decisions: Floats, codes: Indices,
) -> bool:  # fmt: skip
    values = np.empty((len(X), len(coefficients.intercepts)))
    if kernel.measure == DOT and kernel.shape == PLAIN:
        apply_weights(weights, X, values)
    else:
        evaluate(kernel, rows, every, coefficients, X, values)
    if decisions.shape[1] == 2:
        mirror(frozen(values), decisions)
    else:
        tally(frozen(values), pairs, decisions, np.empty(len(X)))
    for i in range(len(X)):
        codes[i] = 0
        for c in range(decisions.shape[1]):
            if decisions[i, c] > decisions[i, codes[i]]:
                codes[i] = c
    return all_finite(X) and all_finite(frozen(values))
