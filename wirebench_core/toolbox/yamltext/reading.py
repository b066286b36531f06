"""Builds JSON values straight from the parser's events, at a third of a constructor's cost."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any, NamedTuple

from wirebench_core import limits
from wirebench_core.errors import UsageError
from wirebench_core.toolbox.jsontext import Json

_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER_STARTS = "0123456789+-."
_NUMBER = re.compile(
    r"(?P<integer>[-+]?[0-9]{1,4000})|(?P<prefixed>0o[0-7]{1,999}|0x[0-9a-fA-F]{1,999})"
    r"|[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]{1,9})?"
)
_INNER_BLANKS = re.compile(r"(?<=[^\s\\]) *\t[ \t]*")
_ALIASED_NODES = 5_000_000
"""How many nodes a document's aliases may stand for in all."""

_NODE_CHARACTERS = 32
"""A long text counts as one node for each this many characters."""


class Unquoted(NamedTuple):
    """A scalar that reads as a number, a boolean or null, with its text as it was typed."""

    text: str
    value: Json


def resolve(text: str) -> Json:
    """The value of an unquoted scalar under the core schema."""
    if text in _WORDS:
        return _WORDS[text]
    number = text[0] in _NUMBER_STARTS and _NUMBER.fullmatch(text)
    if not number:
        return text
    if number["integer"]:
        return int(text)
    return int(text, 0) if number["prefixed"] else Decimal(text)


def load(text: str, *, by_hand: bool = False) -> Json:
    """Read one document, or refuse it with `invalid-yaml` and the line.

    With `by_hand`, for a file that people type, each scalar that is not a string comes as an
    `Unquoted`, and a key that is given twice is refused.
    """
    from ruamel.yaml import __with_libyaml__
    from ruamel.yaml.error import YAMLError

    if __with_libyaml__:
        from ruamel.yaml.cyaml import CParser  # type: ignore[attr-defined]

        # The C parser refuses some valid YAML, such as `{url: http://a:1/b}`.
        with suppress(YAMLError, UnicodeEncodeError):
            return _Builder(CParser(text).get_event, by_hand).document()
    try:
        events = _pure_yaml(text).parse(text)
        return _Builder(partial(next, events), by_hand).document()
    except YAMLError as error:
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        mark, start = getattr(error, "problem_mark", None), getattr(error, "context_mark", None)
        if mark and start and start.line != mark.line:  # An unclosed bracket or quote is up there.
            problem += f", in what starts on line {start.line + 1}"
        raise _invalid(problem, mark) from None
    except (ValueError, OverflowError, AssertionError):
        raise _invalid("an escape or the %YAML version is out of range", None) from None


def line_of(text: str, steps: Sequence[str | int]) -> int:
    """The line of the value at a path, or of as much of the path as exists."""
    from ruamel.yaml import MappingNode, SequenceNode

    node = _nodes(text)
    line = node.start_mark.line if node else 0
    for step in steps:
        if isinstance(node, MappingNode):
            found = [pair for pair in node.value if str(pair[0].value) == step]
        elif isinstance(node, SequenceNode) and isinstance(step, int):
            found = [(value, value) for value in node.value[step : step + 1]]
        else:
            break
        if not found:
            break
        start, node = found[-1]
        line = start.start_mark.line
    return int(line) + 1


@lru_cache(maxsize=32)
def _nodes(text: str) -> Any:
    """Kept, since each failed assertion of a file asks again, and for each row of data."""
    from ruamel.yaml import YAML, __with_libyaml__
    from ruamel.yaml.error import YAMLError

    if __with_libyaml__:
        with suppress(YAMLError, UnicodeEncodeError):
            return YAML(typ="safe").compose(text)
    with suppress(YAMLError):  # It is stricter than the parser that read the text.
        return _pure_yaml(text).compose(text)
    return None


