"""Submitting, following and cancelling fits."""

import threading
import time
import uuid
from contextlib import suppress
from typing import Any

import sqlalchemy as sa

from analogizer.errors import Stopped
from analogizer.spec import FitSpec
from analogizer_service.errors import Conflict, NotFound, QueueFull, StoreUnreachable
from analogizer_service.jobs.broker import Broker
from analogizer_service.jobs.heartbeat import live_trainers
from analogizer_service.jobs.ledger import (
    RECORD,
    UNFINISHED,
    Work,
    error_record,
    finish,
    holder,
    job_record,
)
from analogizer_service.settings import Settings
from analogizer_service.store.opening import Catalogue
from analogizer_service.store.records import DatasetPin, Job, JobState, Page
from analogizer_service.store.refs import check_name, is_name
from analogizer_service.store.schema import jobs


class Jobs:
    def __init__(self, store: Catalogue, settings: Settings) -> None:
        self._store, self._database = store, store.database
        self._broker = Broker(store.database)
        self._most_queued = settings.max_queued_jobs

    def submit(
        self,
        name: str,
        spec: FitSpec,
        pin: DatasetPin,
        label: str | None = None,
        promote: bool = True,
    ) -> Job:
        """The job holds the pinned data until it ends, whatever becomes of the dataset."""
        check_name(name)
        job_id = uuid.uuid4().hex
        work = Work(spec=spec.given(), pin=pin, label=label, promote=promote)
        with self._database.write() as connection:
            if _count(connection, jobs.c.state == "queued") >= self._most_queued:
                raise QueueFull(
                    f"{self._most_queued:,} fits are already waiting, which is the limit. Try "
                    "again later, cancel some, or run more trainers."
                )
            self._store.blobs.hold(connection, holder(job_id), pin["keys"])
            new = {"state": "queued", "progress": 0, "attempt": 0, "interruptions": 0}
            connection.execute(
                jobs.insert().values(
                    id=job_id, model=name, work=work, created_at=self._database.clock, **new
                )
            )
            self._broker.enqueue(connection, job_id, work)
            return _find(connection, job_id)

    def get(self, job_id: str) -> Job:
        with self._database.read() as connection:
            return self._announced([_find(connection, job_id)])[0]

    def wait(self, job: Job, seconds: float, stopping: threading.Event) -> Job:
        """The job once it has ended, or as last seen when the time is up or the server stops."""
        started, heard = time.monotonic(), self._store.bell.read()
        while job["state"] in UNFINISHED and not stopping.is_set():
            if (waited := time.monotonic() - started) >= seconds:
                break
            # A trainer on this machine rings when it is done. One elsewhere has to be asked.
            heard = self._store.bell.wait(heard, min(0.04 + waited / 10, 0.5, seconds - waited))
            # The job outlives an outage, and an error would invite the client to submit it again.
            with suppress(StoreUnreachable):
                job = self.get(job["id"])
        return job

    def cancel(self, job_id: str) -> Job:
        with self._database.write() as connection:
            state = _find(connection, job_id)["state"]
            if state in UNFINISHED:
                error = error_record(Stopped("The fit was cancelled."))
                finish(self._store, connection, job_id, "cancelled", error=error)
            elif state != "cancelled":
                raise Conflict(f"The job has already {state}, so there is nothing to cancel.")
            return _find(connection, job_id)

    def census(self) -> dict[str, int]:
        """How many jobs are `queued` and `running`, and how many `trainers` are taking them."""
        with self._database.read() as connection:
            counts = {state: _count(connection, jobs.c.state == state) for state in UNFINISHED}
            return counts | {"trainers": len(live_trainers(self._database, connection))}

    def _announced(self, found: list[Job]) -> list[Job]:
        """Whoever learns of a success may predict next, and the trainer may be far away."""
        if any(job["state"] == "succeeded" for job in found):
            self._store.bell.ring()
        return found

    def list(
        self,
        offset: int = 0,
        limit: int = 100,
        state: JobState | None = None,
        model: str | None = None,
    ) -> Page[Job]:
        """Newest first."""
        wanted: list[sa.ColumnElement[bool]] = [] if state is None else [jobs.c.state == state]
        if model is not None:
            wanted.append(jobs.c.model == model if is_name(model) else sa.false())
        query = RECORD.where(*wanted).order_by(jobs.c.created_at.desc(), jobs.c.id)
        with self._database.read() as connection:
            total = _count(connection, *wanted)
            rows = connection.execute(query.offset(min(offset, total)).limit(limit)).all()
        return Page(items=self._announced([job_record(row) for row in rows]), total=total)


def _find(connection: sa.Connection, job_id: str) -> Job:
    if is_name(job_id) and (row := connection.execute(RECORD.where(jobs.c.id == job_id)).first()):
        return job_record(row)
    raise NotFound(f"There is no job {job_id[:110]!r}. GET /api/v1/jobs lists them.")


def _count(connection: sa.Connection, *conditions: Any) -> int:
    query = sa.select(sa.func.count()).select_from(jobs).where(*conditions)
    return connection.execute(query).scalar_one()
