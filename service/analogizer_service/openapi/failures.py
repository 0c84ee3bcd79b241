"""The errors that a route can answer with, as OpenAPI responses."""

from collections.abc import Iterator
from inspect import getdoc
from typing import Any

from analogizer.errors import AnalogizerError, InvalidInput, OverLimit, Unreadable
from analogizer_service import errors
from analogizer_service.api.problems import PROBLEM_JSON, Problem, problem, status_of
from analogizer_service.api.replies import JSON
from analogizer_service.api.routing import PREFIX, Access, Route
from analogizer_service.openapi.schemas import Json, Schemas
from analogizer_service.protocols.dialects import Dialect

Kind = type[AnalogizerError]

_EXAMPLE_REQUEST_ID = "5f0c3a9be2d14778"


def error_shape(route: Route) -> type:
    return route.error_reply.shape if isinstance(route.error_reply, Dialect) else Problem


class Failures:
    """Collects in `examples` one example of each error in each shape that was used."""

    def __init__(self, schemas: Schemas) -> None:
        self._schemas = schemas
        self.examples: Json = {}

    def responses(self, route: Route) -> Json:
        dialect = route.error_reply if isinstance(route.error_reply, Dialect) else None
        by_status: dict[int, list[Kind]] = {}
        for kind in dict.fromkeys(_kinds(route)):
            status = dialect.status(status_of(kind)) if dialect else status_of(kind)
            by_status.setdefault(status, []).append(kind)
        schema = self._schemas.of(error_shape(route))
        return {
            str(status): {
                "description": "\n".join(f"- `{kind.code}`: {_meaning(kind)}" for kind in kinds),
                "content": {
                    JSON if dialect else PROBLEM_JSON: {
                        "schema": schema,
                        "examples": {kind.code: self._example(kind, dialect) for kind in kinds},
                    }
                },
            }
            for status, kinds in sorted(by_status.items())
        }

    def _example(self, kind: Kind, dialect: Dialect | None) -> Json:
        error, status = kind(_meaning(kind)), status_of(kind)
        value: Any
        if dialect:
            name, value = f"{dialect.shape.__name__}.{kind.code}", dialect.body(error, status)
        else:
            name, value = kind.code, problem(error, status, _EXAMPLE_REQUEST_ID)
        self.examples[name] = {"value": value}
        return {"$ref": f"#/components/examples/{name}"}


def _kinds(route: Route) -> Iterator[Kind]:
    """Those that the route declares, and those that follow from the rest of its record."""
    yield from route.errors
    if route.body or route.accepts:
        yield from (Unreadable, InvalidInput, OverLimit, errors.TooSlow)
    if route.query or route.rule.startswith(PREFIX):
        yield InvalidInput
    if "<" in route.rule:
        yield from (InvalidInput, errors.NotFound)
    if route.access > Access.OPEN:
        yield from (errors.Unauthorized, errors.StoreUnreachable)
    if route.access is Access.FULL:
        yield errors.Forbidden
    if route.long:
        yield errors.Busy
    yield from (errors.BadRequest, errors.ForeignHost, errors.CrossSite, errors.Internal)


def _meaning(kind: Kind) -> str:
    return " ".join((getdoc(kind) or kind.code).split())
