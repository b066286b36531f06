"""Reads the body of a message, or a parameter in its style, as a JSON value."""

import base64
from collections.abc import Iterable
from urllib.parse import parse_qsl

from msgspec import UNSET

from wirebench_core import limits
from wirebench_core.model.exchange import Message
from wirebench_core.toolbox import jsontext, media, yamltext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_rest.codecs import multipart, streams
from wirebench_rest.codecs.shapes import Shape
from wirebench_rest.codecs.styles import DELIMITERS
from wirebench_rest.wire import Style, kind_of

Pairs = list[tuple[str, str]]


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


def from_pairs(name: str, pairs: Pairs, style: Style, shape: Shape, others: Pairs) -> Json:
    """The value of a parameter in a query or a cookie; `UNSET` if it is not there.

    `others` are the pairs that no parameter is named after, which an exploded object may take.
    """
    texts = [text for key, text in pairs if key == name]
    if style.content_type is None:
        if style.style == "deepObject" and not texts:
            own = [pair for pair in others if pair[0].startswith(name + "[")]
            return read_form(own, shape.within(name), {name: style}).get(name, UNSET)
        # One text is a list of one, unless the schema also takes a single value.
        is_list = texts[1:] or (texts and shape.types <= {"array", "null"})
        if style.explode and "array" in shape.types and is_list:
            return [shape.items.typed(text) for text in texts]
        if style.explode and "object" in shape.types and not texts:
            own = [pair for pair in others if not shape.properties or pair[0] in shape.properties]
            return read_form(own, shape, {}) or UNSET
    values = [_value(text, style, shape, DELIMITERS.get(style.style, ",")) for text in texts]
    if len(values) > 1 and all(isinstance(value, list) for value in values):
        return [item for value in values for item in value]
    return values[-1] if values else UNSET


def from_text(name: str, text: str, style: Style, shape: Shape) -> Json:
    """The value of a parameter in a path or a header."""
    if style.style == "matrix" and text.startswith(";"):
        pairs = assignments(text[1:].split(";"))
        value = from_pairs(name, pairs, style, shape, pairs)
        return text if value is UNSET else value
    delimiter = DELIMITERS.get(style.style, ",")
    if style.style == "label":
        text = text.removeprefix(".")
        delimiter = "." if style.explode else ","
    return _value(text, style, shape, delimiter)


def assignments(texts: list[str]) -> Pairs:
    """The two sides of each `name=value`."""
    return [(name.strip(), value) for name, _, value in (text.partition("=") for text in texts)]


def _value(text: str, style: Style, shape: Shape, delimiter: str) -> Json:
    if style.content_type is not None:
        is_json = kind_of(style.content_type) == "json"
        return jsontext.parse_or_text(text) if is_json else shape.typed(text)
    if not shape.types or not shape.types <= {"array", "object", "null"}:
        return shape.typed(text)
    pieces = [piece.strip() for piece in text.split(delimiter)] if text else []
    if "array" in shape.types:
        return [shape.items.typed(piece) for piece in pieces]
    if style.explode and all("=" in piece for piece in pieces):
        members = dict(assignments(pieces))
    elif not style.explode and len(pieces) % 2 == 0:
        members = dict(zip(pieces[::2], pieces[1::2], strict=True))
    else:
        return shape.typed(text)
    return {key: shape.member(key).typed(member) for key, member in members.items()}
