"""An open socket, with the frames that have passed over it."""

import socket
import time
from contextlib import ExitStack, suppress
from typing import Any, Literal, NamedTuple, cast

from websockets import exceptions
from websockets.frames import Close
from websockets.http11 import Request, Response
from websockets.sync.client import ClientConnection, connect

from wirebench_core.errors import RefusedError, SendError
from wirebench_core.model.exchange import Headers
from wirebench_core.model.send import Send
from wirebench_core.toolbox.deadline import Deadline
from wirebench_core.toolbox.http import connect_error
from wirebench_websocket.handshake import Handshake

MESSAGES = 100_000
"""The most messages that one send, or one step of a workflow, receives."""

_POLL_SECONDS = 0.05
_GREETING_SECONDS = 0.1
_ROUND_TRIP_SECONDS = 0.5
"""The longest wait for the answer to a ping or a close, which a server need not give."""


class Frame(NamedTuple):
    direction: Literal["sent", "received"]
    at: float
    """Milliseconds since the handshake began."""
    payload: str | bytes | Close


class RejectedError(Exception):
    """The server answered the handshake, but not with 101."""

    def __init__(self, request: Request, response: Response) -> None:
        self.sent_headers: Headers = list(request.headers.raw_items())
        self.response = response


class _Connection(ClientConnection):
    def handshake(self, *arguments: Any, **keywords: Any) -> None:
        """The library would follow a redirect, and take custom key headers to another origin."""
        try:
            super().handshake(*arguments, **keywords)
        except exceptions.InvalidStatus as error:
            raise RejectedError(cast(Request, self.request), error.response) from None


class Socket:
    """Raises `RejectedError` or a `SendError` if it cannot be opened."""

    def __init__(self, send: Send, handshake: Handshake) -> None:
        self._started = time.perf_counter()
        self._max_bytes = send.max_bytes
        self._path = handshake.address.url.partition("?")[0]
        self._silent = send.once((Socket, "silent"), set[str])
        self._closing = ExitStack()
        self._connection = self._open(send, handshake)
        request = cast(Request, self._connection.request)
        self.sent_headers: Headers = list(request.headers.raw_items())
        self.response = cast(Response, self._connection.response)
        self.is_open = True
        self.start_afresh()

    @property
    def elapsed_ms(self) -> float:
        return (time.perf_counter() - self._started) * 1000

    @property
    def is_full(self) -> bool:
        return self._received_bytes > self._max_bytes or self.received >= MESSAGES

    @property
    def server_closed_first(self) -> bool:
        return bool(self._connection.protocol.close_rcvd_then_sent)

    @property
    def close_code(self) -> int | None:
        """The code of whichever side closed first; 1006 if neither said why."""
        protocol = self._connection.protocol
        first = protocol.close_rcvd if self.server_closed_first else protocol.close_sent
        return first.code if first else protocol.close_code

    def start_afresh(self) -> None:
        """Forget the frames so far, which then count towards no limit."""
        self.frames: list[Frame] = []
        self.received = 0
        self._received_bytes = 0

    def write(self, message: str | bytes, deadline: Deadline) -> bool:
        """False if the socket has closed."""
        try:
            with deadline.watched(self._abort):
                self._connection.send(message)
        except exceptions.ConnectionClosed:
            return False
        self.frames.append(Frame("sent", self.elapsed_ms, message))
        return True

    def read(self, deadline: Deadline, seconds: float = float("inf")) -> str | bytes | None:
        """The next message; None if there is none in time, or the socket is closed or full."""
        ends = time.monotonic() + seconds
        while self.is_open and not self.is_full and not deadline.over:
            try:
                message = self._connection.recv(min(_POLL_SECONDS, ends - time.monotonic()))
            except TimeoutError:
                if time.monotonic() >= ends:
                    break
            except exceptions.ConnectionClosed:
                self.is_open = False
            else:
                self.frames.append(Frame("received", self.elapsed_ms, message))
                self.received += 1
                self._received_bytes += size_of(message)
                return message
        return None

    def drain(self, deadline: Deadline) -> None:
        """Read what has already arrived."""
        while self.read(deadline, 0) is not None:
            pass

    def await_greeting(self, deadline: Deadline) -> None:
        """Give the server time to speak first, so that its greeting is not taken for a reply.

        That is one round trip; and a little more, until the address has proved to send none.
        """
        most = deadline.milliseconds / 1000 / 4  # The messages need the rest.
        with suppress(exceptions.ConnectionClosed):
            self._connection.ping(ack_on_close=True).wait(min(_ROUND_TRIP_SECONDS, most))
        if self._path in self._silent:
            return
        if self.read(deadline, min(_GREETING_SECONDS, most)) is None:
            self._silent.add(self._path)

    def close(self, deadline: Deadline) -> None:
        """Messages that the server sent before it saw the close are still read."""
        self._closing.close()
        self.drain(deadline)
        protocol = self._connection.protocol
        closes: list[tuple[Literal["sent", "received"], Close | None]] = [
            ("sent", protocol.close_sent),
            ("received", protocol.close_rcvd),
        ]
        for direction, close in reversed(closes) if self.server_closed_first else closes:
            if close:
                self.frames.append(Frame(direction, self.elapsed_ms, close))

    def _abort(self) -> None:
        with suppress(OSError):
            self._connection.socket.shutdown(socket.SHUT_RDWR)

    def _open(self, send: Send, handshake: Handshake) -> ClientConnection:
        settings, origin = handshake.settings, handshake.address.origin
        limit = settings.handshake_timeout_ms
        deadline = send.deadline.within(limit) if limit else send.deadline
        try:
            opening = connect(
                handshake.address.url,
                ssl=send.tls().context() if origin.startswith("wss:") else None,
                subprotocols=handshake.subprotocols or None,
                additional_headers=handshake.headers,
                user_agent_header="wirebench",
                open_timeout=deadline.remaining(),
                ping_interval=None,
                close_timeout=_ROUND_TRIP_SECONDS,
                max_size=min(settings.max_message_bytes or send.max_bytes, send.max_bytes),
                create_connection=_Connection,
                source_address=(settings.bind_address, 0) if settings.bind_address else None,
            )
            return self._closing.enter_context(opening)
        except OSError as error:
            raise connect_error(error, deadline, origin) from None
        except exceptions.WebSocketException as error:
            raise SendError(
                "handshake-failed",
                f"The WebSocket handshake with {origin} failed: {error}. Check the scheme (ws or "
                "wss), the port and the subprotocols.",
                delivered=False,
            ) from None
        except ImportError:
            raise RefusedError(
                "proxy-invalid",
                f"A WebSocket needs python-socks to reach {origin} through a SOCKS proxy. "
                "Install it, or add the host to NO_PROXY.",
            ) from None


def size_of(message: str | bytes) -> int:
    return len(message.encode() if isinstance(message, str) else message)
