"""Substitution groups: which global elements may stand where another is named."""

from collections.abc import Iterator
from functools import cached_property

from wirebench_soap.xsd.library import Declaration, Library, blocked, children, is_true


class SubstitutionGroups:
    def __init__(self, library: Library) -> None:
        self._library = library

    @cached_property
    def heads(self) -> dict[str, str]:
        """The head that each member names."""
        return {
            tag: head
            for tag, at in list(self._library.spaces["element"].items())
            if (text := at.node.get("substitutionGroup"))
            and (head := self._library.find("element", text, at))
        }

    @cached_property
    def _members(self) -> dict[str, list[str]]:
        members: dict[str, list[str]] = {}
        for tag, head in self.heads.items():
            members.setdefault(head, []).append(tag)
        return members

    def concrete(self, head: str) -> Iterator[str]:
        """The head and its members at any depth, unless they are abstract."""
        declared = self._library.spaces["element"]
        is_alone = blocked(declared[head], ("substitution",))
        tags = [head]
        for tag in tags:
            if not is_true(declared[tag].node.get("abstract")):
                yield tag
            if not is_alone:
                tags += [member for member in self._members.get(tag, ()) if member != head]

    def is_blocked(self, type_name: str, head_type: str, blocks: tuple[str, ...]) -> bool:
        """Whether a type comes from the head's by a method that the head or a type on the way bars.

        It reads the declarations, because the types may be in the middle of being compiled.
        """
        types = self._library.spaces["type"]
        barred, used, seen = set(blocks), set(), set()
        name: str | None = type_name
        while name is not None and name != head_type and name not in seen:
            seen.add(name)
            method, name = self._derivation(types[name]) if name in types else ("restriction", None)
            used.add(method)
            if name in types and str(types[name].node.tag).endswith("complexType"):
                barred.update(blocked(types[name]))
        return not barred.isdisjoint(used)

    def _derivation(self, at: Declaration) -> tuple[str, str | None]:
        """How a type is made, and from which."""
        holders = (node for kind, node in children(at.node) if kind.endswith("Content"))
        for kind, node in children(next(holders, at.node)):
            if kind in ("extension", "restriction") and (base := node.get("base")):
                return kind, self._library.find("type", base, Declaration(node, at.origin))
        return "restriction", None
