"""Reads another tool's JSON or YAML as a type, and names the place of a fault."""

from typing import Any, TypeVar

import msgspec

from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json
from wirebench_importers.saved import broken

_Shape = TypeVar("_Shape")


class Shape(msgspec.Struct, frozen=True, kw_only=True, rename="camel"):
    """Unknown keys are passed over, and a null counts as a key that is left out."""


def shaped(document: Json, shape: type[_Shape], file: object) -> _Shape:
    try:
        return msgspec.convert(_without_nulls(document), shape, strict=False)
    except msgspec.ValidationError as error:
        raise broken(file, str(error).replace("`", "").replace(" - at", " at")) from None


def text(value: Any) -> str:
    """Tools let a number or a flag stand where a text belongs."""
    return "" if value is None else jsontext.as_text(value)


def _without_nulls(node: Json) -> Json:
    if isinstance(node, dict):
        return {key: _without_nulls(value) for key, value in node.items() if value is not None}
    return [_without_nulls(item) for item in node] if isinstance(node, list) else node
