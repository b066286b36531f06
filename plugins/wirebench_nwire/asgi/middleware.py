"""Serves the surface, and watches every other request on its way to the app."""

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.types import Message as Event

from wirebench_core.model.contract import Schema
from wirebench_core.redaction import Names, Redactor
from wirebench_nwire.asgi.activity import Activity
from wirebench_nwire.asgi.application import Application
from wirebench_nwire.asgi.inner_request import DISPATCHED
from wirebench_nwire.serving.journal import Envelope, Journal, Run
from wirebench_nwire.serving.outcomes import code_of
from wirebench_nwire.serving.surface import Surface, is_for_surface, route_path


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
        self._events = {event: _schema(each) for event, each in (events or {}).items()}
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
        """Added with `add_middleware`, this stands inside the app, and meets it only in a scope."""
        if self._application is None:
            app = self._app if hasattr(self._app, "routes") else scope.get("app", self._app)
            journal = Journal(self._name or getattr(app, "title", "app"))
            self._application = Application(
                app, journal, self._redactor, self._events, self._expose_errors
            )
        return self._application


def _schema(declared: Any) -> Schema:
    """Of a Pydantic model, or of any type that msgspec knows. A schema stands for itself."""
    if isinstance(declared, dict):
        return declared
    if hasattr(declared, "model_json_schema"):
        schema: Schema = declared.model_json_schema(mode="serialization")
        return schema
    return msgspec.json.schema(declared)
