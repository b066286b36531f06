"""Compares the bodies that are REST's own, by reading them as JSON first."""

from wirebench_core.errors import UsageError
from wirebench_core.model.exchange import Message
from wirebench_core.model.findings import Diff, Rules
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.diff import compare
from wirebench_rest.codecs.decoding import decode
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
    old, new = (
        Message(jsontext.encode(value), content_type="application/json") for value in values
    )
    return compare(old, new, rules)
