"""The checks that every request to a loopback server passes before the application sees it."""

import hmac
import secrets
from collections.abc import Callable

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wirebench_core import limits
from wirebench_core.toolbox import jsontext

_REFUSALS = {
    "host-not-allowed": (403, "Address this server as 127.0.0.1 or localhost, with its port."),
    "origin-not-allowed": (403, "A page on another origin may not use this server."),
    "unauthorized": (401, "Send this server's token as 'Authorization: Bearer TOKEN'."),
    "request-too-large": (413, "The request's body is over this server's limit. Send less."),
}


def new_token() -> str:
    return secrets.token_urlsafe(32)


def host_is_local(host: str, port: int) -> bool:
    """Whether a Host header names this server. Any other name may be a DNS rebinding."""
    own = (f"127.0.0.1:{port}", f"localhost:{port}", f"[::1]:{port}")
    return host.lower() in own or f"{host.lower()}:80" in own


class Guard:
    """An ASGI middleware. It refuses, in this order, a foreign Host, a foreign Origin, a missing
    token and a body that is too large.

    With no `token`, none is asked for. `any_origin` is for a server that other pages are meant
    to call. `allows_host` is given the Host header and the server's port.
    """

    def __init__(
        self,
        app: ASGIApp,
        *,
        token: str | None = None,
        any_origin: bool = False,
        max_body: int = limits.MESSAGE_BYTES,
        allows_host: Callable[[str, int], bool] = host_is_local,
    ) -> None:
        self._app = app
        self._token = token.encode(errors="surrogateescape") if token else None
        self._any_origin = any_origin
        self._max_body = max_body
        self._allows_host = allows_host

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        headers = dict(scope["headers"])
        code = self._objection(scope, headers)
        if code is None and b"transfer-encoding" in headers:
            if replay := await _buffered(receive, self._max_body):
                receive = replay
            else:
                code = "request-too-large"
        if code is None:
            await self._app(scope, receive, send)
        elif scope["type"] == "http":
            status, message = _REFUSALS[code]
            await refuse(send, status, code, message)
        else:
            await send({"type": "websocket.close"})

    def _objection(self, scope: Scope, headers: dict[bytes, bytes]) -> str | None:
        port = scope["server"][1]
        if not self._allows_host(headers.get(b"host", b"").decode("latin-1"), port):
            return "host-not-allowed"
        if b"origin" in headers and not self._any_origin:
            scheme, _, host = headers[b"origin"].decode("latin-1").partition("://")
            if scheme != "http" or not host_is_local(host, port):
                return "origin-not-allowed"
        if self._token:
            kind, _, token = headers.get(b"authorization", b"").partition(b" ")
            if kind.lower() != b"bearer" or not hmac.compare_digest(token.strip(), self._token):
                return "unauthorized"
        if int(headers.get(b"content-length", 0)) > self._max_body:
            return "request-too-large"
        return None


async def refuse(send: Send, status: int, code: str, message: str) -> None:
    """Answer with `{code, message}`, the shape of every error."""
    body = jsontext.encode({"code": code, "message": message})
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    if status == 401:
        headers.append((b"www-authenticate", b"Bearer"))
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})


async def _buffered(receive: Receive, limit: int) -> Receive | None:
    """Read a body of unstated length, and return what replays it; None if it is over the limit."""
    body = bytearray()
    while True:
        message = await receive()
        body += message.get("body", b"")
        if len(body) > limit:
            return None
        if not message.get("more_body"):
            break
    unread: list[Message] = [{**message, "body": bytes(body)}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
