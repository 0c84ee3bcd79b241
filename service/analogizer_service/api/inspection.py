"""Looking into a model: the rows it keeps, why it answers as it does, and how well."""

from typing import Any

from flask import Blueprint
from pydantic import Field

from analogizer.boundary import MAX_RESOLUTION
from analogizer.errors import InvalidTable
from analogizer.model import Model
from analogizer.replies import Boundary, Evaluation, Explanations, SupportVector
from analogizer.table import Cells, Table, json_cells
from analogizer.table.recast import table_cells
from analogizer_service.api.context import services
from analogizer_service.api.replies import JSON
from analogizer_service.api.routing import PREFIX, route
from analogizer_service.api.rows import EXAMPLE, FILES, Rows, read_rows, read_table, table_options
from analogizer_service.api.schemas import Paging, Payload, Source
from analogizer_service.api.validation import validate
from analogizer_service.errors import NotFound
from analogizer_service.store.records import Page
from analogizer_service.tables import FileOptions

blueprint = Blueprint("inspection", __name__, url_prefix=f"{PREFIX}/models")


class Top(Payload):
    top: int = Field(5, ge=1, le=1_000, description="How many training rows for each answer.")


class ExplainQuery(FileOptions, Top):
    pass


class ExplainRequest(Top, Rows):
    pass


class BoundaryQuery(Payload):
    x: str | None = Field(None, description="A numeric feature. Give both `x` and `y`, or neither.")
    y: str | None = Field(None, description="Another numeric feature.")
    resolution: int = Field(64, ge=2, le=MAX_RESOLUTION, description="Grid points along each axis.")


class ExplainReply(Explanations):
    model: str
    version: int


class EvaluateReply(Evaluation):
    """`confusion_matrix[i][j]` counts the rows of `classes[i]` that were called `classes[j]`."""

    model: str
    version: int


@route(
    blueprint,
    "GET",
    "/<ref>/support-vectors",
    summary="List an SVM's support vectors, or a kNN model's stored rows",
    query=Paging,
    replies={200: Page[SupportVector]},
    errors=[NotFound],
)
def list_support_vectors(ref: str, query: Paging) -> Page[SupportVector]:
    model = services().store.cache.get(ref).model
    items, total = model.support_vectors(query.offset, query.limit)
    return Page(items=items, total=total)


@route(
    blueprint,
    "POST",
    "/<ref>/explain",
    summary="Show the training rows behind each answer",
    query=ExplainQuery,
    accepts={JSON: ExplainRequest} | FILES,
    replies={200: ExplainReply},
    errors=[NotFound, InvalidTable],
    example=EXAMPLE | {"top": 3},
    long=True,
)
def explain(ref: str, query: ExplainQuery) -> ExplainReply:
    name, version, model = loaded = services().store.cache.get(ref)
    rows, asked = read_rows(loaded, query, Top)
    return {"model": name, "version": version, **model.explain(rows, asked.top, services().limits)}


@route(
    blueprint,
    "POST",
    "/<ref>/evaluate",
    summary="Score a version on labelled rows",
    query=FileOptions,
    accepts={JSON: Source} | FILES,
    replies={200: EvaluateReply},
    errors=[NotFound, InvalidTable],
    example={"dataset": "points"},
    long=True,
)
def evaluate(ref: str, query: FileOptions) -> EvaluateReply:
    """The rows are a stored `dataset`, inline `data`, or a file as the body."""
    context = services()
    name, version, model = context.store.cache.get(ref)
    rows = read_table(model, query, context.settings.max_body_bytes)
    if not isinstance(rows, Cells):
        rows = _labelled_rows(model, rows, query)
    return {"model": name, "version": version, **model.evaluate(rows, context.limits)}


def _labelled_rows(model: Model, payload: Any, query: FileOptions) -> Table | Cells:
    if isinstance(payload, list) or (isinstance(payload, dict) and "rows" in payload):
        payload = {"data": payload}
    source = validate(Source, payload)
    source.require_one()
    label = source.label or query.label
    if source.dataset is not None:
        table = services().store.datasets.load(source.dataset, label)
        # Given a table, a model would look first for the label column that it was fitted on.
        return table if label is None else table_cells(table, model.columns, table.label)
    return json_cells(
        source.data, table_options(query.model_copy(update={"label": label})), services().limits
    )


@route(
    blueprint,
    "GET",
    "/<ref>/boundary",
    summary="Get labels and decision values on a grid over two features or the principal axes",
    query=BoundaryQuery,
    replies={200: Boundary},
    errors=[NotFound],
    long=True,
)
def get_boundary(ref: str, query: BoundaryQuery) -> Boundary:
    return services().store.cache.get(ref).model.boundary(query.x, query.y, query.resolution)
