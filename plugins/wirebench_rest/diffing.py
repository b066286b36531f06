"""Compares the bodies that are REST's own, by reading them as JSON first."""

from msgspec.structs import replace

from wirebench_core.errors import UsageError
from wirebench_core.model.exchange import Message
from wirebench_core.model.findings import Diff, Rules
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.diff import compare
from wirebench_core.toolbox.jsontext import Json
from wirebench_core.toolbox.media import media_type
from wirebench_rest.codecs import multipart
from wirebench_rest.codecs.decoding import decode, read_form
from wirebench_rest.codecs.shapes import Shape
from wirebench_rest.codecs.streams import with_json_data
from wirebench_rest.wire import kind_of


def diff(expected: Message, actual: Message, rules: Rules) -> Diff | None:
    """Parts compare whatever their boundary, and events and lines one by one."""
    content_type = expected.content_type or actual.content_type
    if not content_type and expected.body.lstrip().startswith(b"--"):
        content_type = "multipart/mixed"
    kind = kind_of(content_type)
    if kind not in ("multipart", "events", "lines"):
        return None
    try:
        values = [decode(side, content_type, Shape([], {}), {}) for side in (expected, actual)]
    except UsageError:
        return None
    if not all(value and isinstance(value, dict | list) for value in values):
        return None
    if kind == "events":
        values = list(map(with_json_data, values))
    found = compare(_as_message(values[0]), _as_message(values[1]), rules)
    if kind != "multipart":
        return found
    heads = compare(_as_message(_heads(expected)), _as_message(_heads(actual)), rules)
    # A part that only one side has is among the changes already.
    known = {change.path for change in found.changes}
    own = tuple(change for change in heads.changes if change.path not in known)
    warnings = tuple(warning for warning in found.warnings if warning in heads.warnings)
    return replace(found, changes=found.changes + own, warnings=warnings)


def _as_message(value: Json) -> Message:
    return Message(jsontext.encode(value), content_type="application/json")


def _heads(message: Message) -> Json:
    """Each part's file name and type, at the path of its content, so that one rule hides both."""
    parts = multipart.split(message)
    heads = [
        {
            "@fileName": part.file_name,
            "@contentType": media_type(part.content_type or "text/plain").name,
        }
        for part in parts
    ]
    if not all(part.name for part in parts):
        return heads
    named = zip((part.name for part in parts), heads, strict=True)
    return read_form(named, Shape([], {}), {})
