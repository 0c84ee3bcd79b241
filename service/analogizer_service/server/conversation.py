"""Answers the requests of one connection, which gunicorn's parser reads."""

import time
from collections.abc import Callable, Iterable
from functools import lru_cache
from http import HTTPStatus
from typing import Any

from gunicorn import http
from gunicorn.http import wsgi
from gunicorn.http.body import LengthReader
from gunicorn.http.errors import LimitRequestHeaders, LimitRequestLine, ParseException
from werkzeug.http import http_date

from analogizer.errors import AnalogizerError, OverLimit
from analogizer_service.api.journal import begin
from analogizer_service.api.problems import PROBLEM_JSON, problem
from analogizer_service.api.replies import to_json
from analogizer_service.app import App
from analogizer_service.errors import BadRequest, TooSlow
from analogizer_service.server.connection import Connection
from analogizer_service.server.large_body import input_stream


class Conversation:
    def __init__(
        self, app: App, config: Any, connection: Connection, client: str, server: Any
    ) -> None:
        self._app, self._config, self._connection = app, config, connection
        self._client, self._server = client, server
        self._parser = http.get_parser(config, connection, client)

    def has_request(self, keep_waiting: Callable[[], bool]) -> bool:
        unreader = self._parser.unreader
        data = unreader.take_buffered() or self._connection.await_request(keep_waiting)
        unreader.unread(data)
        return bool(data)

    def answer(self, keep_alive: bool) -> bool:
        """Answer one request, and say whether another may follow."""
        try:
            request = self._parser.mesg_class(self._config, self._parser.unreader, self._client)
            _, environ = wsgi.create(
                request, self._connection, self._client, self._server, self._config
            )
        except (ParseException, TimeoutError) as raised:
            self._refuse(*_refusal(raised))
            return False
        environ["wsgi.multithread"] = True
        environ["wsgi.input"] = input_stream(request.body, self._connection)
        started: list[Any] = []
        pieces = self._app.wsgi_app(environ, lambda *given: started.extend(given))
        status, headers = started
        body_left = not _is_read(request.body)
        # A reply of no stated length ends where the connection does.
        has_end = status.startswith(("204", "304")) or "Content-Length" in dict(headers)
        keep_alive = keep_alive and has_end and not body_left and not request.should_close()
        try:
            self._send(status, headers, pieces, keep_alive)
        finally:
            if hasattr(pieces, "close"):
                pieces.close()
        if body_left:
            self._connection.linger()
        return keep_alive

    def _send(self, status: str, headers: Any, pieces: Iterable[bytes], keep_alive: bool) -> None:
        """werkzeug has checked the headers, and gunicorn's writer would do so again, slowly."""
        lines = [
            f"HTTP/1.1 {status}",
            f"Date: {_date(int(time.time()))}",
            "Connection: keep-alive" if keep_alive else "Connection: close",
            *map(": ".join, headers),
            "\r\n",
        ]
        self._connection.take_back_continue()
        self._connection.sendall("\r\n".join(lines).encode("latin-1"))
        for piece in pieces:
            self._connection.sendall(piece)
        self._connection.flush()

    def _refuse(self, error: AnalogizerError, status: int) -> None:
        environ = {"REMOTE_ADDR": self._client}
        identifier = begin(environ, error=error.code)
        self._app.journal.record(environ, status, 0.0)
        body = to_json(problem(error, status, identifier))
        headers = [
            ("Content-Type", PROBLEM_JSON),
            ("Content-Length", str(len(body))),
            ("X-Request-ID", identifier),
        ]
        self._send(f"{status} {HTTPStatus(status).phrase}", headers, [body], keep_alive=False)
        self._connection.linger()


_date = lru_cache(maxsize=1)(http_date)


def _is_read(body: Any) -> bool:
    if body.failed:
        return False
    reader = body.reader
    return reader.length == 0 if isinstance(reader, LengthReader) else reader.parser is None


def _refusal(raised: Exception) -> tuple[AnalogizerError, int]:
    match raised:
        case TimeoutError():
            return TooSlow("The headers stopped arriving. Send the request without pausing."), 408
        case LimitRequestLine():
            return OverLimit("The URL is longer than 8,190 bytes. Shorten the query."), 414
        case LimitRequestHeaders():
            return OverLimit("Send at most 100 headers, of at most 8,190 bytes each."), 431
    return BadRequest(
        "The request line or a header is not valid HTTP/1.1. Use http:// and not https://, "
        "percent-encode spaces in the URL, and send Host and the body's length once each."
    ), 400
