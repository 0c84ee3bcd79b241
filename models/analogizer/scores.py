"""How good the answers are. Classes are codes, and a row counts by its weight."""

import numpy as np

from analogizer.learner import Floats, Indices


def tally(y: Indices, answers: Indices, n_classes: int, weights: Floats | None = None) -> Floats:
    """For each class: its right answers, its rows, and the rows given its label. Tallies add up."""
    weights = np.ones(len(y)) if weights is None else weights
    pairs = (y, weights * (y == answers)), (y, weights), (answers, weights)
    return np.array([np.bincount(codes, counts, n_classes) for codes, counts in pairs])


def precision_recall_f1(counts: Floats) -> Floats:
    """(3, n_classes), with 0 where there is nothing to divide by."""
    right, actual, answered = counts
    totals = np.array([answered, actual, (answered + actual) / 2])
    return np.divide(right, totals, out=np.zeros_like(totals), where=totals > 0)


def label_scores(counts: Floats) -> dict[str, float]:
    right, actual, answered = counts
    _, recall, f1 = precision_recall_f1(counts)
    return {
        "accuracy": float(right.sum() / actual.sum()),
        "balanced_accuracy": float(recall[actual > 0].mean()),
        "f1_macro": float(f1[actual + answered > 0].mean()),
    }


def roc_auc(y: Indices, decisions: Floats, weights: Floats | None = None) -> float | None:
    """The mean area, each class against the rest. None unless the rows hold two classes."""
    present = np.flatnonzero(np.bincount(y))
    known = present[present < decisions.shape[1]]
    if len(present) < 2 or not len(known):
        return None
    weights = np.ones(len(y)) if weights is None else weights
    return float(np.mean([_area(y == code, decisions[:, code], weights) for code in known]))


def _area(positive: np.ndarray, values: Floats, weights: Floats) -> float:
    """The chance that a positive row outranks a negative one; a tie counts half."""
    others = values[~positive]
    order = others.argsort()
    others, below = others[order], np.append(0.0, weights[~positive][order].cumsum())
    own = values[positive]
    beaten = below[others.searchsorted(own, "left")] + below[others.searchsorted(own, "right")]
    return float(np.average(beaten, weights=weights[positive]) / (2 * below[-1]))
