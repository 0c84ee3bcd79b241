"""A client's socket, which waits only so long for a client that is slow."""

import socket
import struct
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

Got = TypeVar("Got")

# Each byte moved earns back waiting time, so a transfer above this rate never times out.
_SLOWEST_BYTES_A_SECOND = 1_000
_TICK = struct.pack("ll", 0, 250_000)
_BUFFER_BYTES = 1 << 16
_LINGER_SECONDS = 5


class Connection:
    """What gunicorn's parser reads from, and replies are written to.

    The kernel does the timing out, a tick at a time: Python's own timeouts would add a system
    call, and with it a wait for the GIL, to every read and write.
    """

    def __init__(self, client: socket.socket, timeout: float) -> None:
        client.setblocking(True)
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, _TICK)
        client.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, _TICK)
        self._socket = client
        self._timeout = self._patience = timeout
        self._unsent = b""

    def await_request(self, keep_waiting: Callable[[], bool]) -> bytes:
        """The first bytes of the next request, or none if there will be no more."""
        self._patience = self._timeout
        while True:
            try:
                return self._socket.recv(8192)
            except BlockingIOError:
                if not keep_waiting():
                    return b""

    def recv(self, size: int) -> bytes:
        return self._receive(lambda: self._socket.recv(size), len)

    def recv_into(self, buffer: memoryview) -> int:
        return self._receive(lambda: self._socket.recv_into(buffer), int)

    def _receive(self, call: Callable[[], Got], n_bytes: Callable[[Got], int]) -> Got:
        self.flush()
        while True:
            started = time.monotonic()
            try:
                got = call()
            except BlockingIOError:
                self._spend(started, 0)
            else:
                self._spend(started, n_bytes(got))
                return got

    def send(self, data: bytes) -> None:
        """gunicorn's `100 Continue`. It goes out with the first read, so that a request that
        is refused on its headers is refused before its body is sent."""
        self._unsent += data

    def take_back_continue(self) -> None:
        self._unsent = b""

    def sendall(self, data: bytes) -> None:
        """Small writes wait for `flush`, so that headers and body leave in one packet."""
        if len(self._unsent) + len(data) < _BUFFER_BYTES:
            self._unsent += data
        else:
            self.flush()
            self._write(data)

    def flush(self) -> None:
        if self._unsent:
            data, self._unsent = self._unsent, b""
            self._write(data)

    def linger(self) -> None:
        """Discard what the client is still sending: closing on it could destroy the reply."""
        deadline = time.monotonic() + _LINGER_SECONDS
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)
            while self._socket.recv(1 << 20) and time.monotonic() < deadline:
                pass

    def _write(self, data: bytes) -> None:
        rest = memoryview(data)
        while True:
            started = time.monotonic()
            try:
                sent = self._socket.send(rest)
            except BlockingIOError:
                sent = 0
            if sent == len(rest):
                return
            rest = rest[sent:]
            self._spend(started, sent)

    def _spend(self, started: float, n_bytes: int) -> None:
        earned = n_bytes / _SLOWEST_BYTES_A_SECOND - (time.monotonic() - started)
        self._patience = min(self._patience + earned, self._timeout)
        if self._patience < 0:
            raise TimeoutError
