"""Reads a surface's JSON. Nwire's own shapes are not public, so each likely one is taken."""

import re

from wirebench_core.errors import UsageError
from wirebench_core.model.exchange import Message
from wirebench_core.toolbox.http import HttpResponse
from wirebench_core.toolbox.jsontext import Json, JsonObject

SLICES = ("modules", "actions", "events", "hooks", "plugins")

_GROUPS = ("apps", "modules")
_RECORD_LISTS = ("events", "records", "telemetry", "items", "data")
_STACK = re.compile(r"\n\s+(?:at |File \")|Traceback \(most recent call last\)")
_MESSAGE_CHARACTERS = 2000


def json_of(response: HttpResponse) -> Json:
    """None if the body is not JSON."""
    try:
        return Message(response.body, response.headers).json
    except UsageError:
        return None


def manifest(reply: Json) -> JsonObject | None:
    for found in (_member(reply, "manifest"), reply):
        if any(isinstance(_member(found, key), list | dict) for key in (*_GROUPS, "actions")):
            return dict(found)
    return None


def slice_of(graph: JsonObject, key: str) -> list[JsonObject]:
    """The actions, say: those at the top, or else those of each app or module."""
    if rows := _rows(graph.get(key)):
        return rows
    for group in _GROUPS:
        rows = [
            {group.removesuffix("s"): owner.get("name"), **row}
            for owner in _rows(graph.get(group))
            for row in slice_of(owner, key)
        ]
        if rows:
            return rows
    return []


def secret_fields(graph: JsonObject, action: str) -> set[str]:
    """The fields that the schema of an action's input marks as `format: password`."""
    return {
        field["name"]
        for row in slice_of(graph, "actions")
        if name_of(row) == action
        for field in _rows(_member(row.get("input"), "properties"))
        if any(schema.get("format") == "password" for schema in (field, *_rows(field.get("anyOf"))))
    }


def records(reply: Json) -> list[JsonObject] | None:
    """Oldest first, if their times can be compared. None if the reply holds no list."""
    lists = (reply, *(_member(reply, key) for key in _RECORD_LISTS))
    found = next((value for value in lists if isinstance(value, list)), None)
    if found is None:
        return None
    rows = _rows(found)
    times = [row.get("ts") for row in rows]
    if {type(time) for time in times} in ({str}, {int}):
        rows.sort(key=lambda row: row["ts"])
    return rows


def name_of(record: JsonObject) -> Json:
    """Of an action, an event or whatever else a row describes."""
    event = record.get("event")
    return record.get("name") or record.get("eventName") or _member(event, "name") or event


def correlation_of(record: Json) -> Json:
    return _member(_member(record, "envelope"), "correlationId") or _member(record, "correlationId")


def refusal(reply: Json) -> tuple[str, str]:
    """The code and the message of an error, either of which may be empty. No stack is kept."""
    error = _member(reply, "error") or reply
    holder = error if isinstance(error, dict) else reply
    code = _member(holder, "code") or (error if isinstance(error, str) else "")
    said = _member(holder, "message") or _member(holder, "summary") or ""
    parts = [_STACK.split(str(said))[0].strip(), *_issues(holder)]
    return _STACK.split(str(code))[0][:100], " ".join(filter(None, parts))[:_MESSAGE_CHARACTERS]


def _issues(error: Json) -> list[str]:
    """The fields that a validator blames, as zod lists them."""
    details = _member(error, "details")
    named = []
    for issue in _rows(_member(error, "issues") or _member(details, "issues") or details):
        path = issue.get("path") or issue.get("field")
        if path and "message" in issue:
            field = ".".join(map(str, path)) if isinstance(path, list) else path
            named.append(f"{field}: {issue['message']}")
    return named


def _rows(found: Json) -> list[JsonObject]:
    """Objects, from a list of them, a list of names, or a mapping by name."""
    if isinstance(found, dict):
        return [
            {"name": name, **(value if isinstance(value, dict) else {"value": value})}
            for name, value in found.items()
        ]
    if isinstance(found, list):
        return [value if isinstance(value, dict) else {"name": value} for value in found]
    return []


def _member(value: Json, key: str) -> Json:
    return value.get(key) if isinstance(value, dict) else None
