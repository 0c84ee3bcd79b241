"""The one place where errors become replies: RFC 9457 problem details."""

import logging
from collections.abc import Callable, Sequence
from http import HTTPStatus

from flask import Response, request
from typing_extensions import TypedDict
from werkzeug import exceptions as http

from analogizer import errors as learner_errors
from analogizer.errors import AnalogizerError, Fault
from analogizer_service import errors
from analogizer_service.api.journal import note
from analogizer_service.api.replies import json_reply
from analogizer_service.api.routing import ErrorReply

PROBLEM_JSON = "application/problem+json"

# An error's nearest class decides. Any other is about the content: 422.
_STATUSES: dict[type[AnalogizerError], int] = {
    errors.BadRequest: 400,
    learner_errors.Unreadable: 400,
    errors.Unauthorized: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.MethodNotAllowed: 405,
    errors.TooSlow: 408,
    errors.Conflict: 409,
    learner_errors.Stopped: 409,
    learner_errors.OverLimit: 413,
    errors.QueueFull: 429,
    errors.Busy: 429,
    errors.Internal: 500,
    errors.StoreUnreachable: 503,
    errors.DiskFull: 507,
}

log = logging.getLogger(__name__)


class Place(TypedDict):
    loc: list[str | int]
    message: str


class Problem(TypedDict):
    type: str
    title: str
    status: int
    code: str
    detail: str
    errors: list[Place]
    request_id: str


def status_of(kind: type[AnalogizerError]) -> int:
    return next((_STATUSES[base] for base in kind.__mro__ if base in _STATUSES), 422)


def error_kinds(base: type[AnalogizerError] = AnalogizerError) -> dict[str, type[AnalogizerError]]:
    """Every error class, by its code."""
    kinds: dict[str, type[AnalogizerError]] = {}
    for kind in base.__subclasses__():
        kinds |= error_kinds(kind) | {kind.code: kind}
    return kinds


def restored(code: str, detail: str, faults: Sequence[Fault]) -> AnalogizerError:
    """The error that a job recorded."""
    error = error_kinds().get(code, AnalogizerError)(detail, errors=faults)
    error.code = code
    return error


def problem(error: AnalogizerError, status: int, request_id: str) -> Problem:
    return Problem(
        type="about:blank",
        title=HTTPStatus(status).phrase,
        status=status,
        code=error.code,
        detail=error.detail,
        errors=error.errors,
        request_id=request_id,
    )


def problem_reply(error: AnalogizerError, status: int) -> Response:
    body = problem(error, status, request.environ["analogizer.request_id"])
    return json_reply(body, status, PROBLEM_JSON)


def handle_error(
    raised: Exception, unrouted: Callable[[str], ErrorReply | None] | None = None
) -> Response:
    """`unrouted` gives the form of error for a path that matches no route, if not the usual."""
    error = _ours(raised)
    status = status_of(type(error))
    note(error=error.code)
    route = request.environ.get("analogizer.route")
    own_form = route.error_reply if route else unrouted and unrouted(request.path)
    response = (own_form or problem_reply)(error, status)
    if isinstance(raised, http.MethodNotAllowed):
        response.allow.update(sorted(raised.valid_methods or ()))
    elif status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    elif status in (429, 503):
        response.headers["Retry-After"] = "1"
    return response


def _ours(raised: Exception) -> AnalogizerError:
    match raised:
        case AnalogizerError():
            return raised
        case http.NotFound():
            return errors.NotFound(f"There is no route {request.path!r}. /docs lists the routes.")
        case http.MethodNotAllowed():
            allowed = ", ".join(sorted(raised.valid_methods or ()))
            return errors.MethodNotAllowed(
                f"{request.path!r} does not take {request.method}. Use one of {allowed}."
            )
        case http.HTTPException():
            return errors.BadRequest("A header of the request is invalid. Check them and retry.")
        case MemoryError():
            return learner_errors.OverLimit(
                "The server has too little memory for this request. Send fewer rows at a time."
            )
    request_id = request.environ["analogizer.request_id"]
    log.error("A request failed", exc_info=raised, extra={"request_id": request_id})
    return errors.Internal(
        f"The server failed. Its log has the traceback under the request id {request_id}."
    )
