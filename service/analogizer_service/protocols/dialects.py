"""How each protocol words an error."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from flask import Response
from typing_extensions import TypedDict

from analogizer.errors import AnalogizerError
from analogizer_service.api.replies import json_reply

_MLFLOW_CODES = {
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "RESOURCE_DOES_NOT_EXIST",
    408: "DEADLINE_EXCEEDED",
    413: "RESOURCE_EXHAUSTED",
    429: "REQUEST_LIMIT_EXCEEDED",
    500: "INTERNAL_ERROR",
    503: "TEMPORARILY_UNAVAILABLE",
}


class InferenceError(TypedDict):
    """An error of the Open Inference Protocol, KServe V1 or TensorFlow Serving."""

    error: str


class MlflowError(InferenceError):
    """An error as MLflow words it. `error` repeats `message`, as the other protocols have it."""

    error_code: str
    message: str


@dataclass(frozen=True)
class Dialect:
    """A route's `error_reply`. `shape` is the type of what `body` gives."""

    shape: type
    body: Callable[[AnalogizerError, int], Any]

    @staticmethod
    def status(native: int) -> int:
        """These protocols answer invalid content with 400."""
        return 400 if native == 422 else native

    def __call__(self, error: AnalogizerError, status: int) -> Response:
        return json_reply(self.body(error, status), self.status(status))


def _mlflow_error(error: AnalogizerError, status: int) -> MlflowError:
    code = _MLFLOW_CODES.get(status, "BAD_REQUEST")
    return MlflowError(error_code=code, message=error.detail, error=error.detail)


INFERENCE = Dialect(InferenceError, lambda error, _: InferenceError(error=error.detail))
MLFLOW = Dialect(MlflowError, _mlflow_error)

_BY_PREFIX = {"v2": INFERENCE, "v1": INFERENCE, "models": MLFLOW}


def dialect_at(path: str) -> Dialect | None:
    """The dialect for a path that matches no route."""
    return _BY_PREFIX.get(path.removeprefix("/").partition("/")[0])
