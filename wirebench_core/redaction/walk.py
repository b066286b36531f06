"""Walks JSON to its values, in their order, so that it stays well-formed. XML shares the parts."""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache
from typing import TypeVar

from msgspec import Struct

from wirebench_core.model.exchange import Message
from wirebench_core.redaction.policy import Field
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject

_KEY = Field(place="key")
"""Where an object's key stands."""

_PATH_CHARACTERS = 1000
"""A path stops growing here, or a long key would be copied for each value under it."""

_SKIMMED_LEVELS = 5
"""Each level that is skimmed reads all that is under it once more."""

REMEMBERED = 4096
"""How many keys, and how many values, one walk remembers to be harmless."""

_SCALARS = (str, int, Decimal)
ROW_NAMES = ("name", "Name", "key", "Key")
ROW_VALUES = ("value", "Value")
_IN_A_JWK = {
    **dict.fromkeys(("d", "p", "q", "dp", "dq", "qi", "k"), "private_key"),
    **dict.fromkeys(("n", "x", "y", "x5c", "x5t", "x5t#S256"), "public_key"),
}
_PRIVATE_IN_A_SECRET = dict.fromkeys(("data", "stringData"), "secrets")
_JSON_VALUE = r'("(?:[^"\\]|\\.)*+"|-?\d[\d.eE+-]*+)'

_Node = TypeVar("_Node")
_field = lru_cache(maxsize=4096)(Field)


class Walk(Struct, frozen=True):
    leaf: Callable[[str | int | Decimal, str, Field], str | None]
    """Masks the value at a path, or returns None if it stays as it is."""
    is_clean: Callable[[str, Field], bool]
    """Whether an object or an element with this text has nothing to mask."""
    steps: dict[str, str] = {}
    """The keys that had nothing to mask, each as a step of a path. A list's rows share them."""

    def skips(self, node: _Node, path: str, field: Field, dump: Callable[[_Node], str]) -> bool:
        return 0 < path.count("/") <= _SKIMMED_LEVELS and self.is_clean(dump(node), field)

    def json_body(self, message: Message, keep_layout: bool) -> str:
        text, shown = message.text or "", self.json(message.outline, "", Field())
        if keep_layout:
            before, after = jsontext.dump(message.outline), jsontext.dump(shown)
            return with_layout_of(text, before, after, _JSON_VALUE)
        return jsontext.pretty(shown) if "\n" in text.strip() else jsontext.dump(shown)

    def json(self, node: Json, path: str, field: Field) -> Json:
        """A masked copy. Booleans and nulls give nothing away, and stay."""
        if type(node) in _SCALARS:
            return self.leaf(node, path or "/", field) or node
        if isinstance(node, dict):
            if self.skips(node, path, field, jsontext.dump):
                return node
            return self._object(node, path, field)
        if isinstance(node, list | tuple):
            inner = _field(field.name, field.parent, field.place, True, field.label)
            return [self.json(item, f"{path}/{index}", inner) for index, item in enumerate(node)]
        if type(node) is jsontext.Folded:
            return node.changed(lambda members: self.json(members, path, field))
        return node

    def _object(self, node: JsonObject, path: str, field: Field) -> JsonObject:
        copy: JsonObject = {}
        meanings = _meanings(node)
        for key, item in node.items():
            shown_key, step = key, self.steps.get(key)
            if step is None or key in copy:
                shown_key, step = self._key(key, path, copy)
            inner = (
                Field(key, field.name, label=_label(node))
                if key in ROW_VALUES
                else _field(meanings.get(key, key) if meanings else key, field.name)
            )
            copy[shown_key] = self.json(item, below(path, step), inner)
        return copy

    def _key(self, key: str, path: str, copy: JsonObject) -> tuple[str, str]:
        """As it is shown, and as a step of a path."""
        shown = self.leaf(key, path or "/", _KEY) or key
        # A mask that the key itself spells is counted each time.
        if shown == key and "redacted" not in key and len(self.steps) < REMEMBERED:
            self.steps[key] = jsontext.escape_key(key)
        if shown in copy:  # Two keys were masked alike, and both values must stay.
            shown += f" ({len(copy)})"
        return shown, jsontext.escape_key(shown)


def with_layout_of(text: str, before: str, after: str, value_pattern: str) -> str:
    """`text`, which means the same as `before`, with only those values that differ in `after`."""
    pieces = re.split(value_pattern, text)
    old, new = re.findall(value_pattern, before), re.findall(value_pattern, after)
    if not len(pieces[1::2]) == len(old) == len(new):  # As when a key is repeated.
        return after
    pieces[1::2] = [
        written if was == now else now
        for written, was, now in zip(pieces[1::2], old, new, strict=True)
    ]
    return "".join(pieces)


def _meanings(node: JsonObject) -> dict[str, str] | None:
    """A JSON Web Key and a Kubernetes Secret say what they are, and so what their fields hold."""
    if "kty" in node:
        return _IN_A_JWK
    return _PRIVATE_IN_A_SECRET if node.get("kind") == "Secret" else None


def _label(row: JsonObject) -> str:
    return next((row[key] for key in ROW_NAMES if isinstance(row.get(key), str)), "")


def below(path: str, step: str) -> str:
    return f"{path}/{step}"[:_PATH_CHARACTERS]
