"""Transactions on the catalogue, which behave alike on SQLite and PostgreSQL.

A read sees one snapshot. Writes take turns, so a write may read, decide and then change rows with
no further locking; keep them short.
"""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import orjson
import sqlalchemy as sa

from analogizer.errors import AnalogizerError
from analogizer_service.errors import CannotStart, DiskFull, StoreUnreachable
from analogizer_service.settings import Settings

log = logging.getLogger(__name__)

CATALOGUE_FILE = "catalogue.db"
_WRITE_LOCK = int.from_bytes(b"analogiz")
_POSTGRES_DISK_FULL = "53100"
# Without these, a call to a server that has vanished waits for many minutes.
_POSTGRES_TIMEOUTS = {
    "connect_timeout": "3",
    "tcp_user_timeout": "10000",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
}


class Database:
    def __init__(self, settings: Settings) -> None:
        self.url = _url(settings)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.engine = sa.create_engine(
            self.url,
            json_serializer=_to_json,
            json_deserializer=orjson.loads,
            hide_parameters=True,
            pool_pre_ping=not self.is_sqlite,
            pool_timeout=10,
            max_overflow=-1 if self.is_sqlite else 10,
        )
        # The database's own time, so that the machines' clocks need not agree.
        self.clock: sa.ColumnElement[float]
        if self.is_sqlite:
            sa.event.listen(self.engine, "connect", _configure_sqlite)
            self.clock = sa.literal_column("((julianday('now') - 2440587.5) * 86400)", sa.Double)
        else:
            self.clock = sa.literal_column("date_part('epoch', clock_timestamp())", sa.Double)

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        with self._transaction(
            "BEGIN", "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"
        ) as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        # The timeouts keep a frozen machine from holding up everybody else's turn for good.
        with self._transaction(
            "BEGIN IMMEDIATE",
            "SET LOCAL lock_timeout = '20s'; SET LOCAL idle_in_transaction_session_timeout = '10s';"
            f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})",
        ) as connection:
            yield connection

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _transaction(self, on_sqlite: str, on_postgres: str) -> Iterator[sa.Connection]:
        with translated_errors(), self.engine.begin() as connection:
            connection.exec_driver_sql(on_sqlite if self.is_sqlite else on_postgres)
            yield connection


def _to_json(value: Any) -> str:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS).decode()


@contextmanager
def translated_errors() -> Iterator[None]:
    """Raise our own errors for a database that is away or full. A faulty query stays a fault."""
    try:
        yield
    except (sa.exc.OperationalError, sa.exc.TimeoutError) as error:
        raise _outage(error) from error
    except sa.exc.DBAPIError as error:
        if error.connection_invalidated:
            raise _outage(error) from error
        raise


def _outage(error: Exception) -> AnalogizerError:
    cause = getattr(error, "orig", error)
    log.warning("The database failed: %s", cause)
    if (
        getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
        or getattr(cause, "sqlstate", None) == _POSTGRES_DISK_FULL
    ):
        return DiskFull("The database's disk is full. Make room on it and try again.")
    return StoreUnreachable(
        "The database does not answer. Try again shortly; the server's log has the cause."
    )


def _url(settings: Settings) -> sa.URL:
    if settings.database_url is None:
        return sa.URL.create("sqlite", database=str(settings.data_dir.resolve() / CATALOGUE_FILE))
    try:
        url = sa.make_url(settings.database_url.get_secret_value())
    except (sa.exc.ArgumentError, ValueError):
        url = sa.URL.create("unreadable")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg", query={**_POSTGRES_TIMEOUTS, **url.query})
    if url.drivername == "sqlite" and url.database not in (None, "", ":memory:"):
        return url
    raise CannotStart(
        "ANALOGIZER_DATABASE_URL must look like postgresql://user:password@host/database or "
        "sqlite:////path/to/file. Leave it unset to use SQLite in the data folder."
    )


def _configure_sqlite(connection: sqlite3.Connection, _: Any) -> None:
    # DBOS shares the engine and counts on its own writes taking the lock at once.
    connection.isolation_level = "IMMEDIATE"
    connection.execute("PRAGMA busy_timeout = 20000")
    connection.execute("PRAGMA foreign_keys = ON")
    # Not WAL, which can corrupt a file before SQLite 3.51.3. Truncating the journal commits
    # durably with no sync of the folder, which deleting it would need.
    connection.execute("PRAGMA journal_mode = TRUNCATE")
    connection.execute("PRAGMA synchronous = FULL")
