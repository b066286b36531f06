"""The four addresses under `/_nwire`, for callers on this machine only."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import IPv6Address, ip_address
from typing import Annotated, Protocol

import msgspec
from anyio import to_thread
from msgspec import Meta, Raw, Struct
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from wirebench_core.errors import UsageError
from wirebench_core.model.mocking import Action
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.toolbox.loopback import Guard, refuse
from wirebench_nwire import wire
from wirebench_nwire.serving.journal import NAME_CHARACTERS, Envelope, Journal

log = logging.getLogger("wirebench_nwire")

_PROXY_HEADERS = frozenset(
    {b"forwarded", b"via", b"x-forwarded-for", b"x-forwarded-host", b"x-real-ip"}
)
_Name = Annotated[str, Meta(max_length=NAME_CHARACTERS)]


class Completed(Struct, frozen=True):
    status: int
    """What the action answered with. The dispatch itself is answered with 200."""
    result: Json
    events: list[Raw]
    envelope: Envelope


@dataclass(eq=False)
class DispatchError(Exception):
    """A failure as the surface answers it: a status, and `{code, message}`."""

    status: int
    code: str
    message: str


def invalid(message: str) -> DispatchError:
    return DispatchError(400, "validation_failed", message)


def internal(cause: str | None = None) -> DispatchError:
    return DispatchError(500, "internal_error", cause or "The app failed. See its own log.")


def code_of(status: int) -> str | None:
    """The code of the failure that an HTTP status stands for, if it stands for one."""
    if status >= 500:
        return "internal_error"
    if status in (400, 422):
        return "validation_failed"
    return "action_refused" if status >= 400 else None


class Graph(Struct, frozen=True, kw_only=True):
    """What a server is made of."""

    actions: Sequence[Action]
    events: Sequence[JsonObject]
    hooks: Sequence[JsonObject] = ()
    plugins: Sequence[JsonObject] = ()


class Server(Protocol):
    """What stands behind a surface."""

    journal: Journal

    def graph(self) -> Graph:
        """Called in a thread, so it may be slow."""

    async def dispatch(
        self, action: str, given: JsonObject, envelope: Envelope, request: Request
    ) -> Completed:
        """Run an action, or raise `DispatchError`. `request` is the one that asked for it."""


class _User(Struct):
    id: _Name


class _Dispatch(Struct):
    action: str
    input: JsonObject | None = None
    user: _User | None = None
    tenant: _Name | None = None


def route_path(scope: Scope) -> str:
    """The path as the app's own routes see it."""
    path: str = scope["path"]
    root = scope.get("root_path", "")
    return path[len(root) :] if path.startswith(root + "/") else path


def is_for_surface(scope: Scope) -> bool:
    return scope["type"] == "http" and route_path(scope).startswith(wire.ROOT + "/")


class Surface:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._guarded = Guard(self._respond)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if _is_from_this_machine(scope):
            await self._guarded(scope, receive, send)
        else:
            message = "Only this machine may inspect the app, and not through a proxy."
            await refuse(send, 403, "client-not-allowed", message)

    async def _respond(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            body = jsontext.encode(await self._answer(Request(scope, receive)))
        except ClientDisconnect:
            return
        except Exception as error:
            if not isinstance(error, DispatchError):
                log.exception("The inspection surface could not answer.")
            failure = error if isinstance(error, DispatchError) else internal()
            await refuse(send, failure.status, failure.code, failure.message)
        else:
            headers = {"cache-control": "no-store", "x-content-type-options": "nosniff"}
            await Response(body, 200, headers, "application/json")(scope, receive, send)

    async def _answer(self, request: Request) -> object:
        journal = self._server.journal
        match request.method, route_path(request.scope).removeprefix(wire.ROOT):
            case "GET", wire.MANIFEST:
                return await to_thread.run_sync(self._manifest)
            case "GET", wire.EVENTS:
                return {"events": list(journal.events.copy())[-_limit(request) :]}
            case "GET", wire.TELEMETRY:
                return {"records": list(journal.telemetry.copy())[-_limit(request) :]}
            case "POST", wire.DISPATCH:
                return await self._dispatch(request)
        known = f"GET {wire.MANIFEST}, {wire.EVENTS} and {wire.TELEMETRY}, and POST {wire.DISPATCH}"
        raise DispatchError(404, "not_found", f"Under {wire.ROOT} there are {known}.")

    def _manifest(self) -> JsonObject:
        graph = self._server.graph()
        modules = dict.fromkeys(action.module for action in graph.actions)
        return {
            "dialect": wire.DIALECT,
            "appName": self._server.journal.app_name,
            "modules": [{"name": name} for name in modules],
            **msgspec.structs.asdict(graph),
        }

    async def _dispatch(self, request: Request) -> Completed:
        try:
            asked = msgspec.convert(jsontext.parse(await request.body()), _Dispatch)
        except (UsageError, msgspec.ValidationError) as error:
            raise invalid(f"Send JSON as {{action, input, user, tenant}}. {error}") from None
        envelope = Envelope.new(asked.user.id if asked.user else None, asked.tenant)
        return await self._server.dispatch(asked.action, asked.input or {}, envelope, request)


def _limit(request: Request) -> int:
    text = request.query_params.get("limit", str(wire.KEPT_RECORDS))
    if not re.fullmatch(r"[1-9][0-9]{0,17}", text):
        raise invalid("limit: give a whole number, 1 or more.")
    return int(text)


def _is_from_this_machine(scope: Scope) -> bool:
    """Whether a request is from loopback and not from a proxy, which often shows by HTTP/1.0."""
    if scope["http_version"] == "1.0" or not _PROXY_HEADERS.isdisjoint(dict(scope["headers"])):
        return False
    try:
        address = ip_address((scope.get("client") or ("",))[0])
    except ValueError:
        return False
    mapped = address.ipv4_mapped if isinstance(address, IPv6Address) else None
    return (mapped or address).is_loopback
