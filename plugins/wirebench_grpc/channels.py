"""Calls over pooled channels, in bytes, within a deadline and a size."""

import re
import threading
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import urlsplit

import grpc
from grpc import StatusCode

from wirebench_core.errors import RefusedError, SendError
from wirebench_core.toolbox.deadline import Deadline, cancellation
from wirebench_core.toolbox.http import Tls, address_of
from wirebench_grpc.connections import Options, open_channel
from wirebench_grpc.files import MethodKind

Metadata: TypeAlias = Sequence[tuple[str, str | bytes]]

MESSAGES = 100_000
"""The most messages that are read from one stream."""

_SECURE = {"grpc": False, "http": False, "grpcs": True, "https": True}
_UNREACHED = re.compile(r"failed to connect to all|errors resolving|DNS resolution failed")
_TOO_LARGE = "CLIENT: Received message larger"
_OPTIONS: Options = [
    ("grpc.primary_user_agent", "wirebench"),
    # Otherwise DNS could set a retry policy, and a send could be made twice.
    ("grpc.service_config_disable_resolution", 1),
    # A shared subchannel would pass its wait after a failure on to the next channel.
    ("grpc.use_local_subchannel_pool", 1),
]


class Server(NamedTuple):
    authority: str
    """`host:port`."""
    secure: bool

    @property
    def origin(self) -> str:
        return f"{'grpcs' if self.secure else 'grpc'}://{self.authority}"


def server_at(target: str, *, secure: bool) -> Server:
    """Read `host:port`, or a URL, whose scheme then says whether to use TLS."""
    scheme, _, rest = target.strip().removeprefix("dns:///").rpartition("://")
    if scheme and scheme.lower() not in _SECURE:
        raise RefusedError(
            "invalid-url", "A gRPC target is host:port, grpc://host:port or grpcs://host:port."
        )
    secure = _SECURE.get(scheme.lower(), secure)
    address = address_of(f"grpc://{rest}")
    if address.login or address.target != "/":
        raise RefusedError(
            "invalid-url", "A gRPC target has no path and no login. Give host:port, and use `auth`."
        )
    parts = urlsplit(address.origin)
    return Server(parts.netloc if parts.port else f"{parts.netloc}:{443 if secure else 80}", secure)


class CallResult(NamedTuple):
    code: StatusCode
    reason: str
    metadata: Metadata
    """The headers, then the trailers."""
    messages: list[bytes]


class Route(NamedTuple):
    server: Server
    tls: Tls
    max_bytes: int


class Channels:
    """One channel for each server and way of reaching it. Threads may share it."""

    def __init__(self) -> None:
        self._open: dict[Route, grpc.Channel] = {}
        self._lock = threading.Lock()

    def get(self, route: Route, deadline: Deadline) -> grpc.Channel:
        if channel := self._open.get(route):
            return channel
        options = [*_OPTIONS, ("grpc.max_receive_message_length", min(route.max_bytes, 2**31 - 1))]
        tls = route.tls if route.server.secure else None
        channel = open_channel(route.server.authority, tls, options, deadline)
        with self._lock:
            return self._open.setdefault(route, channel)

    def forget(self, route: Route) -> None:
        """Drop a channel that failed to connect, as it would keep failing for a while."""
        with self._lock:
            self._open.pop(route, None)

    def close(self) -> None:
        with self._lock:
            while self._open:
                self._open.popitem()[1].close()


