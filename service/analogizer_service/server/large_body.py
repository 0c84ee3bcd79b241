"""A large body of stated length, received straight into the bytes that will hold it."""

import io
from typing import Any

from gunicorn.http.body import LengthReader

from analogizer_service.server.connection import Connection

_LARGE_BYTES = 1 << 15


def input_stream(body: Any, connection: Connection) -> Any:
    """gunicorn's own stream copies each byte three times."""
    if isinstance(body.reader, LengthReader) and body.reader.length > _LARGE_BYTES:
        return io.BufferedReader(_Unread(body.reader, connection))
    return body


class _Unread(io.RawIOBase):
    """Counts down `reader.length`, which tells whether another request may follow."""

    def __init__(self, reader: LengthReader, connection: Connection) -> None:
        self._reader, self._connection = reader, connection
        early = reader.unreader.take_buffered()  # what came with the headers
        reader.unreader.unread(early[reader.length :])
        self._early = io.BytesIO(early)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        room = memoryview(buffer)[: self._reader.length]
        size = len(room) and (self._early.readinto(room) or self._connection.recv_into(room))
        self._reader.length -= size
        return size
