"""The ring buffers, and the run of one action that writes to them. Callers redact first."""

import time
from collections import deque

from msgspec import Raw, structs

from wirebench_core.model.base import Record
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.ids import new_id, timestamp
from wirebench_core.toolbox.jsontext import Json
from wirebench_nwire.wire import KEPT_RECORDS

PAYLOAD_BYTES = 64 * 1024
"""The most of a payload that an event holds."""

NAME_CHARACTERS = 200


class Envelope(Record, frozen=True, kw_only=True):
    """Says who asked for an action, and ties its events to it."""

    message_id: str
    correlation_id: str
    causation_id: str
    tenant: str | None = None
    user_id: str | None = None
    timestamp: str
    version: int

    @classmethod
    def new(cls, user_id: str | None = None, tenant: str | None = None) -> "Envelope":
        first = new_id()
        return cls(
            message_id=first,
            correlation_id=first,
            causation_id=first,
            tenant=tenant,
            user_id=user_id,
            timestamp=timestamp(),
            version=1,
        )

    def caused(self) -> "Envelope":
        return structs.replace(
            self, message_id=new_id(), causation_id=self.message_id, timestamp=timestamp()
        )


class Journal:
    """Threads may share one. Records are kept as JSON text, so nothing can change them later."""

    def __init__(self, app_name: str) -> None:
        self.app_name = app_name
        self.events: deque[Raw] = deque(maxlen=KEPT_RECORDS)
        self.telemetry: deque[Raw] = deque(maxlen=KEPT_RECORDS)
        self.event_names: set[str] = set()

    def publish(self, name: str, payload: Json, envelope: Envelope) -> Raw:
        name = name[:NAME_CHARACTERS]
        if len(self.event_names) < KEPT_RECORDS:
            self.event_names.add(name)
        encoded = jsontext.encode(payload)
        fields: dict[str, object] = {"payload": Raw(encoded)}
        if len(encoded) > PAYLOAD_BYTES:
            fields = {"payload": encoded[:PAYLOAD_BYTES].decode(errors="ignore"), "truncated": True}
        event = self._record("event.published", envelope, name=name, **fields)
        self.events.append(event)
        self.report("event.published", envelope, event=name)
        return event

    def report(self, kind: str, envelope: Envelope, **fields: object) -> None:
        self.telemetry.append(self._record(kind, envelope, **fields))

    def _record(self, kind: str, envelope: Envelope, **fields: object) -> Raw:
        head = {"kind": kind, "appName": self.app_name, "ts": timestamp()}
        return Raw(jsontext.encode({**head, **fields, "envelope": envelope}))


class Run:
    """One action, from its dispatch to its end. Making one reports the dispatch."""

    def __init__(self, journal: Journal, action: str, envelope: Envelope) -> None:
        self.envelope = envelope
        self.events: deque[Raw] = deque(maxlen=KEPT_RECORDS)
        self._journal = journal
        self._action = action
        self._started = time.perf_counter()
        journal.report("action.dispatched", envelope, action=action)

    def publish(self, name: str, payload: Json) -> None:
        self.events.append(self._journal.publish(name, payload, self.envelope.caused()))

    def end(self, status: int, code: str | None = None, took_ms: float | None = None) -> None:
        """Report the end, as a failure if it has a `code`. A message might quote a secret."""
        if took_ms is None:
            took_ms = round((time.perf_counter() - self._started) * 1000, 3)
        self._journal.report(
            "action.failed" if code else "action.completed",
            self.envelope,
            action=self._action,
            status=status,
            durationMs=took_ms,
            **({"code": code} if code else {}),
        )
