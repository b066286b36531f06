"""Reads the body of a message as a JSON value."""

import base64
from collections.abc import Iterable
from urllib.parse import parse_qsl

from msgspec import UNSET

from wirebench_core import limits
from wirebench_core.model.exchange import Message
from wirebench_core.toolbox import media, yamltext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_rest.codecs import multipart, streams
from wirebench_rest.codecs.shapes import Shape
from wirebench_rest.codecs.styles import DELIMITERS
from wirebench_rest.wire import Style, kind_of


def decode(message: Message, content_type: str, shape: Shape, encodings: dict[str, Style]) -> Json:
    """`UNSET` if the body has no form as JSON. Raises a `UsageError` if it is malformed."""
    kind = kind_of(content_type)
    if kind == "json":
        return message.json
    if kind == "multipart":
        return _multipart(message, shape, encodings)
    text = message.text
    if text is None or shape.is_bytes:
        return UNSET
    if "string" in shape.types and kind != "events":
        return text
    if kind == "xml":
        from wirebench_rest.codecs import markup

        return markup.read(message.xml, shape)
    if kind == "form":
        return read_form(parse_qsl(text, keep_blank_values=True), shape, encodings)
    if kind in ("events", "lines"):
        return streams.read_events(text) if kind == "events" else streams.read_lines(text)
    if "yaml" in media.media_type(content_type).name:
        return yamltext.load(text)
    value = shape.typed(text)
    return UNSET if value is text else value


def _multipart(message: Message, shape: Shape, encodings: dict[str, Style]) -> Json:
    parts = multipart.split(message)
    if not all(part.name for part in parts):
        return [_part(part, shape.items) for part in parts]
    fields = []
    for part in parts:
        member = shape.member(part.name)
        fields.append((part.name, _part(part, member.items if "array" in member.types else member)))
    return read_form(fields, shape, encodings)


def _part(part: multipart.FormPart, shape: Shape) -> Json:
    message = Message(part.content, content_type=part.content_type or "text/plain")
    if shape.is_bytes or message.text is None:
        return base64.b64encode(part.content).decode()
    is_nested = kind_of(message.content_type) == "multipart"
    value = UNSET if is_nested else decode(message, message.content_type, shape, {})
    return message.text if value is UNSET else value


def read_form(
    fields: Iterable[tuple[str, Json]], shape: Shape, encodings: dict[str, Style]
) -> JsonObject:
    """The object that the fields of a form or a query spell."""
    by_name: dict[str, list[Json]] = {}
    deep: JsonObject = {}
    for name, value in fields:
        steps = name.replace("]", "").split("[", limits.NESTING)
        if steps[0] in encodings and encodings[steps[0]].style == "deepObject":
            _place(deep, steps, value)
        else:
            by_name.setdefault(name, []).append(value)
    form = {name: _nested(value, shape.member(name)) for name, value in deep.items()}
    for name, values in by_name.items():
        member, style = shape.member(name), encodings.get(name, Style())
        whole = member.typed(values[0])
        if len(values) == 1 and ("array" not in member.types or isinstance(whole, list)):
            form[name] = whole
        else:
            if not style.explode and isinstance(values[0], str):
                values = values[0].split(DELIMITERS.get(style.style, ","))
            form[name] = [member.items.typed(value) for value in values]
    return form


def _place(tree: JsonObject, steps: list[str], value: Json) -> None:
    for step in steps[:-1]:
        if not isinstance(tree.get(step), dict):
            tree[step] = {}
        tree = tree[step]
    tree[steps[-1] or str(len(tree))] = value


def _nested(value: Json, shape: Shape) -> Json:
    """Brackets spell lists and objects alike, so the schema tells them apart."""
    if not isinstance(value, dict):
        return shape.typed(value)
    if "array" in shape.types and all(map(str.isdigit, value)):
        return [_nested(item, shape.items) for item in value.values()]
    return {name: _nested(member, shape.member(name)) for name, member in value.items()}
