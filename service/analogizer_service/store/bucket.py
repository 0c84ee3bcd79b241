"""Blobs as objects in an S3 bucket, with local copies that can be mapped."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path

from obstore.exceptions import BaseError
from obstore.store import S3Store

from analogizer_service.errors import CannotStart, DiskFull, StoreUnreachable
from analogizer_service.store.copies import Copies
from analogizer_service.store.folder import Writer, missing_file

log = logging.getLogger(__name__)

# With none of these, the client would search the network for an instance's metadata service.
_CREDENTIAL_SOURCES = (
    "AWS_ACCESS_KEY_ID",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    "AWS_METADATA_ENDPOINT",
)
_FULL_CODES = ("QuotaExceeded", "StorageFull", "507 Insufficient Storage")


class Bucket:
    def __init__(self, url: str, copies: Copies) -> None:
        if not any(os.environ.get(name) for name in _CREDENTIAL_SOURCES):
            raise CannotStart(
                "S3 needs credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or one of "
                f"{', '.join(_CREDENTIAL_SOURCES[1:])}."
            )
        self._url, self._copies = url, copies
        endpoint = os.environ.get("AWS_ENDPOINT_URL") or os.environ.get("AWS_ENDPOINT", "")
        try:
            self._client = S3Store.from_url(
                url,
                client_options={
                    "allow_http": endpoint.startswith("http://"),
                    "connect_timeout": "3s",
                    "read_timeout": "20s",
                    "timeout": "1h",
                },
                retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=5)},
            )
        except (BaseError, ValueError) as error:
            raise CannotStart(f"Cannot use the bucket {url}: {_first_line(error)}") from error

    def create(self) -> None:
        """The bucket must exist already, which `check` finds out.

        This runs before the workers fork, and the client must make no request until after that:
        a child that inherits its event loop crashes the parent.
        """

    def write(self, key: str, write: Writer) -> None:
        with self._copies.adding(key) as file:
            write(file)
            with _translated_errors():
                self._client.put(key, file)

    def path(self, key: str) -> Path:
        if (path := self._copies.find(key)) is not None:
            return path
        with self._copies.adding(key) as file, file.open("wb") as copy, _translated_errors():
            try:
                copy.writelines(self._client.get(key))
            except FileNotFoundError:
                raise missing_file(key) from None
        return self._copies.path(key)

    def delete(self, key: str) -> None:
        with _translated_errors(), suppress(FileNotFoundError):
            self._client.delete(key)

    def check(self) -> None:
        with _translated_errors():
            self._client.list_with_delimiter("ready")


@contextmanager
def _translated_errors() -> Iterator[None]:
    try:
        yield
    except (BaseError, FileNotFoundError) as error:
        log.warning("The bucket failed: %s", _first_line(error))
        if any(code in str(error) for code in _FULL_CODES):
            raise DiskFull("The bucket is full. Make room in it and try again.") from error
        raise StoreUnreachable(
            "The file store does not answer. Try again shortly; the server's log has the cause."
        ) from error


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
