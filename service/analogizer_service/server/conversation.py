"""Answers the requests of one connection, with gunicorn's parser and response writer."""

from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from gunicorn import http
from gunicorn.http import wsgi
from gunicorn.http.body import LengthReader
from gunicorn.http.errors import LimitRequestHeaders, LimitRequestLine, ParseException

from analogizer.errors import AnalogizerError, OverLimit
from analogizer_service.api.journal import begin
from analogizer_service.api.problems import PROBLEM_JSON, problem
from analogizer_service.api.replies import to_json
from analogizer_service.app import App
from analogizer_service.errors import BadRequest, TooSlow
from analogizer_service.server.connection import Connection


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
            response, environ = wsgi.create(
                request, self._connection, self._client, self._server, self._config
            )
        except (ParseException, TimeoutError) as raised:
            self._refuse(*_refusal(raised))
            return False
        environ["wsgi.multithread"] = True
        pieces = self._app(environ, response.start_response)
        self._connection.take_back_continue()
        body_left = not _is_read(request.body)
        if body_left or not keep_alive:
            response.force_close()
        self._send(response, pieces)
        if body_left:
            self._connection.linger()
        return not response.should_close()

    def _send(self, response: Any, pieces: Any) -> None:
        try:
            for piece in pieces:
                response.write(piece)
            response.close()
            self._connection.flush()
        finally:
            if hasattr(pieces, "close"):
                pieces.close()

    def _refuse(self, error: AnalogizerError, status: int) -> None:
        environ = {"REMOTE_ADDR": self._client}
        identifier = begin(environ, error=error.code)
        self._app.journal.record(environ, status, 0.0)
        body = to_json(problem(error, status, identifier))
        head = (
            f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\nConnection: close\r\n"
            f"Content-Type: {PROBLEM_JSON}\r\nContent-Length: {len(body)}\r\n"
            f"X-Request-ID: {identifier}\r\n\r\n"
        )
        self._connection.take_back_continue()
        self._connection.sendall(head.encode() + body)
        self._connection.flush()
        self._connection.linger()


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
