"""The speed that the project promises. A ratio is the best peer's time over ours."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    """`mean` is for the geometric mean of the ratios.

    `floor` is for every case that takes the best peer at least `floor_from_seconds`.
    """

    name: str
    mean: float | None = None
    floor: float | None = None
    floor_from_seconds: float = 0.0


def no_slower(work: str) -> Target:
    """For all other work: no case may be slower than scikit-learn doing the same."""
    return Target(work, floor=1)


SVM_FIT_RBF = Target("SVM fit, RBF", mean=4, floor=1.5, floor_from_seconds=0.1)
SVM_FIT_LINEAR_POLY = Target("SVM fit, linear and polynomial", mean=2)
SEARCH = Target("Search, 20 candidates × 5 folds", mean=15)
SVM_PREDICT_BATCH = Target("SVM predict, batch", mean=3, floor=1)
SVM_PREDICT_ROW = Target("SVM predict, one row", mean=3)
KNN_PREDICT_BATCH = Target("kNN predict, batch", mean=2, floor=0.9)
KNN_PREDICT_ROW = Target("kNN predict, one row", mean=2, floor=0.9)
HTTP_ROW_MLSERVER = Target("HTTP, one row, beside MLServer", mean=3.5)
HTTP_ROW_FLASK = Target("HTTP, one row, beside plain Flask", mean=1.6)
HTTP_BATCH = Target("HTTP, 1,000 rows", mean=10)
UPLOAD = Target("Upload, beside polars.read_csv", floor=1 / 3)

# Ceilings for a Figure's `at_most`.
UPLOAD_MEMORY_PER_FILE_BYTE = 6
START_SECONDS = 3
FIRST_START_SECONDS = 60
