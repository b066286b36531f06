"""urllib3 connections that never wait past the deadline of the send that is using them.

A socket's timeout bounds one read, so a server that drips bytes would hold a send for ever, and
nothing could cancel it. Here every wait is short, and is followed by a look at the deadline.
"""

import io
import socket
import threading
import time
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from urllib3 import connection
from urllib3.util import wait_for_write

from wirebench_core.toolbox.deadline import Deadline
from wirebench_core.toolbox.http.headers import to_wire
from wirebench_core.toolbox.http.heads import HeadReader

POLL_SECONDS = 0.05

IDLE_SECONDS = 4.0
"""Many servers close a connection after five idle seconds, and firewalls drop one in silence."""

_WRITE_BYTES = 64 * 1024


@dataclass(slots=True)
class Attempt:
    """One request on one connection: what the connection must know, and how far it got."""

    deadline: Deadline
    target: str
    reused: bool = True
    delivered: bool = False
    answered: bool = False


current_attempt: ContextVar[Attempt] = ContextVar("current_attempt")


class _Reader(socket.SocketIO):
    _sock: socket.socket

    def readinto(self, buffer: Any) -> int:
        attempt = current_attempt.get()
        while True:
            attempt.deadline.remaining()
            try:
                count = self._sock.recv_into(buffer)
            except TimeoutError:
                continue
            attempt.answered |= count > 0
            return count


class _Response(HeadReader):
    def __init__(self, sock: Any, *arguments: Any, **keywords: Any) -> None:
        super().__init__(self, *arguments, **keywords)  # type: ignore[arg-type]
        # As `makefile` does, this keeps the socket open for as long as the response reads it.
        getattr(sock, "socket", sock)._io_refs += 1
        self.fp = io.BufferedReader(_Reader(sock, "rb"))

    def makefile(self, mode: str) -> None:
        """Stands in for the socket's, whose file would not watch the deadline."""


class Connection(connection.HTTPConnection):
    response_class = _Response
    _used_at = 0.0
    _has_small_body = False
    _holds_next_write = False
    _held = b""

    @property
    def is_connected(self) -> bool:
        return time.monotonic() - self._used_at < IDLE_SECONDS and super().is_connected

    def connect(self) -> None:
        """Connect on another thread, because nothing can interrupt the lookup of a name."""
        attempt = current_attempt.get()
        attempt.reused = False
        failures: list[Exception] = []
        connect = super().connect

        def work() -> None:
            current_attempt.set(attempt)
            try:
                connect()
            except Exception as error:
                failures.append(error)
            if attempt.deadline.over:
                self.close()

        worker = threading.Thread(target=work, daemon=True)
        worker.start()
        while worker.is_alive():
            worker.join(min(POLL_SECONDS, attempt.deadline.remaining()))
        attempt.deadline.remaining()
        if failures:
            raise failures[0]
        # The user chose whether to verify, so urllib3 has nothing to warn of.
        self.is_verified = True

    def request(self, method: str, url: str, body: Any = None, *rest: Any, **keywords: Any) -> None:
        self._has_small_body = 0 < len(body or b"") <= _WRITE_BYTES
        super().request(method, url, body, *rest, **keywords)

    def putrequest(self, method: str, url: str, *arguments: Any, **keywords: Any) -> None:
        """The real target is never shown to the pool, which would normalise it and log it."""
        attempt = current_attempt.get()
        if self.sock is None:
            self.connect()
        attempt.deadline.remaining()
        attempt.delivered = True
        self._used_at = time.monotonic()
        super().putrequest(method, attempt.target, *arguments, **keywords)

    def putheader(self, header: str, *values: str) -> None:  # type: ignore[override]
        (value,) = values
        super().putheader(header, value if value.isascii() else to_wire(value))  # type: ignore[arg-type]

    def endheaders(self, *arguments: Any, **keywords: Any) -> None:
        """The head waits for a small body, so that both leave in one packet."""
        self._holds_next_write = self._has_small_body
        super().endheaders(*arguments, **keywords)

    def send(self, data: Any) -> None:
        if self._holds_next_write:
            self._holds_next_write, self._held = False, data
            return
        deadline = current_attempt.get().deadline
        rest, self._held = memoryview(self._held + data), b""
        while rest:
            deadline.remaining()
            if wait_for_write(self.sock, POLL_SECONDS):
                rest = rest[self.sock.send(rest[:_WRITE_BYTES]) :]


class SecureConnection(Connection, connection.HTTPSConnection):
    pass
