"""Serves the surface, and watches every other request on its way to the app."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import msgspec
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.types import Message as Event

from wirebench_core.errors import near_names
from wirebench_core.model.contract import Schema
from wirebench_core.model.mocking import Action
from wirebench_core.redaction import Names, Redactor
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_nwire.asgi.activity import Activity
from wirebench_nwire.asgi.inner_request import DISPATCHED, InnerRequest
from wirebench_nwire.asgi.inputs import Inputs
from wirebench_nwire.asgi.routes import RouteMethod, Routes, openapi_of
from wirebench_nwire.serving.journal import NAME_CHARACTERS, Envelope, Journal, Run
from wirebench_nwire.serving.surface import (
    Completed,
    DispatchError,
    Graph,
    Surface,
    code_of,
    internal,
    invalid,
    is_for_surface,
    log,
    route_path,
)


@dataclass
class Application:
    """An app as its surface sees it: a graph to list, and actions to run."""

    app: Any
    journal: Journal
    redactor: Redactor
    events: Mapping[str, Schema]
    expose_errors: bool
    _documents: dict[int, JsonObject] = field(default_factory=dict)

    @cached_property
    def routes(self) -> Routes:
        """The routes. They are read at the first request, as an app may add some at startup."""
        return Routes(self.app)

    def graph(self) -> Graph:
        actions = [
            Action(
                name=name,
                module=route.module,
                description=f"{route.method} {route.path}. {route.description}".removesuffix(". "),
                input=self._inputs(route).schema(),
            )
            for name, route in self.routes.actions.items()
        ]
        undeclared = sorted(self.journal.event_names.copy() - self.events.keys())
        # Only the names: a middleware's options often hold a key.
        steps = [
            getattr(layer.cls, "__name__", type(layer.cls).__name__)
            for layer in getattr(self.app, "user_middleware", ())
        ]
        return Graph(
            actions=actions,
            events=[{"name": name, "payload": schema} for name, schema in self.events.items()]
            + [{"name": name} for name in undeclared],
            hooks=[{"name": "request", "steps": len(steps)}],
            plugins=[{"name": name, "hooks": ["request"]} for name in steps],
        )

    async def dispatch(
        self, action: str, given: JsonObject, envelope: Envelope, request: Request
    ) -> Completed:
        if action not in self.routes.actions:
            hint = (
                near_names(action, self.routes.actions) or " List the actions to see their names."
            )
            message = f"There is no action '{action[:NAME_CHARACTERS]}'.{hint}"
            raise DispatchError(404, "action_not_found", message)
        run = Run(self.journal, action, envelope)
        try:
            inner = await self._perform(action, given, run, request)
        except DispatchError as error:
            run.end(error.status, error.code)
            raise
        run.end(inner.status)
        return Completed(inner.status, inner.result(), list(run.events), envelope)

    async def _perform(
        self, action: str, given: JsonObject, run: Run, request: Request
    ) -> InnerRequest:
        """Send the request in at the top of the app, so that every middleware sees it."""
        endpoint = self.routes.actions[action]
        inputs = self._inputs(endpoint)
        parts = inputs.parts(given)
        if self.routes.action_at(endpoint.method, parts.path) != action:
            names = ", ".join(endpoint.pattern.groupindex) or action
            raise invalid(f"{names}: With this input, the path does not lead to {endpoint.path}.")
        inner = InnerRequest(endpoint.method, parts, request)
        activity = Activity(self.journal, self.redactor, inner.scope, inner.receive, run)
        try:
            with activity.current():
                await self.app(inner.scope, activity.receive, inner.send)
        except Exception as error:
            if not inner.overflowed:
                log.exception("The action '%s' failed.", action)
                cause = f"{type(error).__name__}: {error}"
                raise internal(cause if self.expose_errors else None) from None
        if failure := inner.failure(inputs, expose_errors=self.expose_errors):
            raise failure
        return inner

    def _inputs(self, endpoint: RouteMethod) -> Inputs:
        owner = id(endpoint.owner)
        if owner not in self._documents:
            self._documents[owner] = openapi_of(endpoint.owner)
        return Inputs(endpoint, self._documents[owner])


class NwireMiddleware:
    """For development: it lets any program on this machine run the app's routes as any user.

    `name` is the app's name in records; by default, its title. `events` gives each event's
    payload as a type or a JSON Schema. `expose_errors` lets a failed dispatch tell the cause.
    `credential_names` are masked as well as the usual ones.
    """

    def __init__(
        self,
        app: ASGIApp,
        *,
        name: str | None = None,
        events: Mapping[str, object] | None = None,
        expose_errors: bool = False,
        credential_names: Iterable[str] = (),
    ) -> None:
        self._app = app
        self._name = name
        self._events = {event: _schema(declared) for event, declared in (events or {}).items()}
        self._expose_errors = expose_errors
        self._redactor = Redactor()
        self._redactor.names = Names(credential_names)
        self._application: Application | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if DISPATCHED in scope:
            await self._app(scope, receive, send)
        elif is_for_surface(scope):
            await Surface(self._opened(scope))(scope, receive, send)
        else:
            await self._watch(scope, receive, send)

    async def _watch(self, scope: Scope, receive: Receive, send: Send) -> None:
        application = self._opened(scope)
        journal = application.journal
        action = None
        if scope["type"] == "http":
            action = application.routes.action_at(scope["method"], route_path(scope))
        run = Run(journal, action, Envelope.new()) if action else None
        activity = Activity(journal, self._redactor, scope, receive, run)
        status = 500

        async def send_and_note(event: Event) -> None:
            nonlocal status
            status = event.get("status", status)
            await send(event)

        try:
            with activity.current():
                await self._app(scope, activity.receive, send_and_note)
        except Exception:
            status = 500
            raise
        finally:
            if run:
                run.end(status, code_of(status))

    def _opened(self, scope: Scope) -> Application:
        """The app. After `add_middleware` it is only found in a request's scope."""
        if self._application is None:
            app = self._app if hasattr(self._app, "routes") else scope.get("app", self._app)
            journal = Journal(self._name or getattr(app, "title", "app"))
            self._application = Application(
                app, journal, self._redactor, self._events, self._expose_errors
            )
        return self._application


def _schema(declared: Any) -> Schema:
    """The JSON Schema of a Pydantic model or a type that msgspec knows. A dict is one already."""
    if isinstance(declared, dict):
        return declared
    if hasattr(declared, "model_json_schema"):
        schema: Schema = declared.model_json_schema(mode="serialization")
        return schema
    return msgspec.json.schema(declared)
