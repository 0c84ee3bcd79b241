"""Reads a request's body whole, or refuses it: never a part of it, never more than the limit."""

import codecs
import io
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

from flask import request
from gunicorn.http.errors import ParseException
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.formparser import MultiPartParser

from analogizer.errors import InvalidInput, OverLimit, Unreadable
from analogizer_service import tables
from analogizer_service.api.context import services
from analogizer_service.errors import TooSlow

_STEP = 1 << 20
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32
_MOST_FORM_PARTS = 16


def read_body(limit: int) -> bytes:
    """The body after decompression, or its multipart `file`."""
    return read_upload(limit)[0]


def read_upload(limit: int) -> tuple[bytes, str | None]:
    """As `read_body`, with the Content-Type of the body or of its multipart `file`."""
    environ = request.environ
    encoding = environ.get("HTTP_CONTENT_ENCODING", "").lower()
    if encoding in ("gzip", "x-gzip", "deflate"):
        data = _joined(_unpacked(_received(environ, limit), encoding), limit)
    elif encoding not in ("", "identity"):
        raise Unreadable(f"Content-Encoding {encoding!r} is not supported. Use gzip or deflate.")
    elif environ.get("CONTENT_LENGTH"):
        data = b"".join(_received(environ, limit, at_once=True))  # one piece, so not copied
    else:
        data = _joined(_received(environ, limit), limit)
    content_type = environ.get("CONTENT_TYPE")
    if content_type and content_type.lower().startswith("multipart/form-data"):
        return _file_part(data)
    return data, content_type


def parse_json(data: bytes) -> Any:
    if not data or data.isspace():
        raise Unreadable("The body is empty. Send a JSON object.")
    return tables.parse_json(data.removeprefix(codecs.BOM_UTF8), services().limits)


def _received(environ: dict[str, Any], limit: int, at_once: bool = False) -> Iterator[bytes]:
    declared = int(environ["CONTENT_LENGTH"]) if environ.get("CONTENT_LENGTH") else None
    if declared is not None and declared > limit:
        raise _too_large(limit)
    size, step = 0, declared if at_once and declared else _STEP
    while size != declared and (piece := _read(environ["wsgi.input"], step)):
        size += len(piece)
        if size > limit:
            raise _too_large(limit)
        yield piece
    if declared is not None and size < declared:
        raise Unreadable(
            f"The body ended after {size:,} of the {declared:,} bytes that its Content-Length "
            "announced. Send it again."
        )


def _read(stream: Any, size: int) -> bytes:
    try:
        return stream.read(size)
    except TimeoutError:
        raise TooSlow("The body stopped arriving. Send it again without pausing.") from None
    except (OSError, ParseException):
        raise Unreadable(
            "The body was cut short, or its chunks are malformed. Send it again."
        ) from None


def _unpacked(pieces: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    unpacker = zlib.decompressobj(_GZIP_OR_ZLIB)
    damaged = Unreadable(
        f"The body is not a whole {encoding} stream. Compress it again, or leave out the "
        "Content-Encoding header if it is not compressed."
    )
    try:
        for piece in pieces:
            while piece:
                if unpacker.eof:  # gzip files may be concatenated
                    unpacker = zlib.decompressobj(_GZIP_OR_ZLIB)
                yield unpacker.decompress(piece, _STEP)
                piece = unpacker.unused_data if unpacker.eof else unpacker.unconsumed_tail
        yield unpacker.flush()
    except zlib.error:
        raise damaged from None
    if not unpacker.eof:
        raise damaged


def _joined(pieces: Iterable[bytes], limit: int) -> bytes:
    whole = io.BytesIO()
    for piece in pieces:
        if whole.tell() + len(piece) > limit:
            raise _too_large(limit)
        whole.write(piece)
    return whole.getvalue()


def _too_large(limit: int) -> OverLimit:
    return OverLimit(
        f"The body is larger than this route's limit of {limit:,} bytes, counted after "
        "decompression. Send the rows in several requests, or raise the limit "
        "(ANALOGIZER_MAX_PREDICT_BYTES for predictions, else ANALOGIZER_MAX_BODY_BYTES)."
    )


def _file_part(data: bytes) -> tuple[bytes, str | None]:
    parser = MultiPartParser(
        stream_factory=lambda *_, **__: io.BytesIO(),
        max_form_parts=_MOST_FORM_PARTS,
        buffer_size=_STEP,
    )
    try:
        boundary = request.mimetype_params["boundary"].encode("ascii")
        fields, files = parser.parse(io.BytesIO(data), boundary, len(data))
    except (KeyError, ValueError, RequestEntityTooLarge):
        raise Unreadable(
            "The multipart body is malformed or cut short. Send one part, named 'file'."
        ) from None
    parts = [name for form in (files, fields) for name, _ in form.items(multi=True)]
    if parts != ["file"] or not files:
        raise InvalidInput(
            f"A multipart body needs exactly one part, a file named 'file', and this has {parts}. "
            "With curl, use -F file=@table.csv. Options such as label go in the query.",
            loc=["file"],
        )
    return files["file"].read(), files["file"].content_type
