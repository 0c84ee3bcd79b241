"""What a user should know about a fit that succeeded."""

from collections.abc import Callable

import numpy as np

from analogizer.features import some_of
from analogizer.learner import Floats, Indices
from analogizer.spec import Params
from analogizer.training.sample import Sample

_LOPSIDED = 4.0


def row_warnings(sample: Sample, params: Params) -> list[str]:
    labels, warnings = sample.table.labels, []
    assert labels is not None
    if unlabelled := int((labels.codes < 0).sum()):
        warnings.append(f"Rows with no label were left out of the fit: {unlabelled:,}.")
    present = set(sample.classes)
    if weightless := [label for label in labels.levels if label not in present]:
        warnings.append(f"Classes whose rows all weigh 0 were left out: {some_of(weightless)}.")
    totals = np.bincount(sample.y, sample.weights)
    unweighted = params["class_weight"] is None and params["resample"] is None
    if unweighted and totals.max() >= _LOPSIDED * totals.min():
        common, rare = ([sample.classes[code]] for code in (totals.argmax(), totals.argmin()))
        warnings.append(
            f"The classes are lopsided: {some_of(common)} outweighs {some_of(rare)} "
            f"{totals.max() / totals.min():,.1f} to 1. If the rare classes matter as much, "
            "set class_weight to 'balanced', or resample."
        )
    return warnings


def silent_class_warnings(
    answer: Callable[[Floats], Indices], X: Floats, sample: Sample
) -> list[str]:
    """Name the classes that are never the answer, even for their own training rows."""
    waiting = np.split(sample.y.argsort(kind="stable"), sample.counts.cumsum()[:-1])
    silent = np.ones(len(sample.classes), dtype=bool)
    # One answer clears a class, and nearly always comes in the first few of its rows.
    start, stop = 0, 4
    while silent.any() and start < sample.counts[silent].max():
        rows = np.concatenate([waiting[code][start:stop] for code in np.flatnonzero(silent)])
        silent[answer(X[rows])] = False
        start, stop = stop, stop * 8
    if not silent.any():
        return []
    names = some_of([sample.classes[code] for code in np.flatnonzero(silent)])
    return [
        f"The model never predicts {names}, even for that class's own training rows. "
        "Set class_weight to 'balanced', or search for better settings."
    ]
