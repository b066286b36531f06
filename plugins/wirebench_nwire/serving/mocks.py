"""The surface of a mock: its operations are the actions, and each request is an event."""

import msgspec
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from wirebench_core.errors import WirebenchError
from wirebench_core.model.mocking import Inspected, Inspector, Observation
from wirebench_core.schemas.bundle import bundle
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_nwire import wire
from wirebench_nwire.serving.journal import Envelope, Journal, Run
from wirebench_nwire.serving.surface import (
    Completed,
    DispatchError,
    Graph,
    Surface,
    code_of,
    internal,
    invalid,
    is_for_surface,
)

_EVENT = "request.answered"


def inspector(app: ASGIApp, inspected: Inspected) -> Inspector:
    server = _MockServer(inspected)
    surface = Surface(server)

    async def front(scope: Scope, receive: Receive, send: Send) -> None:
        await (surface if is_for_surface(scope) else app)(scope, receive, send)

    return Inspector(app=front, path=wire.ROOT, observe=server.observe)


class _MockServer:
    def __init__(self, inspected: Inspected) -> None:
        self.journal = Journal(inspected.name)
        self._inspected = inspected

    def graph(self) -> Graph:
        (root,), types = msgspec.json.schema_components([Observation])
        event = {"name": _EVENT, "payload": bundle(root, types)}
        return Graph(actions=self._inspected.actions(), events=[event])

    def observe(self, seen: Observation) -> None:
        if seen.action:
            self._record(seen.action, seen, Envelope.new())
        else:
            self.journal.publish(_EVENT, seen, Envelope.new())

    async def dispatch(
        self, action: str, given: JsonObject, envelope: Envelope, request: Request
    ) -> Completed:
        try:
            seen = await self._inspected.dispatch(action, given)
        except WirebenchError as error:
            if error.code == "operation-not-found":
                raise DispatchError(404, "action_not_found", error.message) from None
            failure = (invalid if error.code == "invalid-input" else internal)(error.message)
            Run(self.journal, action, envelope).end(failure.status, failure.code)
            raise failure from None
        run = self._record(action, seen, envelope)
        # A fault or an error status is what the mock was told to answer, so it is a result.
        return Completed(seen.status, seen.response.body, list(run.events), envelope)

    def _record(self, action: str, seen: Observation, envelope: Envelope) -> Run:
        run = Run(self.journal, action, envelope)
        run.publish(_EVENT, seen)
        code = "validation_failed" if seen.problems and seen.status >= 400 else code_of(seen.status)
        run.end(seen.status, code, seen.duration_ms)
        return run
