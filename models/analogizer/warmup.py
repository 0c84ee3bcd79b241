"""Compile every loop, or load it from the cache, so that no request waits for the compiler."""

import numpy as np

from analogizer.calibration import MARGINS, Calibration
from analogizer.features import Encoder
from analogizer.knn import warmup as knn_warmup
from analogizer.limits import DEFAULT_LIMITS
from analogizer.svm import warmup as svm_warmup
from analogizer.table import from_json


def warm_up(fitting: bool) -> None:
    """What predicting needs; with `fitting`, what training needs too."""
    svm_warmup.warm_up(fitting)
    knn_warmup.warm_up()
    table = from_json({"rows": [[0.0, "a"], [1.0, "a"]], "labels": [0, 1]})
    levels = {name: coded.levels for name, coded in table.categories.items()}
    Encoder(table.columns, "none", np.ones((5, 1)), levels).encode(table, DEFAULT_LIMITS)
    Calibration(MARGINS, np.ones((3, 2))).apply(np.zeros((1, 2)))
