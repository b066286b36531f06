"""Bodies that are a sequence: server-sent events, and JSON values a line each."""

import re

from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_rest.codecs.shapes import json_or_text, scalar_text

_LINE_END = re.compile(r"\r\n|\r|\n")
_RETRY = re.compile(r"[0-9]{1,18}")
_SEPARATOR = "\x1e"
"""What precedes each value of a `json-seq` body."""


def read_events(text: str) -> list[JsonObject]:
    """Each event's `data`, and its `event`, `id` and `retry` if it has them."""
    events = []
    event: JsonObject = {}
    data: list[str] = []
    for line in (*_LINE_END.split(text), ""):
        name, _, value = line.partition(":")
        value = value.removeprefix(" ")
        if not line:
            events += [{**event, "data": "\n".join(data)}] if data else []
            event, data = {}, []
        elif name == "data":
            data.append(value)
        elif name in ("event", "id"):
            event[name] = value
        elif name == "retry" and _RETRY.fullmatch(value):
            event[name] = int(value)
    return events


def with_json_data(events: list[JsonObject]) -> list[JsonObject]:
    return [{**event, "data": json_or_text(event["data"])} for event in events]


def write_events(events: list[Json]) -> str:
    lines = []
    for event in events:
        for name, value in event.items() if isinstance(event, dict) else [("data", event)]:
            lines += [f"{name}: {line}\n" for line in _LINE_END.split(scalar_text(value))]
        lines.append("\n")
    return "".join(lines)


def read_lines(text: str) -> list[Json]:
    records = text.split(_SEPARATOR if text.startswith(_SEPARATOR) else "\n")
    return [jsontext.parse(record) for record in records if record.strip()]


def write_lines(values: list[Json], content_type: str) -> str:
    prefix = _SEPARATOR if "json-seq" in content_type else ""
    return "".join(f"{prefix}{jsontext.dump(value)}\n" for value in values)
