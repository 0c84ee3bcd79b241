"""The one way a route is declared. The guard and the OpenAPI document read these records."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache, wraps
from typing import Any

from flask import Blueprint, Flask, Response, request
from pydantic import BaseModel

from analogizer.errors import AnalogizerError, InvalidInput
from analogizer_service.api.body import parse_json, read_body
from analogizer_service.api.context import services, working
from analogizer_service.api.replies import json_reply, no_content
from analogizer_service.api.schemas import NoQuery
from analogizer_service.api.validation import validate
from analogizer_service.store.refs import NAME_PATTERN, check_name

PREFIX = "/api/v1"

NAME = NAME_PATTERN
REF = f"{NAME}(@{NAME})?"

View = Callable[..., Any]
ErrorReply = Callable[[AnalogizerError, int], Response]


class Access(IntEnum):
    """What a route needs, and what a key gives."""

    OPEN = 0
    PREDICT = 1
    FULL = 2


@dataclass(frozen=True)
class Route:
    """A view gets its path's parts, and `query` and `body` if their models are given.

    It returns a Response, or a value to send as JSON with the first status in `replies`.
    """

    method: str
    rule: str
    summary: str
    # status -> the type of the JSON reply, None for no body, or {media type: type}
    replies: Mapping[int, Any]
    query: type[BaseModel] | None = None
    body: type[BaseModel] | None = None
    # media type -> type, for a view that calls `read_body` itself
    accepts: Mapping[str, Any] = field(default_factory=dict)
    # Beyond those of every route: keys, a bad query or body, the store being unreachable
    errors: Sequence[type[AnalogizerError]] = ()
    example: Any = None
    access: Access = Access.FULL
    # An upload or other long request, of which a worker takes only so many at a time
    long: bool = False
    # Writes this route's errors, if not as problem+json: (error, status) -> response
    error_reply: ErrorReply | None = None


def route(blueprint: Blueprint, method: str, rule: str, **declared: Any) -> Callable[[View], View]:
    """Register a view. `declared` holds the fields of `Route`."""
    record = Route(method, (blueprint.url_prefix or "") + rule, **declared)

    def register(view: View) -> View:
        @wraps(view)
        def serve(**path: Any) -> Response:
            if not record.long:
                return _serve(record, view, path)
            with working():
                return _serve(record, view, path)

        serve.route = record  # type: ignore[attr-defined]
        blueprint.add_url_rule(rule, view_func=serve, methods=[method])
        return view

    return register


def routes_of(app: Flask) -> dict[str, Route]:
    """Each endpoint's record. A view that was not declared with `route` fails here."""
    return {name: view.route for name, view in app.view_functions.items()}  # type: ignore[union-attr]


def _serve(record: Route, view: View, arguments: dict[str, Any]) -> Response:
    for part in ("name", "alias"):
        if part in arguments:
            check_name(arguments[part], part)
    if record.query is not None:
        arguments["query"] = _read_query(record.query)
    elif record.rule.startswith(PREFIX) and request.query_string:
        _read_query(NoQuery)
    if record.body is not None:
        payload = parse_json(read_body(services().settings.max_body_bytes))
        arguments["body"] = validate(record.body, payload)
    result = view(**arguments)
    if isinstance(result, Response):
        return result
    return no_content() if result is None else json_reply(result, next(iter(record.replies)))


@cache
def _empty_query(model: type[BaseModel]) -> BaseModel:
    return validate(model, {})


def _read_query(model: type[BaseModel]) -> BaseModel:
    if not request.query_string:
        return _empty_query(model)
    given = request.args.to_dict(flat=False)
    for name, values in given.items():
        if len(values) > 1:
            raise InvalidInput(
                f"The query gives {name!r} {len(values)} times. Give it once, with commas "
                "between the items of a list.",
                loc=[name],
            )
    return validate(model, {name: values[0] for name, values in given.items()})
