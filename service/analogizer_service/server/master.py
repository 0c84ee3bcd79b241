"""gunicorn's master process, which also looks after the trainer."""

import logging
import socket
from typing import Any

from gunicorn import glogging
from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter

from analogizer.parallel import core_count
from analogizer_service.app import App, create_app
from analogizer_service.server.balance import Loads
from analogizer_service.server.trainer import TrainerProcess
from analogizer_service.server.worker import Worker
from analogizer_service.settings import Settings


class Application(BaseApplication):
    def __init__(self, settings: Settings, listener: socket.socket) -> None:
        self.settings = settings
        self._descriptor = listener.detach()
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": f"fd://{self._descriptor}",
            "workers": self.settings.workers or core_count(),
            "worker_class": Worker,
            # Longer than proxies keep an idle connection, so that they are the ones to close it.
            "keepalive": 620,
            # A call that holds the GIL, such as parsing 1 GiB of JSON, stalls the heartbeat.
            "timeout": 300,
            "graceful_timeout": 8,
            "control_socket_disable": True,
            # No header may change how a request is read, whoever sends it.
            "forwarder_headers": "",
            "secure_scheme_headers": {},
            "limit_request_line": 8190,
            "logger_class": _Logger,
            "pre_fork": _seat,
            "child_exit": _unseat,
            "worker_exit": _flush_journal,
        }
        for name, value in options.items():
            self.cfg.set(name, value)
        # Each request reads some twenty settings, and plain attributes are far quicker to read.
        self.cfg.__dict__.update({name: option.get() for name, option in self.cfg.settings.items()})

    def load(self) -> App:
        return create_app(self.settings)


class Master(Arbiter):
    def __init__(self, application: Application, trainer: TrainerProcess | None) -> None:
        super().__init__(application)
        self._trainer = trainer
        self.loads = Loads(self.num_workers)

    def manage_workers(self) -> None:
        super().manage_workers()
        if self._trainer is not None:
            self._trainer.keep_running()

    def stop(self, graceful: bool = True) -> None:
        super().stop(graceful)
        if self._trainer is not None:
            self._trainer.stop()

    def handle_hup(self) -> None:
        """The terminal is gone. Settings come from the environment, so none could be reloaded."""
        self.handle_term()

    def handle_usr2(self) -> None:
        """gunicorn would start a second master, and with it a second trainer."""

    def handle_ttin(self) -> None:
        """gunicorn would add a worker. Their number is a setting."""

    handle_ttou = handle_ttin


class _Logger(glogging.Logger):
    """Leaves gunicorn's messages to the handler that writes all the others."""

    def setup(self, cfg: Any) -> None:
        self.error_log.propagate = True
        self.error_log.setLevel(logging.WARNING)


def _seat(master: Master, worker: Worker) -> None:
    worker.loads, worker.seat = master.loads, master.loads.take_seat()


def _unseat(master: Master, worker: Worker) -> None:
    master.loads.leave_seat(worker.seat)


def _flush_journal(_: Master, worker: Worker) -> None:
    if hasattr(worker, "wsgi"):
        worker.wsgi.journal.flush()
