"""urllib3 connections that never wait past the deadline of the send that is using them.

A socket's timeout bounds one read, so a server that drips bytes would hold a send for ever, and
nothing could cancel it. Here every wait is short, and is followed by a look at the deadline.
"""

import io
import socket
import ssl
import threading
import time
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from urllib3 import HTTPResponse, connection
from urllib3.util import wait_for_write

from wirebench_core.toolbox.deadline import Deadline
from wirebench_core.toolbox.http import heads

POLL_SECONDS = 0.05

IDLE_SECONDS = 4.0
"""Many servers close a connection after five idle seconds, and firewalls drop one in silence."""

_BUFFERED_BYTES = 8 * 1024
"""The system takes so much from an idle connection without a wait."""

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


class _Response(heads.HeadReader):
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

    def request(
        self, method: str, url: str, body: Any = None, headers: Any = None, **_: object
    ) -> None:
        """The real target is never shown to the pool, which would normalise it and log it."""
        attempt = current_attempt.get()
        head = heads.written(method, attempt.target, headers.items())
        if self.sock is None:
            self.connect()
        attempt.deadline.remaining()
        attempt.delivered = True
        self._used_at = time.monotonic()
        self._method = method
        self.sock.settimeout(self.timeout)
        if len(head) + len(body or b"") <= _BUFFERED_BYTES:
            self.sock.sendall(head + (body or b""))
            return
        # A server may refuse a large body and close. urllib3 reads its answer only without TLS.
        with suppress(ssl.SSLEOFError):
            self.send(head)
            self.send(body or b"")

    def send(self, data: Any) -> None:
        deadline = current_attempt.get().deadline
        rest = memoryview(data)
        while rest:
            deadline.remaining()
            if wait_for_write(self.sock, POLL_SECONDS):
                rest = rest[self.sock.send(rest[:_WRITE_BYTES]) :]

    def getresponse(self) -> HTTPResponse:  # type: ignore[override]
        self.sock.settimeout(POLL_SECONDS)
        response = _Response(self.sock, method=self._method)
        try:
            response.begin()
        except BaseException:
            response.close()
            raise
        if response.will_close:
            self.close()
        wrapped = HTTPResponse(
            response,
            response.fields,
            response.status,
            response.version,
            reason=response.reason,
            preload_content=False,
            original_response=response,
            request_method=self._method,
        )
        # urllib3 works out a length too, but the size limit must see the one that is read.
        wrapped.length_remaining = response.length
        return wrapped


class SecureConnection(Connection, connection.HTTPSConnection):
    pass
