"""All that we ask of DBOS: hand each job's id to one trainer, and again if that trainer dies."""

import logging
from collections.abc import Callable, Collection
from typing import Any

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, WorkflowSerializationFormat

from analogizer_service.jobs.ledger import Work
from analogizer_service.store.database import Database, translated_errors

_APPLICATION = "analogizer"
# DBOS gives a job only to a trainer of the same version. Changing this strands those queued.
_APPLICATION_VERSION = "1"
_WORKFLOW = "fit"
# Small fits have a queue of their own, so that they never wait behind large ones.
_SMALL, _LARGE = "small-fits", "large-fits"
# A small fit usually takes under a second. A search fits many times, so it must be smaller still.
_SMALL_ROWS, _SMALL_SEARCH_ROWS, _SMALL_CELLS = 5_000, 1_000, 500_000
_POLL_SECONDS = {_SMALL: 0.05, _LARGE: 0.2}


class Broker:
    def __init__(self, database: Database) -> None:
        self._engine = database.engine
        self._client = DBOSClient(
            system_database_engine=database.engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=_APPLICATION,
            retry_connection_errors=False,
            lazy=True,
        )

    def enqueue(self, connection: sa.Connection, job_id: str, work: Work) -> None:
        self._client.enqueue_in_transaction(
            connection,
            {
                "workflow_name": _WORKFLOW,
                "workflow_id": job_id,
                "queue_name": _SMALL if _is_small(work) else _LARGE,
                "app_version": _APPLICATION_VERSION,
                "serialization_type": WorkflowSerializationFormat.PORTABLE,
            },
            job_id,
        )

    def consume(self, trainer_id: str, at_once: int, run: Callable[[str], None]) -> None:
        """From now on, other threads call `run` for each job, and for some jobs twice."""
        # With a handler of its own, DBOS leaves its messages to the service's log.
        logging.getLogger("dbos").addHandler(logging.NullHandler())
        DBOS(
            config={
                "name": _APPLICATION,
                "application_version": _APPLICATION_VERSION,
                "executor_id": trainer_id,
                "system_database_url": self._engine.url.render_as_string(hide_password=False),
                "system_database_engine": self._engine,
                "serializer": DBOSPortableJSONSerializer(),
                "log_level": "WARNING",
                "enable_otlp": False,
            }
        )

        # The ledger counts interruptions itself, and can then tell the user why it gave up.
        @DBOS.workflow(name=_WORKFLOW, max_recovery_attempts=None)
        def fit(job_id: str) -> None:
            run(job_id)

        with translated_errors():
            # Before the launch, since DBOS looks for new queues only once a second.
            for queue, seconds in _POLL_SECONDS.items():
                self._client.register_queue(
                    queue, worker_concurrency=at_once, polling_interval_sec=seconds
                )
            DBOS.launch()

    def busy_trainers(self) -> set[str]:
        """The trainers, dead or alive, that were handed a job and have not finished it."""
        return {trainer for trainer in self._workflows(status=["PENDING"]).values() if trainer}

    def requeue(self, trainer_ids: Collection[str]) -> None:
        with translated_errors():
            DBOS.recover_workflows(list(trainer_ids))

    def forget_ended(self) -> None:
        """Drop the entries that will not be handed out again."""
        if ended := self._workflows(status=["SUCCESS", "ERROR"], limit=5000):
            with translated_errors():
                self._client.delete_workflows(list(ended))

    def unlisted(self, job_ids: Collection[str]) -> set[str]:
        """Those of these jobs that have no entry."""
        return set(job_ids) - self._workflows(workflow_ids=list(job_ids)).keys()

    def _workflows(self, **filters: Any) -> dict[str, str | None]:
        """Each entry's job, with the trainer that it was handed to."""
        with translated_errors():
            found = self._client.list_workflows(
                name=_WORKFLOW, load_input=False, load_output=False, **filters
            )
        return {workflow.workflow_id: workflow.executor_id for workflow in found}


def _is_small(work: Work) -> bool:
    most_rows = _SMALL_SEARCH_ROWS if work["spec"].get("search") else _SMALL_ROWS
    return work["pin"]["n_rows"] <= most_rows and work["pin"]["n_cells"] <= _SMALL_CELLS
