"""The rows in a request to a model: a JSON table with fields beside it, or a file."""

from typing import Any

from pydantic import BaseModel, Field

from analogizer.errors import Unreadable
from analogizer.model import Model
from analogizer.replies import RowId
from analogizer.table import Cells, Options, Table, VouchedRows, json_cells
from analogizer.table.options import NO_OPTIONS
from analogizer_service.api.body import parse_json, read_upload
from analogizer_service.api.context import services
from analogizer_service.api.journal import note
from analogizer_service.api.replies import JSON
from analogizer_service.api.schemas import Payload
from analogizer_service.api.validation import validate
from analogizer_service.store.cache import LoadedModel
from analogizer_service.tables import (
    MEDIA_TYPES,
    FileOptions,
    detect_format,
    is_one_row,
    read_cells,
)

FILES = {kind: bytes for kind in [*MEDIA_TYPES, "application/octet-stream"] if kind != JSON}
EXAMPLE = {"rows": [{"x": 1.5, "y": 0.2}]}


class Rows(Payload):
    """Describes a JSON table. The model's schema checks it, far faster than pydantic could."""

    rows: list[list[Any]] | list[dict[str, Any]] = Field(
        description="Arrays in the order of the version's `columns`, or objects matched by name."
    )
    columns: list[str] | None = Field(None, description="Names for the cells of the arrays.")
    ids: list[RowId] | None = Field(None, description="One for each row, to be sent back.")


def read_rows(
    loaded: LoadedModel, query: FileOptions, extras: type[BaseModel]
) -> tuple[Table, Any]:
    """The request's rows, and the fields of `extras`, which the body or the query may give.

    The parsed JSON, many times the size of the table, is freed before the model is asked.
    """
    context = services()
    note(model=loaded.name, version=loaded.version)
    rows = read_table(loaded.model, query, context.settings.max_predict_bytes)
    has_more = type(rows) is dict and len(rows) > 1
    fields = has_more and {name: rows.pop(name) for name in extras.model_fields if name in rows}
    asked = validate(extras, fields) if fields else query
    if query.model_fields_set and not isinstance(rows, Cells):
        rows = json_cells(rows, table_options(query), context.limits)
    return loaded.model.schema.conform(rows, context.limits), asked


def read_table(model: Model, query: FileOptions, limit: int) -> Any:
    """The body's JSON value, or else the `Cells` of its file."""
    data, content_type = read_upload(limit)
    if detect_format(data, query.format, content_type) == "json":
        try:
            payload = parse_json(data)
            names = (column.name for column in model.columns)
            return [payload] if is_one_row(payload, names) else _vouched_for(payload, data)
        except Unreadable:
            pass  # it may be JSON Lines; if not, the reader says what is wrong
    return file_cells(model, data, content_type, query, limit)


def _vouched_for(table: Any, data: bytes) -> Any:
    """JSON with no t and no f has no true or false, and the parser refuses NaN and infinity.

    One byte is found far sooner than a word.
    """
    rows = table.get("rows") if type(table) is dict else None
    if type(rows) is list and len(rows) > 1 and b"t" not in data and b"f" not in data:
        table["rows"] = VouchedRows(rows)
    return table


def file_cells(
    model: Model,
    data: bytes,
    content_type: str | None,
    query: FileOptions,
    limit: int | None = None,
) -> Cells:
    """`limit` caps what the file may unpack to, and is by default that of a prediction."""
    context, names = services(), [column.name for column in model.columns]
    limit = limit or context.settings.max_predict_bytes
    options = table_options(query)
    return read_cells(data, query.format, content_type, options, context.limits, names, limit)


def table_options(query: FileOptions) -> Options:
    return Options(**query.given()) if query.model_fields_set else NO_OPTIONS
