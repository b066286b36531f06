"""Walks JSON and XML to their values, so that a masked document stays well-formed."""

from collections.abc import Callable
from decimal import Decimal
from typing import TYPE_CHECKING

from msgspec import Struct

from wirebench_core.redaction.names import Names
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json
from wirebench_core.toolbox.xmlnames import local_name

if TYPE_CHECKING:
    from wirebench_core.toolbox.xmltext import Element

_PATH_CHARACTERS = 1000
"""A path stops growing here, or a long key would be copied for each value under it."""

_SKIMMED_LEVELS = 5
"""Each level that is skimmed reads all that is under it once more."""


class Walk(Struct, frozen=True):
    names: Names
    leaf: Callable[[str, str, bool], str]
    """Masks one value. It gets the text, its path, and whether a credential's name is above it."""
    is_clean: Callable[[str], bool]
    """Whether a part of a document, as text, has nothing to mask and need not be walked."""

    def json(self, node: Json, path: str = "", named: bool = False) -> Json:
        """A masked copy. Booleans and nulls give nothing away, and stay."""
        if isinstance(node, dict):
            is_skimmed = not named and 0 < path.count("/") <= _SKIMMED_LEVELS
            if is_skimmed and self.is_clean(jsontext.dump(node)):
                return node
            copy: dict[str, Json] = {}
            for key, item in node.items():
                is_credential = self.names.is_field(key)
                shown_key = key if is_credential else self.leaf(key, path or "/", False)
                below = _below(path, jsontext.escape_key(shown_key))
                if shown_key in copy:  # Two keys were masked alike, and both values must stay.
                    shown_key += f" ({len(copy)})"
                copy[shown_key] = self.json(item, below, named or is_credential)
            return copy
        if isinstance(node, list | tuple):
            return [self.json(item, f"{path}/{index}", named) for index, item in enumerate(node)]
        if type(node) not in (str, int, Decimal):
            return node
        text = str(node)
        shown = self.leaf(text, path or "/", named)
        return node if shown == text else shown

    def xml(self, root: "Element") -> None:
        """Mask a tree in place."""
        references: set[str] = set()
        self._element(root, "", False, references)
        # An element may only point at its value, which then stands elsewhere under an id.
        for element in root.iter("*") if references else ():
            if any(value in references for value in _attributes(element, "id")):
                self._element(element, "", True, set())

    def _element(self, element: "Element", above: str, named: bool, references: set[str]) -> None:
        name = local_name(element.tag) if isinstance(element.tag, str) else ""
        path = _below(above, name)
        named = named or self.names.is_field(name)
        if named and name:
            references.update(each.lstrip("#") for each in _attributes(element, "href", "ref"))
        for key, value in element.items() if name else ():
            local = local_name(key)
            holds = self.names.is_field(local) or (named and local.lower() == "value")
            if (shown := self.leaf(value, f"{path}/@{local}", holds)) != value:
                element.set(key, shown)
        if element.text and (shown := self.leaf(element.text, path, named)) != element.text:
            element.text = shown
        for child in element:
            self._element(child, path, named, references)
            if child.tail:
                child.tail = self.leaf(child.tail, path, named)


def _below(path: str, step: str) -> str:
    return f"{path}/{step}"[:_PATH_CHARACTERS]


def _attributes(element: "Element", *names: str) -> list[str]:
    return [value for key, value in element.items() if local_name(key) in names]
