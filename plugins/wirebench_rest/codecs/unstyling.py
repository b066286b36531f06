"""Reads a parameter back from its style: the reverse of `styles`."""

from msgspec import UNSET

from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json
from wirebench_rest.codecs.decoding import read_form
from wirebench_rest.codecs.shapes import Shape
from wirebench_rest.codecs.styles import DELIMITERS
from wirebench_rest.wire import Style, kind_of

Pairs = list[tuple[str, str]]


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
