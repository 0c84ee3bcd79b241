"""One run of a job, from claiming it to publishing its version.

A job may be handed out twice, say when its trainer was only paused. Each claim takes a new attempt
number, and every later write is conditional on it, so a job makes at most one version.
"""

import logging
import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import sqlalchemy as sa

from analogizer.errors import AnalogizerError, NotConverged
from analogizer_service.errors import Conflict, Internal, Interrupted, StoreUnreachable
from analogizer_service.jobs.ledger import UNFINISHED, Work, error_record, finish
from analogizer_service.jobs.processes import Fit, FitLost, FitProcesses
from analogizer_service.store.background import OUTAGES, Repeating
from analogizer_service.store.opening import Catalogue
from analogizer_service.store.records import DatasetRevision
from analogizer_service.store.schema import jobs

log = logging.getLogger(__name__)

Result = TypeVar("Result")

MOST_INTERRUPTIONS = 5
_WATCH_SECONDS = 0.2
_PROGRESS_SECONDS = 0.4
_RETRY_SECONDS = 1.0
_FILE_STORE_TRIES = 120
# How long past its time limit a fit may take to stop by itself, which gives a better message.
_OVERRUN_SECONDS = 5


class _Shutdown(BaseException):
    """Not an Exception, so that DBOS records no outcome and hands the job out again."""


class _NoLongerOurs(Exception):
    """The job was cancelled, or another trainer has claimed it."""


def run_job(
    job_id: str, catalogue: Catalogue, processes: FitProcesses, stopping: threading.Event
) -> None:
    while True:
        with suppress(FitLost):
            return _Attempt(job_id, catalogue, processes, stopping).run()


class _Attempt:
    def __init__(
        self, job_id: str, catalogue: Catalogue, processes: FitProcesses, stopping: threading.Event
    ) -> None:
        self._id, self._catalogue, self._database = job_id, catalogue, catalogue.database
        self._processes, self._stopping = processes, stopping
        self._ours: sa.ColumnElement[bool] = sa.false()
        self._lost = False
        self._progress = self._saved_progress = self._saved_at = 0.0

    def run(self) -> None:
        if (job := self._patiently(self._claim)) is None:
            return
        about = {"job": self._id, "model": job.model}
        try:
            version = self._fit_and_publish(job)
            log.info("A fit succeeded", extra={**about, "version": version})
        except _NoLongerOurs:
            log.info("A fit was stopped", extra=about)
        except _Shutdown:
            with suppress(*OUTAGES):
                self._update(state="queued")
            raise
        except FitLost:
            log.warning("A fit lost its process and starts again", extra=about)
            raise
        except Exception as raised:
            error = raised if isinstance(raised, AnalogizerError) else self._unexpected(raised)
            log.info("A fit failed", extra={**about, "error": error.code})
            self._patiently(partial(self._fail, error))

    def _claim(self) -> sa.Row[Any] | None:
        # A job that is still "running" was cut off. One put back at a shutdown is "queued".
        cut_off = sa.case((jobs.c.state == "running", 1), else_=0)
        claim = jobs.update().where(jobs.c.id == self._id, jobs.c.state.in_(UNFINISHED))
        with self._database.write() as connection:
            job = connection.execute(
                claim.values(
                    state="running",
                    attempt=jobs.c.attempt + 1,
                    interruptions=jobs.c.interruptions + cut_off,
                    progress=0,
                    started_at=self._database.clock,
                ).returning(jobs)
            ).first()
        if job is not None:
            running = (jobs.c.id == self._id) & (jobs.c.state == "running")
            self._ours = running & (jobs.c.attempt == job.attempt)
        return job

    def _fit_and_publish(self, job: sa.Row[Any]) -> int:
        if job.interruptions >= MOST_INTERRUPTIONS:
            raise Interrupted(
                f"The trainer died {job.interruptions} times while running this fit, so it was "
                "given up. See whether the machine ran out of memory, then submit it again."
            )
        with Repeating(_WATCH_SECONDS, self._watch):
            fit = self._despite_outages(partial(self._fit, job.work))
            with fit:
                return self._despite_outages(partial(self._publish, fit, job.model, job.work))

    def _fit(self, work: Work) -> Fit:
        """Returns with the model trained and waiting in its process."""
        fit = self._processes.start(self._id, work)
        try:
            while not fit.follow(0.05):
                self._check()
                self._progress = fit.progress
                if time.monotonic() > (fit.deadline or math.inf) + _OVERRUN_SECONDS:
                    raise NotConverged(
                        "The fit did not finish within its time limit. Scale the features, lower "
                        "C, or raise time_limit."
                    )
        except BaseException:
            fit.close()
            raise
        return fit

    def _publish(self, fit: Fit, name: str, work: Work) -> int:
        pin, models = work["pin"], self._catalogue.models
        dataset = None
        if pin["name"] is not None and pin["revision"] is not None:
            dataset = DatasetRevision(name=pin["name"], revision=pin["revision"])
        with self._catalogue.blobs.staged(fit.save) as key, models.changing() as connection:
            if not self._is_ours(connection):
                raise _NoLongerOurs
            added = models.add_version(connection, name, key, fit.summary, dataset, work["promote"])
            version = added["version"]
            finish(self._catalogue, connection, self._id, "succeeded", progress=1, version=version)
        return version

    def _fail(self, error: AnalogizerError) -> None:
        with self._catalogue.models.changing() as connection:
            if self._is_ours(connection):
                finish(self._catalogue, connection, self._id, "failed", error=error_record(error))

    def _watch(self) -> None:
        """On a thread of its own, so that a slow database delays neither a stop nor the fit."""
        with self._database.read() as connection:
            self._lost = not self._is_ours(connection)
        progress, now = min(round(self._progress, 3), 0.999), time.monotonic()
        if progress > self._saved_progress and now > self._saved_at + _PROGRESS_SECONDS:
            self._update(progress=progress)
            self._saved_progress, self._saved_at = progress, now

    def _is_ours(self, connection: sa.Connection) -> bool:
        return connection.scalar(sa.select(jobs.c.id).where(self._ours)) is not None

    def _update(self, **fields: Any) -> None:
        with self._database.write() as connection:
            connection.execute(jobs.update().where(self._ours).values(**fields))

    def _check(self) -> None:
        if self._stopping.is_set():
            raise _Shutdown
        if self._lost:
            raise _NoLongerOurs

    def _patiently(self, action: Callable[[], Result]) -> Result:
        """Wait for the database for as long as it takes: nothing can be recorded without it."""
        while True:
            if self._stopping.is_set():
                raise _Shutdown
            with suppress(*OUTAGES):
                return action()
            self._stopping.wait(_RETRY_SECONDS)

    def _despite_outages(self, action: Callable[[], Result]) -> Result:
        """Tries count only while the database answers, when the files must be at fault."""
        for _ in range(_FILE_STORE_TRIES - 1):
            self._check()
            # A Conflict means that the staged file was swept while this process was paused.
            with suppress(StoreUnreachable, Conflict):
                return action()
            self._stopping.wait(_RETRY_SECONDS)
            self._patiently(self._watch)
        return action()

    def _unexpected(self, raised: Exception) -> AnalogizerError:
        log.error("A fit met a fault", exc_info=raised, extra={"job": self._id})
        return Internal(f"The trainer failed. Its log has the traceback under the job {self._id}.")
