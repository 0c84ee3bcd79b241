"""Python types to JSON Schemas that share their definitions."""

import json
import re
from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

Json = dict[str, Any]

_BINARY = {"type": "string", "format": "binary"}


class _ForGenerators(GenerateJsonSchema):
    """Client generators name their classes after titles, so each must be unique."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def normalize_name(self, name: str) -> str:
        return super().normalize_name(re.sub(r"[\[\]]", "", name))


class Schemas:
    def __init__(self, types: Iterable[Any]) -> None:
        self._types = list(types)
        found, shared = TypeAdapter.json_schemas(
            [(index, "validation", TypeAdapter(kind)) for index, kind in enumerate(self._types)],
            ref_template="#/components/schemas/{model}",
            schema_generator=_ForGenerators,
        )
        self._found = {index: schema for (index, _), schema in found.items()}
        self._shared = {name: schema | {"title": name} for name, schema in shared["$defs"].items()}
        self._queries: set[str] = set()

    def of(self, kind: Any) -> Json:
        return _BINARY if kind is bytes else self._found[self._types.index(kind)]

    def parameters(self, query: type[BaseModel]) -> list[Json]:
        name = self.of(query)["$ref"].rpartition("/")[2]
        self._queries.add(name)
        fields, required = self._shared[name]["properties"], self._shared[name].get("required", ())
        return [_parameter(field, schema, field in required) for field, schema in fields.items()]

    def components(self) -> Json:
        """The definitions, less the queries that `parameters` has taken apart."""
        kept = {name: schema for name, schema in self._shared.items() if name not in self._queries}
        for schema in kept.values():
            for field in schema.get("properties", {}).values():
                _put_default_in_words(field)
        return kept


def _put_default_in_words(field: Json) -> None:
    """Generated clients send every `default`, and a fit refuses fields that do not apply to it."""
    if (default := field.pop("default", None)) is not None:
        sentence = f"The default is `{json.dumps(default)}`."
        field["description"] = f"{field.get('description', '')} {sentence}".lstrip()


def _parameter(name: str, field: Json, required: bool) -> Json:
    """A query has no null and no empty list: a parameter is left out instead."""
    schema = {key: value for key, value in field.items() if value not in (None, [])}
    if choices := [choice for choice in schema.pop("anyOf", ()) if choice != {"type": "null"}]:
        schema |= choices[0] if len(choices) == 1 else {"anyOf": choices}
    parameter = {"name": name, "in": "query", "required": required, "schema": schema}
    if description := schema.pop("description", None):
        parameter["description"] = description
    if schema.get("type") == "array":
        parameter["explode"] = False
    return parameter
