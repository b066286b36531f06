"""A dispatch: gated, redacted and recorded like any other send."""

from msgspec import UNSET

from wirebench_core.errors import RefusedError, UsageError, WirebenchError
from wirebench_core.model.exchange import Exchange, Message
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.workbench import Workbench
from wirebench_nwire import wire
from wirebench_nwire.client import replies
from wirebench_nwire.client.connection import Connection, connect
from wirebench_nwire.client.credentials import shown_input
from wirebench_nwire.client.results import Dispatched


def dispatch(bench: Workbench, url: str | None, asked: JsonObject) -> Dispatched:
    """`asked` is the body to post."""
    action = asked["action"]
    bench.gates.require_safe(False, f"The action '{action}'")
    if bench.gates.tools is not None and {"*", "dispatch_action"}.isdisjoint(bench.gates.tools):
        raise RefusedError(
            "operation-not-allowed",
            f"The action '{action}' is outside this server's --tools. "
            "Restart it with dispatch_action in the list.",
        )
    bench.gates.approve(f"dispatch the action '{action}'? It may change data.")
    app = connect(bench, url)
    shown = jsontext.encode({**asked, "input": shown_input(bench.redactor, app.manifest, asked)})
    notes: list[str] = []
    tells_events = app.manifest.get("dialect") == wire.DIALECT
    earlier = None if tells_events else _buffered_events(app, notes)
    response = app.post(wire.DISPATCH, jsontext.encode(asked))
    reply = replies.json_of(response)
    fields = reply if isinstance(reply, dict) else {}
    ok = 200 <= response.status < 300 and fields.get("ok") is not False
    outcome: Json = UNSET
    if ok:
        events = _caused(app, fields, earlier, notes)
        outcome = {"result": fields.get("result", reply), "events": events}
    exchange = Exchange(
        method="POST",
        url=response.url,
        request=Message(shown, response.sent_headers),
        response=Message(response.body, response.headers),
        status=response.status,
        status_text=response.reason,
        duration_ms=response.duration_ms,
        ok=ok,
        broken=response.status >= 500,
        result=outcome,
    )
    recorded = bench.record_exchange(f"nwire/{action}", "nwire", exchange)
    if not ok:
        code, message = replies.refusal(recorded.masker.value(reply))
        raise _failure(response.status, code, recorded.masker.finding(message))
    status = fields["status"] if tells_events else response.status
    correlation = replies.correlation_of(fields)
    return Dispatched(
        action=action,
        url=app.shown_root,
        status=status,
        ok=status < 400,
        duration_ms=recorded.entry.duration_ms,
        correlation_id=correlation and str(correlation),
        notes=notes + recorded.notes,
        history_id=recorded.history_id,
        truncated=False,
        **recorded.result,
    )


def _caused(
    app: Connection, reply: JsonObject, earlier: list[JsonObject] | None, notes: list[str]
) -> list[JsonObject]:
    """The events in the reply; else those with its correlation id; else those that are new."""
    if (told := replies.records(reply.get("events"))) is not None:
        return told
    if earlier is None:
        return []
    events = _buffered_events(app, notes) or []
    if correlation := replies.correlation_of(reply):
        return [event for event in events if replies.correlation_of(event) == correlation]
    notes.append("The app gave no correlation id, so these are all events since the dispatch.")
    known = set(map(jsontext.dump, earlier))
    return [event for event in events if jsontext.dump(event) not in known]


def _buffered_events(app: Connection, notes: list[str]) -> list[JsonObject] | None:
    """An action that has run must be reported and recorded, even if its events cannot be."""
    try:
        return app.recent(wire.EVENTS, wire.KEPT_RECORDS)
    except WirebenchError as error:
        notes.append(f"The events could not be read. {error.message}")
        return None


def _failure(status: int, code: str, message: str) -> WirebenchError:
    if code == "validation_failed" or (not code and status in (400, 422)):
        return UsageError("validation_failed", message or "The app refused the input.")
    if code == "action_not_found" or (not code and status == 404):
        return UsageError("action_not_found", message or "No such action. See `list_actions`.")
    if code == "internal_error":
        return WirebenchError("internal_error", message or "The app failed. See its own log.")
    if status >= 500:
        # Only under `internal_error` has the app chosen what to tell.
        return WirebenchError("internal_error", f"The app failed with {status}. See its own log.")
    if code != "action_refused":
        message = f"{status} {code}: {message}".strip(": ")
    return WirebenchError("action_refused", message)
