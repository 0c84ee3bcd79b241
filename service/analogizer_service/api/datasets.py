"""Upload tables, change their rows, and read them back."""

from collections.abc import Callable, Sequence
from typing import Any

from flask import Blueprint
from pydantic import Field

from analogizer.errors import AmbiguousTable, InvalidTable
from analogizer.table import Cells, Label, Options, Table, infer
from analogizer_service.api.body import read_upload
from analogizer_service.api.context import services
from analogizer_service.api.replies import JSON
from analogizer_service.api.routing import PREFIX, route
from analogizer_service.api.schemas import Paging
from analogizer_service.errors import Conflict, DiskFull, NotFound
from analogizer_service.store.records import Page
from analogizer_service.store.summaries import Dataset, DatasetRow
from analogizer_service.tables import MEDIA_TYPES, FileOptions, read_cells

blueprint = Blueprint("datasets", __name__, url_prefix=PREFIX + "/datasets")


class JsonTable(Options):
    """Arrays with `labels` beside them, or objects with `label` naming one of their keys."""

    rows: list[list[Any]] | list[dict[str, Any]]
    columns: list[str] | None = Field(None, description="Names for the cells of the arrays.")
    labels: list[Label | None] | None = Field(None, description="One for each row, of one type.")
    weights: list[float] | None = Field(None, description="One for each row, 0 or more.")
    ids: list[Label] | None = Field(None, description="One for each row, all different.")


_TABLES = {**dict.fromkeys(MEDIA_TYPES, bytes), "application/octet-stream": bytes, JSON: JsonTable}
_POINTS = {
    "columns": ["x", "y"],
    "rows": [[0, 0], [0.5, 1], [1, 0.2], [0.2, 0.6], [3, 3], [3.5, 2.4], [2.6, 4], [4, 3.2]],
    "labels": ["a", "a", "a", "a", "b", "b", "b", "b"],
    "ids": [1, 2, 3, 4, 5, 6, 7, 8],
}


def _body_reader(query: FileOptions) -> Callable[[Sequence[str]], Cells]:
    """Receive the body now, and parse it when it is known which columns to expect."""
    limit, limits = services().settings.max_body_bytes, services().limits
    data, content_type = read_upload(limit)
    return lambda names: read_cells(data, query.format, content_type, query, limits, names, limit)


@route(
    blueprint,
    "PUT",
    "/<name>",
    summary="Store a table as a new revision",
    query=FileOptions,
    accepts=_TABLES,
    replies={201: Dataset},
    errors=[InvalidTable, AmbiguousTable, DiskFull],
    example=_POINTS,
    long=True,
)
def put_dataset(name: str, query: FileOptions) -> Dataset:
    """CSV, TSV, LIBSVM, JSON, JSON Lines, Parquet or xlsx, as the body or a multipart `file`."""
    table = infer(_body_reader(query)(()), services().limits)
    return services().store.datasets.put(name, table)


@route(
    blueprint,
    "POST",
    "/<name>/rows",
    summary="Append rows, or replace those with the same ids",
    query=FileOptions,
    accepts=_TABLES,
    replies={201: Dataset},
    errors=[NotFound, InvalidTable, AmbiguousTable, Conflict, DiskFull],
    example={"rows": [{"x": 2.8, "y": 2.9}], "labels": ["b"], "ids": [9]},
    long=True,
)
def append_rows(name: str, query: FileOptions) -> Dataset:
    """The rows may be in any format, and are read with the kinds that the columns already have."""
    read = _body_reader(query)

    def cells(like: Table) -> Cells:
        return read([column.name for column in like.columns])

    return services().store.datasets.append(name, cells)


@route(
    blueprint,
    "DELETE",
    "/<name>/rows/<path:id>",
    summary="Remove the row with this id",
    replies={200: Dataset},
    errors=[NotFound, Conflict, DiskFull],
    long=True,
)
def delete_row(name: str, id: str) -> Dataset:
    return services().store.datasets.delete_row(name, id)


@route(
    blueprint, "GET", "", summary="List the datasets", query=Paging, replies={200: Page[Dataset]}
)
def list_datasets(query: Paging) -> Page[Dataset]:
    return services().store.datasets.list(query.offset, query.limit)


@route(
    blueprint,
    "GET",
    "/<name>",
    summary="Get a dataset's columns, classes and warnings",
    replies={200: Dataset},
    errors=[NotFound],
)
def get_dataset(name: str) -> Dataset:
    return services().store.datasets.get(name)


@route(
    blueprint,
    "GET",
    "/<name>/rows",
    summary="List a dataset's rows",
    query=Paging,
    replies={200: Page[DatasetRow]},
    errors=[NotFound],
)
def list_rows(name: str, query: Paging) -> Page[DatasetRow]:
    return services().store.datasets.rows(name, query.offset, query.limit)


@route(
    blueprint,
    "DELETE",
    "/<name>",
    summary="Delete a dataset",
    replies={204: None},
    errors=[NotFound],
)
def delete_dataset(name: str) -> None:
    """Models that were fitted on it, and fits that are under way, are not affected."""
    services().store.datasets.delete(name)
