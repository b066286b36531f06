"""Who can reach a mock: the address that it listens on, and the pages that may call it."""

import ipaddress
import os
import re
import socket
from contextlib import AbstractContextManager
from typing import Self
from urllib.parse import urlsplit

from msgspec import Struct
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wirebench_core.errors import UsageError
from wirebench_core.toolbox.loopback import Guard, host_is_local, refuse, running
from wirebench_core.workbench import Workbench

_LOOPBACK = "127.0.0.1"
_LOCAL_ORIGIN = r"https?://(([\w-]+\.)*localhost|127\.0\.0\.1|\[::1\])(:[0-9]+)?"
_ORIGIN = re.compile(r"([a-z][a-z0-9+.-]*)://([\w.-]+|\[[0-9a-f:]+\])(:[0-9]+)?/?")
_USUAL_PORTS = (("http", ":80"), ("https", ":443"))


class Reach(Struct, frozen=True):
    address: str
    is_local: bool
    origins: tuple[str, ...]
    names: frozenset[str]
    """What a client may call the server, besides `127.0.0.1` and `localhost`."""

    @classmethod
    def of(cls, bench: Workbench, host: str | None, origins: tuple[str, ...]) -> Self:
        host = (host or os.environ.get("WIREBENCH_MOCK_HOST") or _LOOPBACK).strip("[]").lower()
        address = _address(host)
        is_local = ipaddress.ip_address(address).is_loopback
        if not is_local:
            bench.console.warn(
                f"Listening on {host}: whoever can reach that address can use this server, "
                "with no password."
            )
        origins = tuple(map(_origin, origins))
        names = {host, address, *(urlsplit(origin).hostname or "" for origin in origins)}
        return cls(address, is_local, origins, frozenset(names - {_LOOPBACK, "localhost"}))

    def running(self, app: ASGIApp, port: int) -> AbstractContextManager[str]:
        guarded = Guard(app, any_origin=True, allows_host=self._allows_host)
        return running(guarded, port, host=self.address)

    def for_pages(self, app: ASGIApp) -> ASGIApp:
        """Let the pages of this machine and of `origins` call `app`, and refuse any other."""
        allowed = re.compile("|".join([_LOCAL_ORIGIN, *map(re.escape, self.origins)]))
        with_cors = CORSMiddleware(
            _exposing(app),
            allow_origin_regex=allowed.pattern,
            allow_methods=["*"],
            allow_headers=["*"],
            allow_credentials=True,
        )

        async def front(scope: Scope, receive: Receive, send: Send) -> None:
            origin = dict(scope["headers"]).get(b"origin")
            if origin is None:
                await app(scope, receive, send)
            elif allowed.fullmatch(origin.decode("latin-1")):
                await with_cors(scope, receive, send)
            else:
                message = "This page may not call the mock. Start it with --origin and its origin."
                await refuse(send, 403, "origin-not-allowed", message)

        return front

    def _allows_host(self, host: str, port: int) -> bool:
        if not self.is_local or host_is_local(host, port):
            return True
        return re.sub(r":[0-9]+$", "", host.lower()).strip("[]") in self.names


def _exposing(app: ASGIApp) -> ASGIApp:
    """Let a page read every header. They are named, as `*` is void for a call with cookies."""

    async def exposing(scope: Scope, receive: Receive, send: Send) -> None:
        async def with_names(event: Message) -> None:
            if headers := event.get("headers"):
                names = b", ".join(dict.fromkeys(name.lower() for name, _ in headers))
                event = {**event, "headers": [*headers, (b"access-control-expose-headers", names)]}
            await send(event)

        await app(scope, receive, with_names)

    return exposing


def _address(host: str) -> str:
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        message = f"'{host}' is no address. Give --host one such as 0.0.0.0, with no port."
        raise UsageError("invalid-input", message) from None
    return str(min(found, key=lambda entry: entry[0] != socket.AF_INET)[4][0])


def _origin(text: str) -> str:
    """As a browser spells it."""
    if not (found := _ORIGIN.fullmatch(text.strip().lower())):
        message = f"'{text}' is no origin. Give --origin one such as http://app.test:3000."
        raise UsageError("invalid-input", message)
    scheme, name, port = found.groups("")
    return f"{scheme}://{name}{'' if (scheme, port) in _USUAL_PORTS else port}"
