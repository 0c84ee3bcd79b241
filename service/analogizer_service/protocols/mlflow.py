"""MLflow's scoring server, with /models/{ref} in place of the server's address."""

from typing import Any

from flask import Blueprint
from pydantic import BaseModel, Field

from analogizer.errors import InvalidInput, InvalidTable
from analogizer.limits import Limits
from analogizer.model import Model
from analogizer_service.api.body import read_upload
from analogizer_service.api.context import services
from analogizer_service.api.predictions import CSV, predict_rows
from analogizer_service.api.replies import JSON
from analogizer_service.api.rows import file_cells
from analogizer_service.api.validation import validate
from analogizer_service.protocols import outputs
from analogizer_service.protocols.dialects import MLFLOW
from analogizer_service.protocols.inputs import parse_with_nan, rows_of_inputs
from analogizer_service.protocols.outputs import Predictions
from analogizer_service.protocols.v2_schemas import ModelReady
from analogizer_service.protocols.versions import model_route
from analogizer_service.tables import FileOptions

blueprint = Blueprint("mlflow", __name__)

_EXAMPLE = {"dataframe_split": {"columns": ["x", "y"], "data": [[1.5, 0.2]]}}
_FORMS = ("dataframe_split", "dataframe_records", "instances", "inputs")


class SplitFrame(BaseModel):
    """A data frame in pandas' `split` form. Its index is passed over."""

    columns: list[Any] | None = None
    data: list[Any]


class InvocationParams(BaseModel):
    predict_method: str = Field(
        outputs.PREDICT, description="`predict`, `decision_function` or `predict_proba`."
    )


class Invocation(BaseModel):
    """Give exactly one of `dataframe_split`, `dataframe_records`, `instances` and `inputs`."""

    dataframe_split: SplitFrame | None = None
    dataframe_records: list[Any] | None = Field(None, description="An object for each row.")
    instances: list[Any] | None = Field(None, description="Rows, as lists or as objects.")
    inputs: list[Any] | dict[str, Any] | None = Field(
        None, description="A matrix, or a list for each named column."
    )
    params: InvocationParams | None = None


@model_route(
    blueprint,
    "POST",
    "/invocations",
    summary="Predict from a data frame, tensors or CSV",
    accepts={JSON: Invocation, CSV: str},
    replies={200: Predictions},
    errors=[InvalidTable],
    example=_EXAMPLE,
    error_reply=MLFLOW,
)
def mlflow_invocations(ref: str) -> Predictions:
    context = services()
    data, content_type = read_upload(context.settings.max_predict_bytes)
    loaded, name = context.store.cache.get(ref), outputs.PREDICT
    if content_type and content_type.lower().startswith(CSV):
        rows: Any = file_cells(loaded.model, data, content_type, FileOptions())
    else:
        asked = validate(Invocation, parse_with_nan(data))
        rows = _rows(asked, loaded.model, context.limits)
        name = asked.params.predict_method if asked.params else name
    outputs.check_output(name, loaded.model)
    return outputs.predictions(name, loaded.model, predict_rows(loaded, rows))


@model_route(
    blueprint,
    "GET",
    "/ping",
    summary="Check that a model can predict",
    replies={200: ModelReady},
    error_reply=MLFLOW,
)
def mlflow_ping(ref: str) -> ModelReady:
    return ModelReady(name=services().store.cache.get(ref).name, ready=True)


@model_route(
    blueprint,
    "GET",
    "/health",
    summary="The same as ping",
    replies={200: ModelReady},
    error_reply=MLFLOW,
)
def mlflow_health(ref: str) -> ModelReady:
    return mlflow_ping(ref)


def _rows(asked: Invocation, model: Model, limits: Limits) -> Any:
    given = [value for form in _FORMS if (value := getattr(asked, form)) is not None]
    if len(given) != 1:
        raise InvalidInput(
            f"The body has {len(given)} of the fields {', '.join(_FORMS)}. Give exactly one, "
            f"or send CSV with the Content-Type {CSV}."
        )
    if (frame := asked.dataframe_split) is None:
        return rows_of_inputs(given[0], model, limits)
    # pandas numbers the columns of a frame that was made from a matrix.
    in_order = (None, [column.name for column in model.columns])
    if frame.columns in in_order or frame.columns == list(range(len(frame.columns or ()))):
        return frame.data
    return {"columns": frame.columns, "rows": frame.data}
