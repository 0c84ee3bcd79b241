"""Values to responses."""

from typing import Any

import numpy as np
import orjson
from flask import Response

JSON = "application/json"


class WholeResponse(Response):
    def __call__(self, environ: Any, start_response: Any) -> Any:
        """werkzeug copies and reworks the headers, which ours do not need."""
        start_response(self.status, self.headers.to_wsgi_list())
        return () if environ["REQUEST_METHOD"] == "HEAD" else self.response


def to_json(value: Any) -> bytes:
    return orjson.dumps(value, _plain, orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_UTC_Z)


def json_reply(value: Any, status: int = 200, content_type: str = JSON) -> Response:
    return WholeResponse(to_json(value), status, content_type=content_type)


def no_content() -> Response:
    response = Response(status=204)
    del response.headers["Content-Type"]
    return response


def _plain(value: Any) -> Any:
    # orjson writes an array itself only if it is numeric and in C order.
    if isinstance(value, np.ndarray):
        return value.tolist()
    raise TypeError(f"{type(value).__name__} has no JSON form")
