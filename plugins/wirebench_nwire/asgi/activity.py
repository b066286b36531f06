"""What a handler can reach while it runs: its envelope, and a way to emit events."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

import msgspec
from starlette.datastructures import Headers
from starlette.types import Message as Event
from starlette.types import Receive, Scope

from wirebench_core.errors import UsageError
from wirebench_core.model.exchange import Message
from wirebench_core.redaction import Masker, Redactor
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json
from wirebench_nwire.serving.journal import Envelope, Journal, Run

_WATCHED_BYTES = 1024 * 1024
"""The largest body that is searched for credentials that an event might repeat."""

_WITHHELD = "<not shown: the request's body is too large to search for credentials>"

_current: ContextVar["Activity | None"] = ContextVar("nwire_activity", default=None)


def emit(name: str, payload: object = None) -> None:
    """Record an event, redacted. Where the middleware is not in use, this does nothing."""
    if activity := _current.get():
        activity.emit(name, payload)


def current_envelope() -> Envelope | None:
    """The envelope of the request being served. Only a dispatch sets its user and tenant."""
    activity = _current.get()
    return activity.envelope if activity else None


class Activity:
    """One request, connection or lifespan of the app. It has a `run` if it is for an action."""

    def __init__(
        self, journal: Journal, redactor: Redactor, scope: Scope, receive: Receive, run: Run | None
    ) -> None:
        self.envelope = run.envelope if run else Envelope.new()
        self._journal = journal
        self._redactor = redactor
        self._scope = scope
        self._receive = receive
        self._run = run
        self._body = bytearray()
        self._searched: tuple[int, Masker] | None = None

    @contextmanager
    def current(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    async def receive(self) -> Event:
        event = await self._receive()
        self._body += event.get("body", b"")[: _WATCHED_BYTES + 1 - len(self._body)]
        return event

    def emit(self, name: str, payload: object) -> None:
        try:
            is_withheld = payload is not None and len(self._body) > _WATCHED_BYTES
            shown = _WITHHELD if is_withheld else self._masker().value(_as_json(payload))
        except (TypeError, ValueError, RecursionError, UsageError):
            # Looking into an app must not break it.
            shown = f"<{type(payload).__name__} that is not JSON>"
        if self._run:
            self._run.publish(name, shown)
        else:
            self._journal.publish(name, shown, self.envelope.caused())

    def _masker(self) -> Masker:
        """A masker that knows the request's credentials, under whatever name they come back."""
        size = len(self._body)
        if self._searched and self._searched[0] == size:
            return self._searched[1]
        headers = Headers(raw=list(self._scope.get("headers", ()))).items()
        masker = self._redactor.masker()
        masker.url("?" + self._scope.get("query_string", b"").decode("latin-1"))
        masker.message(Message.of_text(self._body.decode(errors="replace"), headers=headers))
        self._searched = size, masker
        return masker


def _as_json(payload: object) -> Json:
    encoder = msgspec.json.Encoder(enc_hook=_of_other_type, decimal_format="number")
    return jsontext.parse(encoder.encode(payload))


def _of_other_type(value: object) -> object:
    """Convert a value for JSON. An unknown object is only named: its text may hold a secret."""
    if dump := getattr(value, "model_dump", None):
        return dump(mode="json", by_alias=True)
    return dict(value) if isinstance(value, Mapping) else f"<{type(value).__name__}>"
