"""Walks JSON and XML to their values, in their order, so that a masked one stays well-formed."""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache
from typing import TYPE_CHECKING

from msgspec import Struct

from wirebench_core.redaction.policy import Field
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.toolbox.xmlnames import local_name

if TYPE_CHECKING:
    from wirebench_core.toolbox.xmltext import Element

KEY = Field(place="key")
"""Where an object's key stands."""

_PATH_CHARACTERS = 1000
"""A path stops growing here, or a long key would be copied for each value under it."""

_SKIMMED_LEVELS = 5
"""Each level that is skimmed reads all that is under it once more."""

_ROW_NAMES = ("name", "Name", "key", "Key")
_ROW_VALUES = ("value", "Value")
_SCALAR = re.compile(r'("(?:[^"\\]|\\.)*+"|-?\d[\d.eE+-]*+)')


_field = lru_cache(maxsize=4096)(Field)


class Walk(Struct, frozen=True):
    leaf: Callable[[str | int | Decimal, str, Field], str | None]
    """Masks the value at a path, or returns None if it stays as it is."""
    is_clean: Callable[[Json, Field], bool]
    """Whether an object has nothing to mask, and need not be walked."""

    def json(self, node: Json, path: str, field: Field) -> Json:
        """A masked copy. Booleans and nulls give nothing away, and stay."""
        if isinstance(node, dict):
            is_skimmed = 0 < path.count("/") <= _SKIMMED_LEVELS
            if is_skimmed and self.is_clean(node, field):
                return node
            return self._object(node, path, field)
        if isinstance(node, list | tuple):
            inner = _field(field.name, field.parent, field.place, True, field.label)
            return [self.json(item, f"{path}/{index}", inner) for index, item in enumerate(node)]
        if type(node) in (str, int, Decimal):
            return self.leaf(node, path or "/", field) or node
        return node

    def xml(self, root: "Element") -> None:
        """Mask a tree in place."""
        # An element may only point at its value, which then stands elsewhere under an id.
        names_by_id = {
            _attribute(element, "href", "ref").lstrip("#"): _name(element)
            for element in root.iter("*")
            if element.text is None and _attribute(element, "href", "ref")
        }
        self._element(root, "", "", names_by_id)

    def _object(self, node: JsonObject, path: str, field: Field) -> JsonObject:
        copy: JsonObject = {}
        for key, item in node.items():
            shown_key = self.leaf(key, path or "/", KEY) or key
            if shown_key in copy:  # Two keys were masked alike, and both values must stay.
                shown_key += f" ({len(copy)})"
            inner = (
                Field(key, field.name, label=_label(node))
                if key in _ROW_VALUES
                else _field(key, field.name)
            )
            copy[shown_key] = self.json(item, _below(path, jsontext.escape_key(shown_key)), inner)
        return copy

    def _element(
        self, element: "Element", above: str, parent: str, names_by_id: dict[str, str]
    ) -> None:
        name = _name(element)
        path = _below(above, name)
        if name and names_by_id:
            name = names_by_id.get(_attribute(element, "id"), name)
        attributes = element.items() if name else []
        label = _attribute(element, *_ROW_NAMES) if attributes else ""
        for key, value in attributes:
            local = local_name(key)
            inner = Field(local, name, label=label if local in _ROW_VALUES else "")
            if shown := self.leaf(value, f"{path}/@{local}", inner):
                element.set(key, shown)
        before = element.getprevious() if name in _ROW_VALUES else None
        if before is not None and _name(before) in _ROW_NAMES:
            label = before.text or ""
        field = Field(name, parent, label=label)
        if element.text and (shown := self.leaf(element.text, path, field)):
            element.text = shown
        for child in element:
            self._element(child, path, name, names_by_id)
            if child.tail and (shown := self.leaf(child.tail, path, field)):
                child.tail = shown


def with_layout_of(text: str, before: Json, after: Json) -> str:
    """`text`, which spells `before`, with only those scalars rewritten that differ in `after`."""
    pieces = _SCALAR.split(text)
    old, new = (_SCALAR.findall(jsontext.dump(value)) for value in (before, after))
    if len(pieces[1::2]) != len(old):  # A key is repeated.
        return jsontext.dump(after)
    pieces[1::2] = [
        written if was == now else now
        for written, was, now in zip(pieces[1::2], old, new, strict=True)
    ]
    return "".join(pieces)


def _label(row: JsonObject) -> str:
    return next((row[key] for key in _ROW_NAMES if isinstance(row.get(key), str)), "")


def _below(path: str, step: str) -> str:
    return f"{path}/{step}"[:_PATH_CHARACTERS]


def _name(element: "Element") -> str:
    return local_name(element.tag) if isinstance(element.tag, str) else ""


def _attribute(element: "Element", *names: str) -> str:
    return next((value for key, value in element.items() if local_name(key) in names), "")
