"""gunicorn's master process, which also looks after the trainer."""

import logging
import socket
from typing import Any

from gunicorn import glogging
from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter

from analogizer.parallel import core_count
from analogizer_service.app import App, create_app
from analogizer_service.server.trainer import TrainerProcess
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
            "worker_class": "gthread",
            "threads": 256,
            # Longer than proxies keep an idle connection, so that they are the ones to close it.
            "keepalive": 620,
            # A library call that holds the GIL, such as parsing 1 GiB of JSON, stalls the heartbeat.
            "timeout": 300,
            "graceful_timeout": 8,
            "control_socket_disable": True,
            "forwarder_headers": "",
            "limit_request_line": 8190,
            "logger_class": _Logger,
            "worker_exit": _flush_journal,
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> App:
        return create_app(self.settings)


class Master(Arbiter):
    def __init__(self, application: Application, trainer: TrainerProcess | None) -> None:
        self._trainer = trainer
        super().__init__(application)

    def manage_workers(self) -> None:
        super().manage_workers()
        if self._trainer is not None:
            self._trainer.keep_running()

    def stop(self, graceful: bool = True) -> None:
        super().stop(graceful)
        if self._trainer is not None:
            self._trainer.ask_to_stop()
            self._trainer.wait()

    def handle_hup(self) -> None:
        """The terminal is gone. Settings come from the environment, so none could be reloaded."""
        self.handle_term()

    def handle_usr2(self) -> None:
        """gunicorn would start a second master, and with it a second trainer."""


class _Logger(glogging.Logger):
    """Leaves gunicorn's messages to the handler that writes all the others."""

    def setup(self, cfg: Any) -> None:
        self.error_log.propagate = True
        self.error_log.setLevel(logging.WARNING)

    def access(self, *_: Any) -> None:
        """The application's journal records requests."""


def _flush_journal(_: Arbiter, worker: Any) -> None:
    if hasattr(worker, "wsgi"):
        worker.wsgi.journal.flush()