def _pure_yaml(text: str) -> Any:
    """ruamel's parser in Python, which is all that it has on the newest Pythons.

    Its scanner refuses the tabs that YAML allows within a line, so it is shown spaces in their
    place. It still takes the values from the true text.
    """
    from ruamel.yaml import YAML
    from ruamel.yaml.reader import Reader

    shown = _INNER_BLANKS.sub(lambda blanks: " " * len(blanks[0]), text) + "\0"

    class TabReader(Reader):
        def peek(self, index: int = 0) -> str:
            return shown[self.index + index]

    yaml = YAML(typ="safe", pure=True)
    yaml.Reader = TabReader
    return yaml


def _invalid(problem: str, mark: Any) -> UsageError:
    place = f"line {mark.line + 1}: " if mark else ""
    return UsageError("invalid-yaml", f"{place}{problem}")


class _Builder:
    def __init__(self, next_event: Callable[[], Any], by_hand: bool) -> None:
        self._next = next_event
        self._by_hand = by_hand
        self._anchors: dict[str, tuple[Json, int]] = {}
        self._nodes = 0
        self._aliased = 0

    def document(self) -> Json:
        self._next()
        if type(self._next()).__name__ == "StreamEndEvent":
            return None
        value = self._node(self._next(), 0)
        self._next()
        while type(event := self._next()).__name__ != "StreamEndEvent":
            if getattr(event, "value", None):
                raise _invalid("a second document starts here; keep one a file", event.start_mark)
        return value

    def _node(self, event: Any, depth: int) -> Json:
        kind = type(event).__name__
        if kind == "AliasEvent":
            return self._alias(event)
        before = self._nodes
        self._nodes += 1
        if kind == "ScalarEvent":
            value: Json = self._text(event)
            if event.implicit[0] or (event.ctag and not event.tag.endswith(("str", "binary"))):
                value = resolve(value)
                if self._by_hand and not isinstance(value, str):
                    value = Unquoted(event.value, value)
        elif depth >= limits.NESTING:
            raise _invalid(f"nested more than {limits.NESTING} deep", event.start_mark)
        elif kind == "MappingStartEvent":
            value = self._mapping(depth + 1)
        else:
            value = []
            while type(item := self._next()).__name__ != "SequenceEndEvent":
                value.append(self._node(item, depth + 1))
        if event.anchor:
            self._anchors[event.anchor] = (value, self._nodes - before)
        return value

    def _text(self, event: Any) -> str:
        text: str = event.value
        self._nodes += len(text) // _NODE_CHARACTERS
        if text.isascii() or event.style != '"':
            return text
        # Writers that come from JSON escape a character such as an emoji as two halves.
        try:
            return text.encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeError:
            raise _invalid("a \\u escape is half of a character", event.start_mark) from None

    def _mapping(self, depth: int) -> Json:
        mapping: dict[str, Json] = {}
        merged: set[str] = set()
        while (kind := type(key := self._next()).__name__) != "MappingEndEvent":
            if kind == "ScalarEvent" and not key.anchor:
                name = self._text(key)
            elif not isinstance(name := self._node(key, depth), str):
                raise _invalid(
                    "a key must be text; quote a value that starts with '{' or '['", key.start_mark
                )
            value = self._node(self._next(), depth)
            if name == "<<" and kind == "ScalarEvent" and key.implicit[0]:
                for base in value if isinstance(value, list) else [value]:
                    if not isinstance(base, dict):
                        raise _invalid("'<<' merges only mappings", key.start_mark)
                    merged.update(base.keys() - mapping.keys())
                    mapping.update({k: v for k, v in base.items() if k not in mapping})
            else:
                if self._by_hand and name in mapping:
                    if name not in merged:
                        raise _invalid(f"the key '{name}' is given twice", key.start_mark)
                    merged.remove(name)
                mapping[name] = value
        return mapping

    def _alias(self, event: Any) -> Json:
        if event.anchor not in self._anchors:
            raise _invalid(f"*{event.anchor} names no finished anchor", event.start_mark)
        value, nodes = self._anchors[event.anchor]
        self._nodes += nodes
        self._aliased += nodes
        if self._aliased > _ALIASED_NODES:
            raise _invalid(f"aliases expand to over {_ALIASED_NODES:,} nodes", event.start_mark)
        return value
