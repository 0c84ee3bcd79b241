"""Which format a body has, and the reader for it."""

import gzip
import io
import re
import zlib
from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from analogizer.errors import OverLimit, Unreadable
from analogizer.limits import DEFAULT_LIMITS, Limits
from analogizer.table import Cells, Options
from analogizer.table.options import NO_OPTIONS
from analogizer_service.tables.records import read_json

Format = Literal["csv", "tsv", "json", "jsonl", "libsvm", "parquet", "xlsx"]

MEDIA_TYPES: dict[str, Format] = {
    "text/csv": "csv",
    "text/tab-separated-values": "tsv",
    "application/json": "json",
    "application/x-ndjson": "jsonl",
    "application/jsonl": "jsonl",
    "text/x-libsvm": "libsvm",
    "application/vnd.apache.parquet": "parquet",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": "xlsx",
}

_HEAD = 1 << 16
_JSON = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:\{|\[\s*(?:[\[{\]\"0-9-]|null|true|false|$))")
_LIBSVM = re.compile(
    rb"(?:[ \t]*(?:#[^\r\n]*|[-+.0-9]+)?[ \t]*[\r\n])*+"
    rb"[ \t]*(?:[^\s:;\"#]+[ \t]+)?(?:qid:\d+[ \t]+)?"
    rb"\d+:[^\s,;:]+(?:[ \t]*(?:[\r\n#]|$)|[ \t]+\d+:)"
)


class FileOptions(Options):
    format: Format | None = Field(
        None, description="By default, told from the Content-Type or else the content."
    )


def read_cells(
    data: bytes,
    format: Format | None = None,
    content_type: str | None = None,
    options: Options | None = None,
    limits: Limits = DEFAULT_LIMITS,
    names: Sequence[str] = (),
    max_bytes: int = 1 << 30,
) -> Cells:
    """`names` are the columns that are expected, if any. `max_bytes` caps what is unpacked."""
    options = options or NO_OPTIONS
    if data.startswith(b"\x1f\x8b"):
        data = _gunzipped(data, max_bytes)
    format = format or _declared(content_type) or _binary_format(data)
    # polars and the compiled scan are slow to import, so each reader is imported when needed.
    if format == "xlsx":
        from analogizer_service.tables.xlsx import read_xlsx

        return read_xlsx(data, options, limits, names, max_bytes)
    if format == "parquet":
        from analogizer_service.tables.parquet import read_parquet

        return read_parquet(data, options, limits, max_bytes)
    text = _utf8(data)
    format = format or _text_format(text)
    if format in ("json", "jsonl"):
        return read_json(text, format == "jsonl", options, limits, names)
    if format == "libsvm":
        from analogizer_service.tables.libsvm import read_libsvm

        return read_libsvm(text, options, limits)
    from analogizer_service.tables.delimited import read_delimited

    return read_delimited(text, options, limits, names)


def detect_format(data: bytes, format: Format | None, content_type: str | None) -> Format:
    """From `?format=`, else a specific Content-Type, else the content as it is, not unpacked."""
    if known := format or _declared(content_type):
        return known
    return "json" if data[:1] == b"{" else _binary_format(data) or _text_format(data)


def _declared(content_type: str | None) -> Format | None:
    return MEDIA_TYPES.get((content_type or "").partition(";")[0].strip().lower())


def _binary_format(data: bytes) -> Format | None:
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return "xlsx"
    return "parquet" if data.startswith(b"PAR1\x15") else None


def _text_format(text: bytes) -> Format:
    if _JSON.match(text, 0, _HEAD):
        return "json"
    return "libsvm" if _LIBSVM.match(text, 0, _HEAD) else "csv"


def _utf8(data: bytes) -> bytes:
    if not data.isascii():
        from bs4 import UnicodeDammit

        text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup
        data = (text or "").encode(errors="replace")
    if not data or data.isspace():
        raise Unreadable("The body is empty. Send a table, as with curl -T table.csv.")
    if b"\0" in data:
        raise Unreadable(
            "The body is not text, Parquet or xlsx: it has zero bytes in it. Save the table as "
            "CSV in UTF-8, or name its format with format=."
        )
    return data


def _gunzipped(data: bytes, max_bytes: int) -> bytes:
    try:
        # Measured first, so that a file which unpacks hugely is refused without being held.
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            if (size := stream.seek(max_bytes + 1)) <= max_bytes:
                stream.seek(0)
                return stream.read(size)
    except (OSError, EOFError, zlib.error):
        raise Unreadable("The gzip file is cut short or damaged. Compress it again.") from None
    raise OverLimit(
        f"The gzip file unpacks to more than the limit of {max_bytes:,} bytes. "
        "Send the rows in several requests."
    )
