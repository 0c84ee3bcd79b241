"""The trainer: takes jobs from the queue, takes over dead trainers' jobs, and sweeps."""

import logging
import os
import signal
import threading
import uuid
from contextlib import ExitStack, suppress
from typing import NoReturn

import sqlalchemy as sa

from analogizer_service.jobs.attempt import run_job
from analogizer_service.jobs.heartbeat import BEAT_SECONDS, Heartbeat, live_trainers
from analogizer_service.jobs.ledger import UNFINISHED, forget_finished
from analogizer_service.jobs.processes import STOP_SIGNALS, FitProcesses
from analogizer_service.settings import Settings
from analogizer_service.store.background import OUTAGES, Repeating
from analogizer_service.store.opening import Catalogue
from analogizer_service.store.schema import jobs

log = logging.getLogger(__name__)

# After an outage, how long the other trainers get to beat again before they count as dead.
_GRACE_SECONDS = 2.5


def run_trainer(settings: Settings) -> NoReturn:
    """Runs until SIGTERM or Ctrl-C. Fits under way then go back to the queue."""
    stopping = threading.Event()
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: stopping.set())
    with FitProcesses(settings) as processes:
        Trainer(settings, processes, stopping).run()
    # DBOS's own shutdown saves nothing, and waits for the database if that is away.
    os._exit(0)


class Trainer:
    def __init__(
        self, settings: Settings, processes: FitProcesses, stopping: threading.Event
    ) -> None:
        # Imported while the fitting process warms up, as both take a while.
        from analogizer_service.jobs.broker import Broker

        self._settings, self._processes, self._stopping = settings, processes, stopping
        self._id = uuid.uuid4().hex
        self._catalogue = Catalogue(settings)
        self._broker = Broker(self._catalogue.database)
        self._heartbeat = Heartbeat(self._catalogue.database, self._id)
        self._running: set[threading.Event] = set()

    def run(self) -> None:
        if not self._processes.wait_until_warm(self._stopping):
            return
        with ExitStack() as stack:
            stack.callback(self._leave)
            self._heartbeat.beat()
            stack.enter_context(Repeating(BEAT_SECONDS, self._heartbeat.beat))
            self._broker.consume(self._id, self._settings.fits_at_once, self._run_job)
            stack.enter_context(Repeating(BEAT_SECONDS, self._take_over))
            stack.enter_context(Repeating(self._settings.sweep_after_seconds / 3, self._sweep))
            log.info("The trainer is ready", extra={"trainer": self._id})
            # Short waits: a signal that lands on another thread does not end a long one.
            while not self._stopping.wait(0.2):
                pass
            for ended in self._running.copy():
                ended.wait(2)

    def _run_job(self, job_id: str) -> None:
        ended = threading.Event()
        self._running.add(ended)
        try:
            run_job(job_id, self._catalogue, self._processes, self._stopping)
        finally:
            ended.set()
            self._running.remove(ended)

    def _take_over(self) -> None:
        if self._heartbeat.seconds_in_touch() < _GRACE_SECONDS:
            return
        # In this order: a trainer beats before it takes its first job.
        if not (busy := self._broker.busy_trainers() - {self._id}):
            return
        with self._catalogue.database.read() as connection:
            dead = busy - live_trainers(self._catalogue.database, connection)
        if dead:
            log.warning("Taking over the jobs of stopped trainers", extra={"trainers": list(dead)})
            self._broker.requeue(dead)

    def _sweep(self) -> None:
        self._broker.forget_ended()
        self._requeue_stranded()
        # Writes in flight could not renew their claims during an outage, so let them first.
        if self._heartbeat.seconds_in_touch() >= self._settings.sweep_after_seconds / 2:
            self._catalogue.blobs.sweep()
            self._catalogue.blobs.trim_copies()
        forget_finished(self._catalogue.database, self._settings.keep_jobs_days)

    def _requeue_stranded(self) -> None:
        """An entry can end before its job, as when a trainer that was paused takes the job over."""
        unfinished = jobs.c.state.in_(UNFINISHED)
        with self._catalogue.database.read() as connection:
            job_ids = connection.scalars(sa.select(jobs.c.id).where(unfinished)).all()
        if not (job_ids and (unlisted := self._broker.unlisted(job_ids))):
            return
        stranded = jobs.select().where(jobs.c.id.in_(unlisted), unfinished)
        with self._catalogue.database.write() as connection:
            for job in connection.execute(stranded).all():
                self._broker.enqueue(connection, job.id, job.work)

    def _leave(self) -> None:
        with suppress(*OUTAGES):
            self._heartbeat.leave()
