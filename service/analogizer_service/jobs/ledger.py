"""The catalogue's record of each job. It is the truth; the queue only hands out the ids."""

from typing import Any, TypedDict

import sqlalchemy as sa

from analogizer.errors import AnalogizerError
from analogizer_service.store.database import Database
from analogizer_service.store.opening import Catalogue
from analogizer_service.store.records import DatasetPin, Job, JobError, JobState, timestamp
from analogizer_service.store.schema import jobs

UNFINISHED = ("queued", "running")
RECORD = sa.select(*(column for column in jobs.c if column is not jobs.c.work))
# Few enough that other writes hardly wait.
_FORGOTTEN_AT_ONCE = 5_000


class Work(TypedDict):
    """What to fit. `spec` has only the fields that the request gave."""

    spec: dict[str, Any]
    pin: DatasetPin
    label: str | None
    promote: bool


def job_record(row: sa.Row[Any]) -> Job:
    return Job(
        id=row.id,
        state=row.state,
        progress=row.progress,
        model=row.model,
        version=row.version,
        error=row.error,
        created_at=timestamp(row.created_at),
        started_at=row.started_at and timestamp(row.started_at),
        finished_at=row.finished_at and timestamp(row.finished_at),
    )


def error_record(error: AnalogizerError) -> JobError:
    return JobError(code=error.code, detail=error.detail, errors=error.errors)


def holder(job_id: str) -> str:
    return f"job:{job_id}"


def finish(
    catalogue: Catalogue, connection: sa.Connection, job_id: str, state: JobState, **fields: Any
) -> None:
    """End the job and let go of its data."""
    connection.execute(
        jobs.update()
        .where(jobs.c.id == job_id)
        .values(state=state, work=None, finished_at=catalogue.database.clock, **fields)
    )
    catalogue.blobs.hold(connection, holder(job_id), [])


def forget_finished(database: Database, days: float) -> None:
    """Drop the records of jobs that ended more than `days` ago. Their versions stay."""
    cutoff = database.clock - days * 86_400
    # Only `created_at` has an index.
    old = sa.select(jobs.c.id).where(jobs.c.created_at < cutoff, jobs.c.finished_at < cutoff)
    with database.read() as connection:
        ids = connection.scalars(old.limit(_FORGOTTEN_AT_ONCE)).all()
    if ids:
        with database.write() as connection:
            connection.execute(jobs.delete().where(jobs.c.id.in_(ids)))
