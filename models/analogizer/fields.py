"""The fields of a fit, each checked on its own. `spec` checks them against each other."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    field_validator,
)
from pydantic_core import PydanticCustomError

T = TypeVar("T")


def _one_of(expected: str) -> WrapValidator:
    """Report a union's failure once, not once for each of its members."""

    def validate(value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
        try:
            return handler(value)
        except ValidationError:
            raise PydanticCustomError("invalid_value", f"Input should be {expected}") from None

    return WrapValidator(validate)


# The bounds keep squares and products of these numbers within float64.
Positive = Annotated[float, Field(gt=0, le=1e100)]
Algorithm = Literal["svm", "knn", "logistic", "perceptron"]
Scale = Literal["standard", "minmax", "none"]
ClassWeight = Annotated[
    Literal["balanced"] | dict[str, Positive] | None,
    _one_of("null, 'balanced' or an object from labels to weights greater than 0"),
]
Resample = Literal["over", "under"] | None
Scoring = Literal["balanced_accuracy", "accuracy", "f1_macro", "roc_auc"]
Kernel = Literal["rbf", "linear", "poly", "sigmoid", "laplacian", "cosine", "precomputed"]
Gamma = Annotated[
    Positive | Literal["scale", "median"], _one_of("'scale', 'median' or a number greater than 0")
]
Sigma = Annotated[float, Field(ge=1e-50, le=1e50)]
Degree = Annotated[int, Field(ge=1, le=100)]
Coef0 = Annotated[float, Field(ge=-1e100, le=1e100)]
Loss = Literal["hinge", "squared_hinge", "hard_margin"]
Multiclass = Literal["ovo", "ovr"]
Formulation = Literal["dual", "kernel_features"]
Neighbours = Annotated[int, Field(ge=1, lt=2**31)]
Votes = Literal["uniform", "distance"]
Metric = Literal[
    "euclidean",
    "manhattan",
    "chebyshev",
    "minkowski",
    "hamming",
    "precomputed",
    "cosine",
    "dot",
    "precomputed_similarity",
]
Power = Annotated[float, Field(ge=1, le=1e100)]
Values = Annotated[list[T], Field(min_length=1)]

_STRICT = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Grid(BaseModel):
    """The values to try for each field. Every combination is a candidate."""

    model_config = _STRICT

    algorithm: Values[Algorithm] | None = None
    scale: Values[Scale] | None = None
    class_weight: Values[ClassWeight] | None = None
    resample: Values[Resample] | None = None
    kernel: Values[Kernel] | None = None
    loss: Values[Loss] | None = None
    multiclass: Values[Multiclass] | None = None
    formulation: Values[Formulation] | None = None
    C: Values[Positive] | None = None
    gamma: Values[Gamma] | None = None
    sigma: Values[Sigma] | None = None
    degree: Values[Degree] | None = None
    coef0: Values[Coef0] | None = None
    tol: Values[Positive] | None = None
    metric: Values[Metric] | None = None
    p: Values[Power] | None = None
    k: Values[Neighbours] | None = None
    weights: Values[Votes] | None = None
    condense: Values[bool] | None = None


class FitFields(BaseModel):
    """What to fit. A field that does not apply to the algorithm or kernel is refused."""

    model_config = _STRICT

    algorithm: Algorithm = Field("svm", description="The learner.")
    scale: Scale = Field(
        "standard",
        description="How numeric columns are scaled. The default is `none` for cosine, dot, "
        "hamming and a precomputed matrix.",
    )
    class_weight: ClassWeight = Field(None, description="`balanced`, or a weight for each label.")
    resample: Resample = Field(None, description="Make the classes equal in size.")
    probability: bool = Field(False, description="Calibrate probabilities on held-out folds.")
    search: Literal["auto"] | Grid | None = Field(
        None, description="`auto`, or the values to try for each field."
    )
    cv: Annotated[int, Field(ge=2, le=1000)] | None = Field(
        None, description="Folds of cross-validation; 5 when searching."
    )
    scoring: Scoring = Field("balanced_accuracy", description="What a search maximises.")
    time_limit: Annotated[float, Field(gt=0, le=1e9)] = Field(
        3600.0, description="Seconds, after which the fit fails with `not_converged`."
    )
    seed: Annotated[int, Field(ge=0, lt=2**32)] = Field(
        0, description="Seeds the folds, resampling and the perceptron."
    )

    kernel: Kernel = Field("rbf", description="svm: the similarity between two rows.")
    C: Positive = Field(1.0, description="svm, logistic: the cost of errors against the margin.")
    tol: Positive = Field(1e-3, description="svm: the largest KKT gap. Baselines: when to stop.")
    gamma: Gamma = Field("scale", description="svm: the kernel's coefficient.")
    sigma: Sigma | None = Field(None, description="svm, rbf: sets gamma to 1/(2σ²).")
    degree: Degree = Field(3, description="svm, poly: the power.")
    coef0: Coef0 = Field(0.0, description="svm, poly and sigmoid: the constant term.")
    loss: Loss = Field("hinge", description="svm: what slack costs.")
    multiclass: Multiclass = Field("ovo", description="svm: one-vs-one or one-vs-rest.")
    formulation: Formulation = Field(
        "dual", description="svm: `kernel_features` suits any similarity."
    )

    k: Neighbours = Field(5, description="knn: how many neighbours vote.")
    weights: Votes = Field("uniform", description="knn: equal votes, or 1/distance.")
    metric: Metric = Field("euclidean", description="knn: a distance or a similarity.")
    p: Power = Field(2.0, description="knn, minkowski: the power.")
    condense: bool = Field(False, description="knn: keep only the rows that k = 1 needs.")

    @field_validator("search", mode="wrap")
    @classmethod
    def _read_search(cls, value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
        # Choosing the union's member here keeps its name out of the errors' locations.
        if isinstance(value, dict | Grid):
            return Grid.model_validate(value)
        if value is None or value == "auto":
            return value
        raise PydanticCustomError(
            "invalid_value", "Input should be null, 'auto' or an object from fields to lists"
        )

    def given(self) -> dict[str, Any]:
        """The fit's fields that the request set, as JSON values."""
        return self.model_dump(include=set(FitFields.model_fields), exclude_unset=True)
