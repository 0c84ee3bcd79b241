"""The shapes of what a model answers. A field typed as a list may hold a numpy array."""

from typing import Any, Literal, NotRequired

# pydantic reads the standard library's TypedDict only from Python 3.12.
from typing_extensions import TypedDict

from analogizer.table import ColumnSummary, Label

RowId = int | float | str


class Scaling(TypedDict):
    """How a row becomes the vector that the learner sees: (value − center) / scale.

    The lists have one entry for each of `features`, in the order of the columns. A missing number
    is `fill`. A category is one 0 or 1 for each of its `categories`, where null means missing;
    without `one_hot` (hamming) it is its position among them.
    """

    method: Literal["standard", "minmax", "none"]
    features: list[str]
    center: list[float]
    scale: list[float]
    fill: list[float | None]
    categories: dict[str, list[Label | None]]
    one_hot: bool


class MachineSummary(TypedDict):
    """One binary problem. `negative` is null for one class against the rest.

    With `coef`, f(x) = coef · x + intercept in the user's own units, over `scaling.features`.
    `scaled_intercept` goes with the support vectors: f(x) = Σ value · K(z, zᵢ) + scaled_intercept.
    The two intercepts differ only where `coef` is given and the features are scaled.
    """

    positive: Label
    negative: Label | None
    intercept: float
    scaled_intercept: float
    objective: float | None
    kkt_gap: float | None
    margin: float | None
    coef: NotRequired[list[float]]


class CrossValidation(TypedDict):
    """Scores over the rows of all held-out folds."""

    folds: int
    accuracy: float
    balanced_accuracy: float
    f1_macro: float
    roc_auc: NotRequired[float]


class CandidateResult(TypedDict):
    """`score` is null, and `error` says why, for a candidate that could not be fitted."""

    params: dict[str, Any]
    score: float | None
    error: NotRequired[str]


class SearchSummary(TypedDict):
    scoring: str
    best_params: dict[str, Any]
    best_score: float
    results: list[CandidateResult]


class ModelSummary(TypedDict):
    """A trained model. `params` holds the values really used."""

    algorithm: Literal["svm", "knn", "logistic", "perceptron"]
    params: dict[str, Any]
    label: str | None
    classes: list[Label]
    columns: list[ColumnSummary]
    n_rows: int
    n_support: int
    fit_seconds: float
    scaling: Scaling
    machines: list[MachineSummary]
    cv: CrossValidation | None
    search: SearchSummary | None
    warnings: list[str]


class PredictionReply(TypedDict):
    """`decision_values[i][j]` belongs to `classes[j]`, and the label has the largest."""

    classes: list[Label]
    labels: list[Label]
    decision_values: list[list[float]]
    probabilities: NotRequired[list[list[float]]]
    machine_values: NotRequired[list[list[float]]]
    ids: NotRequired[list[RowId | None]]
    warnings: list[str]


class KeptRow(TypedDict):
    """A training row, as uploaded. `index` counts the uploaded rows from 0."""

    index: int
    id: RowId | None
    label: Label
    row: list[Any]


class Coefficient(TypedDict):
    """A support vector's part in one machine: `value` is αy, or θ for `kernel_features`."""

    machine: int
    value: float
    slack: float
    at_bound: bool


class SupportVector(KeptRow):
    coefficients: list[Coefficient]


class Example(KeptRow):
    """A neighbour, or a support vector and its `contribution` αy·K(x, xᵢ)."""

    distance: NotRequired[float]
    similarity: NotRequired[float]
    contribution: NotRequired[float]


class Explanation(TypedDict):
    """For a machine, the examples' contributions, `intercept` and `rest` sum to `value`, f(x)."""

    label: Label
    id: NotRequired[RowId | None]
    examples: list[Example]
    machine: NotRequired[int]
    positive: NotRequired[Label]
    negative: NotRequired[Label | None]
    value: NotRequired[float]
    intercept: NotRequired[float]
    rest: NotRequired[float]


class Explanations(TypedDict):
    explanations: list[Explanation]
    warnings: list[str]


class ClassScores(TypedDict):
    label: Label
    precision: float
    recall: float
    f1: float
    support: int


class Evaluation(TypedDict):
    """`confusion_matrix[i][j]` counts the rows of `classes[i]` that were called `classes[j]`.

    `classes` holds the model's classes, then `unseen_labels`, whose rows all count as wrong.
    """

    n_rows: int
    n_correct: int
    accuracy: float
    balanced_accuracy: float
    f1_macro: float
    roc_auc: float | None
    log_loss: float | None
    classes: list[Label]
    confusion_matrix: list[list[int]]
    per_class: list[ClassScores]
    unseen_labels: list[Label]
    warnings: list[str]


class Axis(TypedDict):
    """`values` are the grid's coordinates: a feature's own units, or a principal axis's."""

    name: str
    values: list[float]
    explained_variance: NotRequired[float]


class Point(TypedDict):
    """A kept row, placed on the grid's axes."""

    index: int
    id: RowId | None
    label: Label
    x: float
    y: float


class Boundary(TypedDict):
    """The model over a plane. Each grid is indexed [y][x].

    `view` is `whole` if the plane is all of the model's space, `slice` if the other features are
    `held` at typical values, and `projection` on the first two principal axes. A model of one
    feature has no `y`, and one line in each grid. `machine_values` is null where there are no
    machines or too many; a margin is where one equals ±1.
    """

    view: Literal["whole", "slice", "projection"]
    x: Axis
    y: Axis | None
    held: dict[str, Label | None]
    classes: list[Label]
    labels: list[list[Label]]
    decision_values: list[list[list[float]]]
    machine_values: list[list[list[float]]] | None
    points: list[Point]
    n_support: int
    warnings: list[str]