class Caller(NamedTuple):
    """The calls of one send."""

    channels: Channels
    route: Route
    deadline: Deadline

    def call(
        self, path: str, kind: MethodKind, sent: list[bytes], metadata: Metadata
    ) -> CallResult:
        """Make a call. Any status or cut stream is a result; it raises if nothing came back."""
        channel: Any = self.channels.get(self.route, self.deadline)
        options: dict[str, Any] = {"timeout": self.deadline.remaining(), "metadata": metadata}
        match kind:
            case "unary":
                answer = self._single(channel.unary_unary(path), sent[0], options)
            case "client-streaming":
                answer = self._single(channel.stream_unary(path), iter(sent), options)
            case "server-streaming":
                answer = self._stream(channel.unary_stream(path)(sent[0], **options))
            case "bidi-streaming":
                answer = self._stream(channel.stream_stream(path)(iter(sent), **options))
        if answer.code != StatusCode.OK:
            self._require_a_response(answer)
        return answer

    def _single(self, method: Any, sent: object, options: dict[str, Any]) -> CallResult:
        try:
            # A future doubles the cost of a call, so only a caller that can cancel pays for one.
            if cancellation.get() is None:
                message, call = method.with_call(sent, **options)
            else:
                call = method.future(sent, **options)
                with self.deadline.watched(call.cancel):
                    message = call.result()
        except grpc.FutureCancelledError:
            raise self.deadline.error() from None
        except grpc.RpcError as failed:
            return _answer(failed, [])
        return _answer(call, [message])

    def _stream(self, call: Any) -> CallResult:
        messages: list[bytes] = []
        room = self.route.max_bytes
        try:
            with self.deadline.watched(call.cancel):
                for message in call:
                    room -= len(message)
                    if room < 0 or len(messages) == MESSAGES:
                        call.cancel()
                        return _answer(call, messages)._replace(
                            code=StatusCode.RESOURCE_EXHAUSTED,
                            reason=f"The stream was cut at the limit of {MESSAGES:,} messages "
                            f"or {self.route.max_bytes:,} bytes (maxSizeBytes).",
                        )
                    messages.append(message)
        except grpc.RpcError:
            if self._timed_out(call.code()):
                return _answer(call, messages)._replace(
                    code=StatusCode.DEADLINE_EXCEEDED,
                    reason=f"The stream was still open after {self.deadline.milliseconds} ms.",
                )
        finally:
            call.cancel()
        return _answer(call, messages)

    def _timed_out(self, code: StatusCode) -> bool:
        """Whether the deadline ended a call. The server may notice that just before we do."""
        ended = (StatusCode.DEADLINE_EXCEEDED, StatusCode.CANCELLED)
        try:
            return code in ended and self.deadline.remaining() < 0.02
        except SendError:
            return True

    def _require_a_response(self, answer: CallResult) -> None:
        if self.deadline.cancelled or (not answer.messages and self._timed_out(answer.code)):
            raise self.deadline.error()
        if answer.messages:
            return
        is_unavailable = answer.code == StatusCode.UNAVAILABLE and not answer.metadata
        if is_unavailable and _UNREACHED.match(answer.reason):
            self.channels.forget(self.route)
            raise _unreached(self.route.server, answer.reason)
        if answer.code == StatusCode.RESOURCE_EXHAUSTED and _TOO_LARGE in answer.reason:
            raise SendError(
                "response-too-large",
                f"The response is over {self.route.max_bytes:,} bytes. Raise maxSizeBytes.",
            )


def _answer(call: Any, messages: list[bytes]) -> CallResult:
    metadata = [*(call.initial_metadata() or ()), *(call.trailing_metadata() or ())]
    return CallResult(call.code(), call.details() or "", metadata, messages)


def _unreached(server: Server, reason: str) -> SendError:
    said = reason.lower()
    if "refused" in said:
        return SendError(
            "connection-refused",
            f"{server.origin} refused the connection. Check that the service is up, and its port.",
            delivered=False,
        )
    if "resol" in said:
        return SendError(
            "host-not-found",
            f"Cannot find the host of {server.origin}. Check its name, and your network or VPN.",
            delivered=False,
        )
    if "verif" in said:
        return SendError(
            "tls-untrusted",
            f"The certificate of {server.origin} is not trusted, or is for another name. Trust its "
            "CA with `wirebench auth set CONTAINER tls --ca FILE` or SSL_CERT_FILE.",
            delivered=False,
        )
    return SendError(
        "connection-failed",
        f"Cannot connect to {server.origin}: {reason.rpartition('last error: ')[2]}. Check whether "
        "it expects TLS (grpcs:// or tls: true) or a client certificate.",
        delivered=False,
    )
