"""A sequence's typed values, and the placeholders that read them."""

import re
from collections.abc import Callable, Container, Iterator, Mapping, Set

from msgspec import Struct, structs

from wirebench_core.errors import RefusedError, near_names
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.toolbox.templates import PLACEHOLDER, split

SCOPE = "#Sequence#"
UNRESOLVED = "placeholder-unresolved"

_OF_A_LOGIN = "${#Login#"
_FIELD = re.compile(r"[^.\[\]]+")


class Values(Mapping[str, str]):
    """As a mapping, it gives the text of each value or field, which is what a request reads."""

    def __init__(self, names: Set[str]) -> None:
        """`names` are all that the sequence may set. None of them ever reads a property instead."""
        self.names = names
        self.typed: JsonObject = {}

    def __getitem__(self, path: str) -> str:
        if root_of(path, self.typed) is None:
            raise KeyError(path)
        try:
            return jsontext.as_text(self.read(path))
        except RefusedError:
            raise KeyError(path) from None

    def __iter__(self) -> Iterator[str]:
        return iter(self.typed)

    def __len__(self) -> int:
        return len(self.typed)

    def read(self, path: str) -> Json:
        """A value, or a field of one, as in `item.sku` or `items[0].sku`."""
        root = root_of(path, self.typed)
        if root is None:
            raise RefusedError(UNRESOLVED, f"${{{path}}} has no value: no step has set it.")
        value = self.typed[root]
        for key in _FIELD.findall(path, len(root)):
            if isinstance(value, dict) and key in value:
                value = value[key]
            elif isinstance(value, list) and key.isdecimal() and int(key) < len(value):
                value = value[int(key)]
            else:
                hint = near_names(key, value) if isinstance(value, dict) else ""
                raise RefusedError(
                    UNRESOLVED, f"${{{path}}} has no value: there is no '{key}'.{hint}"
                )
        return value

    def fill(self, template: Json, expand: Callable[[str], str]) -> Json:
        """Fill each string. One that is a single placeholder takes its value's own type.

        `expand` fills what is not the sequence's. No value is searched for further placeholders.
        """
        if isinstance(template, list):
            return [self.fill(item, expand) for item in template]
        if isinstance(template, dict):
            return {self._text(key, expand): self.fill(v, expand) for key, v in template.items()}
        if not isinstance(template, str):
            return template
        name = whole_name(template)
        return self._value(name, expand) if name else self._text(template, expand)

    def fill_arguments(self, template: JsonObject, expand: Callable[[str], str]) -> JsonObject:
        """The send fills `${#Login#...}` itself, so no value may bring one with it."""
        written = 0

        def counting(placeholder: str) -> str:
            nonlocal written
            written += (text := expand(placeholder)).count(_OF_A_LOGIN)
            return text

        arguments: JsonObject = self.fill(template, counting)
        if jsontext.dump(arguments).count(_OF_A_LOGIN) > written:
            raise RefusedError(
                "invalid-input",
                f"A value holds the text {_OF_A_LOGIN}, which a call would fill with a credential. "
                "Send it with a saved request instead.",
            )
        return arguments

    def _text(self, template: str, expand: Callable[[str], str]) -> str:
        return "".join(
            text + ("" if name is None else jsontext.as_text(self._value(name, expand)))
            for text, name in split(template)
        )

    def _value(self, name: str, expand: Callable[[str], str]) -> Json:
        if name.startswith(SCOPE) or root_of(name, self.names):
            return self.read(name.removeprefix(SCOPE))
        return expand(f"${{{name}}}")


def root_of(placeholder: str, names: Container[str]) -> str | None:
    """The one of the names that a placeholder reads. A name may itself hold a dot."""
    path = placeholder.removeprefix(SCOPE)
    if path in names:
        return path
    first = _FIELD.match(path)
    return first[0] if first and first[0] in names else None


def whole_name(template: Json) -> str | None:
    """The name in a string that is one placeholder and nothing else."""
    found = PLACEHOLDER.fullmatch(template) if isinstance(template, str) else None
    return found[1].strip() if found and found[1] else None


def placeholders_in(node: object) -> Iterator[str]:
    """The names in a text, a JSON value or a part of a file, but for what is never sent."""
    if isinstance(node, str):
        yield from (name for _, name in split(node) if name is not None)
    elif isinstance(node, Struct):
        fields = structs.asdict(node)
        if fields.get("enabled") is not False:
            yield from placeholders_in([v for key, v in fields.items() if key != "description"])
    elif isinstance(node, dict | list | tuple):
        for item in node.items() if isinstance(node, dict) else node:
            yield from placeholders_in(item)
