"""Learn a calibration from held-out decision values."""

import numpy as np
from scipy.optimize import Bounds, minimize

from analogizer.calibration import MARGINS, SHARES, VOTES, Calibration, bend
from analogizer.learner import Floats, Indices
from analogizer.monitor import Monitor
from analogizer.spec import Params

# Pulls each class's a, c and b towards the mean of all classes, against a loss summed over the
# rows: with few rows the calibration is little more than one temperature.
_RIDGE = np.array([[10.0], [10.0], [1.0]])
# Held-out values of a tiny table can point the wrong way; the learner's order must survive that.
_LEAST_SLOPE = 1e-3


def kind_of(params: Params, n_classes: int) -> int:
    if params["algorithm"] == "knn":
        return SHARES
    return VOTES if params.get("multiclass") == "ovo" and n_classes > 2 else MARGINS


def calibrate(
    decisions: Floats, y: Indices, weights: Floats | None, kind: int, monitor: Monitor
) -> Calibration:
    """Minimise the weighted cross-entropy between the calibrated values and Platt's targets."""
    n_rows, n_classes = decisions.shape
    weights = np.ones(n_rows) if weights is None else weights / weights.mean()
    targets = _smoothed_targets(y, n_classes) * weights[:, None]
    terms = np.array([decisions, decisions, np.ones_like(decisions)])
    bend(decisions, kind, terms[1])
    units = np.array([_spread(terms[0]), _spread(terms[1]), 1.0])[:, None]
    terms = np.ascontiguousarray((terms / units[:, :, None]).transpose(2, 0, 1))
    pulls = np.einsum("jti,ij->tj", terms, targets)

    def loss(point: Floats) -> tuple[float, Floats]:
        monitor.check()
        coefficients = point.reshape(3, n_classes)
        logits = (coefficients.T[:, None, :] @ terms)[:, 0]
        top = logits.max(axis=0)
        odds = np.exp(logits - top)
        totals = odds.sum(axis=0)
        value = weights @ (top + np.log(totals)) - (coefficients * pulls).sum()
        slope = (terms @ (odds * (weights / totals))[:, :, None])[:, :, 0].T - pulls
        apart = coefficients - coefficients.mean(axis=1, keepdims=True)
        return value + (_RIDGE * apart**2).sum() / 2, (slope + _RIDGE * apart).ravel()

    start = np.repeat([1.0, 0.0, 0.0], n_classes)
    bounds = Bounds(np.repeat([_LEAST_SLOPE, 0.0, -np.inf], n_classes), np.inf)
    options = {"maxiter": 200, "ftol": 1e-7}
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return Calibration(kind, best.x.reshape(3, n_classes) / units)


def _smoothed_targets(y: Indices, n_classes: int) -> Floats:
    """A class of n rows is doubted by 1 / (n + 2), so that clean folds give no certainty.

    Among more than two classes, half that doubt gives a lower log-loss on new rows.
    """
    doubt = (1.0 if n_classes == 2 else 0.5) / (np.bincount(y)[y] + 2)
    targets = np.repeat(doubt[:, None] / (n_classes - 1), n_classes, axis=1)
    targets[np.arange(len(y)), y] = 1.0 - doubt
    return targets


def _spread(values: Floats) -> float:
    return max(float(values.std(axis=1).mean()), 1e-12)
