"""The loopback listener to which a browser brings the authorization code (RFC 8252)."""

import hmac
import queue
import secrets
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from wirebench_core.errors import RefusedError
from wirebench_core.toolbox.deadline import Deadline

_POLL_SECONDS = 0.05
_HOSTS = {"127.0.0.1": "127.0.0.1", "localhost": "127.0.0.1", "::1": "::1"}


class Listener:
    """It takes only an answer that has its `state`. Any other page may call it, to no effect."""

    def __init__(self, registered: str | None) -> None:
        self.state = secrets.token_urlsafe(32)
        self._answers: queue.SimpleQueue[dict[str, str]] = queue.SimpleQueue()
        try:
            parts = urlsplit(registered or "http://127.0.0.1/callback")
            host, port = _HOSTS[parts.hostname or ""], parts.port
            if parts.scheme != "http":
                raise ValueError
        except (KeyError, ValueError):
            raise RefusedError(
                "auth-invalid",
                "`redirectUri` must start with http://127.0.0.1 or http://localhost.",
            ) from None
        try:
            kind = _Server6 if ":" in host else _Server
            self._server = kind((host, port or 0), partial(_Handler, self._take))
        except OSError as error:
            raise RefusedError(
                "auth-invalid",
                f"Cannot listen at {parts.netloc} for the login: {error.strerror}. Free that port, "
                "or change `redirectUri`.",
            ) from None
        chosen = parts._replace(netloc=f"{parts.netloc}:{self._server.server_address[1]}")
        self.uri = registered if registered and port else chosen.geturl()
        serve = partial(self._server.serve_forever, _POLL_SECONDS)
        threading.Thread(target=serve, daemon=True).start()

    def wait(self, deadline: Deadline) -> dict[str, str] | None:
        while not deadline.over:
            with suppress(queue.Empty):
                return self._answers.get(timeout=_POLL_SECONDS)
        return None

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def _take(self, fields: dict[str, str], reply: Callable[[int, str], None]) -> None:
        if not hmac.compare_digest(fields.get("state", "").encode(), self.state.encode()):
            reply(400, "This is not the answer to the login that Wirebench started.")
            return
        try:
            reply(200, "You can close this page, and return to the terminal.")
        finally:
            self._answers.put(fields)


class _Server(ThreadingTCPServer):
    """A browser opens connections that it never uses, so each gets a thread."""

    daemon_threads = True
    # On Windows, this option would let another program listen at the same port.
    allow_reuse_address = not hasattr(socket, "SO_EXCLUSIVEADDRUSE")

    def handle_error(self, *_: object) -> None:
        """A browser that hangs up is no failure of the login."""


class _Server6(_Server):
    address_family = socket.AF_INET6


class _Handler(BaseHTTPRequestHandler):
    timeout = 10

    def __init__(self, take: Callable[..., None], *arguments: Any) -> None:
        self._take = take
        super().__init__(*arguments)

    def do_GET(self) -> None:
        self._take(dict(parse_qsl(self.path.partition("?")[2])), self._reply)

    def _reply(self, status: int, text: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "text/plain; charset=utf-8")
        self.send_header("Content-Length", str(len(text)))
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_: Any, **__: Any) -> None:
        """A request's line holds the code."""
