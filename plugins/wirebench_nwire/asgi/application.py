"""An app as its surface sees it: a graph to list, and actions to run."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from starlette.requests import Request

from wirebench_core.model.contract import Schema
from wirebench_core.model.mocking import Action
from wirebench_core.redaction import Redactor
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_nwire.asgi.activity import Activity
from wirebench_nwire.asgi.inner_request import InnerRequest
from wirebench_nwire.asgi.inputs import Inputs
from wirebench_nwire.asgi.routes import Endpoint, Routes
from wirebench_nwire.asgi.signatures import openapi_of, signature
from wirebench_nwire.serving.journal import Envelope, Journal, Run
from wirebench_nwire.serving.outcomes import (
    Completed,
    DispatchError,
    internal,
    invalid,
    unknown_action,
)
from wirebench_nwire.serving.surface import Graph, log


class Application:
    def __init__(
        self,
        app: Any,
        journal: Journal,
        redactor: Redactor,
        events: Mapping[str, Schema],
        expose_errors: bool,
    ) -> None:
        self.journal = journal
        self._app = app
        self._redactor = redactor
        self._events = events
        self._expose_errors = expose_errors
        self._documents: dict[int, JsonObject] = {}

    @cached_property
    def routes(self) -> Routes:
        """Read at the first request, since an app may add routes while it starts."""
        return Routes(self._app)

    def graph(self) -> Graph:
        actions = [
            Action(
                name=name,
                module=each.module,
                description=f"{each.method} {each.path}. {each.description}".removesuffix(". "),
                input=self._inputs(each).schema(),
            )
            for name, each in self.routes.actions.items()
        ]
        undeclared = sorted(self.journal.event_names.copy() - self._events.keys())
        # Only the names: a middleware's options often hold a key.
        steps = [
            getattr(each.cls, "__name__", type(each.cls).__name__)
            for each in getattr(self._app, "user_middleware", ())
        ]
        return Graph(
            actions=actions,
            events=[{"name": name, "payload": each} for name, each in self._events.items()]
            + [{"name": name} for name in undeclared],
            hooks=[{"name": "request", "steps": len(steps)}],
            plugins=[{"name": name, "hooks": ["request"]} for name in steps],
        )

    async def dispatch(
        self, action: str, given: JsonObject, envelope: Envelope, request: Request
    ) -> Completed:
        if action not in self.routes.actions:
            raise unknown_action(action, self.routes.actions)
        run = Run(self.journal, action, envelope)
        try:
            inner = await self._perform(action, given, run, request)
        except DispatchError as error:
            run.end(error.status, error.code)
            raise
        run.end(inner.status)
        return Completed(
            status=inner.status, result=inner.result(), events=list(run.events), envelope=envelope
        )

    async def _perform(
        self, action: str, given: JsonObject, run: Run, request: Request
    ) -> InnerRequest:
        """The request enters at the top of the app, so every middleware sees its true path."""
        endpoint = self.routes.actions[action]
        inputs = self._inputs(endpoint)
        parts = inputs.parts(given)
        if self.routes.action_at(endpoint.method, parts.path) != action:
            names = ", ".join(endpoint.pattern.groupindex) or action
            raise invalid(f"{names}: With this input, the path does not lead to {endpoint.path}.")
        inner = InnerRequest(endpoint.method, parts, request)
        activity = Activity(self.journal, self._redactor, inner.scope, inner.receive, run)
        try:
            with activity.current():
                await self._app(inner.scope, activity.receive, inner.send)
        except Exception as error:
            if not inner.overflowed:
                log.exception("The action '%s' failed.", action)
                cause = f"{type(error).__name__}: {error}"
                raise internal(cause if self._expose_errors else None) from None
        if failure := inner.failure(inputs, expose_errors=self._expose_errors):
            raise failure
        return inner

    def _inputs(self, endpoint: Endpoint) -> Inputs:
        owner = id(endpoint.owner)
        if owner not in self._documents:
            self._documents[owner] = openapi_of(endpoint.owner)
        return Inputs(endpoint, signature(endpoint, self._documents[owner]))
