"""The rows in a request to a model: a JSON table with fields beside it, or a file."""

from typing import Any, TypeVar

from analogizer.model import Model
from pydantic import BaseModel, Field

from analogizer.replies import RowId
from analogizer.table import Cells, Options, json_cells
from analogizer_service.api.body import parse_json, read_upload
from analogizer_service.api.context import services
from analogizer_service.api.schemas import Payload
from analogizer_service.api.validation import validate
from analogizer_service.tables import MEDIA_TYPES, FileOptions, detect_format, read_cells

Extras = TypeVar("Extras", bound=BaseModel)

FILES = dict.fromkeys(MEDIA_TYPES, bytes)
EXAMPLE = {"rows": [{"x": 1.5, "y": 0.2}]}


class Rows(Payload):
    """Describes a JSON table. The model's schema checks it, far faster than pydantic could."""

    rows: list[list[Any]] | list[dict[str, Any]] = Field(
        description="Arrays in the order of the version's `columns`, or objects matched by name."
    )
    columns: list[str] | None = Field(None, description="Names for the cells of the arrays.")
    ids: list[RowId] | None = Field(None, description="One for each row, to be sent back.")


def read_rows(model: Model, query: FileOptions, extras: type[Extras]) -> tuple[Any, Extras]:
    """The request's rows, and the fields of `extras`, which the body or the query may give."""
    data, content_type = read_upload(services().settings.max_predict_bytes)
    if not is_json(data, content_type, query):
        return file_cells(model, data, content_type, query), query  # type: ignore[return-value]
    rows, asked = parse_json(data), query
    if type(rows) is dict and len(rows) > 1:
        fields = {name: rows.pop(name) for name in extras.model_fields if name in rows}
        asked = validate(extras, fields) if fields else query
    if query.model_fields_set:
        rows = json_cells(rows, _options(query), services().limits)
    return rows, asked  # type: ignore[return-value]


def is_json(data: bytes, content_type: str | None, query: FileOptions) -> bool:
    return detect_format(data, query.format, content_type) == "json"


def file_cells(model: Model, data: bytes, content_type: str | None, query: FileOptions) -> Cells:
    names = [column.name for column in model.columns]
    return read_cells(data, query.format, content_type, _options(query), services().limits, names)


def _options(query: FileOptions) -> Options:
    return Options(**query.model_dump(include=set(Options.model_fields), exclude_unset=True))
