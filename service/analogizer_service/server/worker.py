"""A gunicorn worker with a thread for each connection.

gunicorn's own threaded worker has a fixed pool, which a few slow clients can fill, and passes
each request between two threads, which takes longer than a prediction.
"""

import logging
import os
import select
import socket
import threading
import time
from contextlib import suppress
from typing import Any

from gunicorn.workers import base

from analogizer_service.server.balance import Loads
from analogizer_service.server.connection import Connection
from analogizer_service.server.conversation import Conversation

MOST_CONNECTIONS = 1_000

log = logging.getLogger(__name__)


class Worker(base.Worker):
    alive: bool
    # Set by the master before the fork.
    loads: Loads
    seat: int

    def run(self) -> None:
        self._clients: set[socket.socket] = set()
        self._counting = threading.Lock()
        self.loads.report(self.seat, 0)
        (listener,) = self.sockets
        poller = select.poll()
        poller.register(listener, select.POLLIN)
        poller.register(self.PIPE[0], select.POLLIN)  # a signal writes to it
        while self.alive and os.getppid() == self.ppid:
            self.notify()
            if self._is_full():
                time.sleep(0.01)
            elif poller.poll(500) and self._is_my_turn(poller):
                self._accept(listener)
        self.alive = False
        listener.close()
        self.wsgi.services.stopping.set()
        self._finish_requests()

    def _is_full(self) -> bool:
        return len(self._clients) >= MOST_CONNECTIONS

    def _is_my_turn(self, poller: select.poll) -> bool:
        since = time.monotonic()
        while self.loads.should_give_way(self.seat, since):
            time.sleep(0.0005)
            if not poller.poll(0):
                return False
        return True

    def _accept(self, listener: Any) -> None:
        try:
            client, address = listener.accept()
        except (BlockingIOError, ConnectionAbortedError):
            with suppress(BlockingIOError):
                os.read(self.PIPE[0], 4096)
            return
        except OSError as error:
            log.error("Cannot accept a connection: %s", error.strerror)
            time.sleep(0.5)
            return
        self._count(client, present=True)
        try:
            threading.Thread(target=self._serve, args=(client, address), daemon=True).start()
        except RuntimeError:
            log.error("Cannot start a thread for a connection")
            self._count(client, present=False)
            client.close()

    def _count(self, client: socket.socket, present: bool) -> None:
        with self._counting:
            (self._clients.add if present else self._clients.remove)(client)
            self.loads.report(self.seat, len(self._clients))

    def _serve(self, client: socket.socket, address: Any) -> None:
        try:
            # Flask makes this context anew for each request, unless there already is one.
            with self.wsgi.app_context():
                self._converse(client, address)
        except OSError:
            pass  # the client has gone, or stopped reading
        except Exception:
            log.exception("A connection failed")
        finally:
            self._count(client, present=False)
            client.close()

    def _converse(self, client: socket.socket, address: Any) -> None:
        timeout = self.app.settings.client_timeout
        connection = Connection(client, timeout)
        conversation = Conversation(
            self.wsgi, self.cfg, connection, address[0], client.getsockname()
        )
        deadline = time.monotonic() + timeout

        def keep_waiting() -> bool:
            return self.alive and not self._is_full() and time.monotonic() < deadline

        while conversation.has_request(keep_waiting) and conversation.answer(self.alive):
            deadline = time.monotonic() + self.cfg.keepalive

    def _finish_requests(self) -> None:
        deadline = time.monotonic() + self.cfg.graceful_timeout - 1
        while self._clients and time.monotonic() < deadline:
            time.sleep(0.02)
