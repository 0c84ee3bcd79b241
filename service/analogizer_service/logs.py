"""Logs: one JSON object a line on standard error, with no row data."""

import logging
import os
import select
import sys
import traceback
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import orjson

_OWN_LOGGERS = ("analogizer", "analogizer_service")
_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime"}


def configure(level: str) -> None:
    """Send every logger's records to standard error. Libraries speak only to warn."""
    handler = logging.StreamHandler()
    handler.setFormatter(_JSONFormatter(quote_exceptions=level == "debug"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for name in _OWN_LOGGERS:
        logging.getLogger(name).setLevel(level.upper())


def line(created: float, level: str, message: str, fields: dict[str, Any]) -> bytes:
    time = datetime.fromtimestamp(created, UTC)
    entry = {"time": time, "level": level, "message": message, **fields}
    return orjson.dumps(entry, str, orjson.OPT_UTC_Z)


def write(lines: list[bytes]) -> None:
    """For request lines, which are too many to pass through `logging`."""
    with suppress(OSError):  # a log that cannot be written must not stop the service
        # A pipe keeps only so many bytes of one write together, and workers share it.
        step = max(1, select.PIPE_BUF // (max(map(len, lines)) + 1))
        for start in range(0, len(lines), step):
            os.write(sys.stderr.fileno(), b"\n".join([*lines[start : start + step], b""]))


class _JSONFormatter(logging.Formatter):
    def __init__(self, quote_exceptions: bool) -> None:
        super().__init__()
        self._quote_exceptions = quote_exceptions

    def format(self, record: logging.LogRecord) -> str:
        fields = {key: value for key, value in vars(record).items() if key not in _STANDARD_FIELDS}
        fields = {"logger": record.name, "pid": record.process, **fields}
        if record.exc_info and (error := record.exc_info[1]):
            fields["exception"] = type(error).__name__
            # An exception's message may quote a cell, so only a debug log shows it.
            fields["traceback"] = "".join(
                traceback.format_exception(error)
                if self._quote_exceptions
                else traceback.format_tb(error.__traceback__)
            )
        return line(record.created, record.levelname.lower(), record.getMessage(), fields).decode()
