"""Write texts that a regular expression matches."""

import re
import string
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import filterfalse, islice
from random import Random
from typing import NamedTuple, TypeAlias

from wirebench_core.schemas import patterns

__all__ = ["texts"]

_ATTEMPTS = 60
_USUAL_LENGTH = 8
_UNBOUNDED = 2**32
_MAX_MEMBERS = 96
_MAX_NESTING = 100
_READABLE = string.ascii_lowercase + "1234567890" + string.ascii_uppercase + "_-.!@#$ /:+,"
_UNUSUAL = string.punctuation + "éж中"

_TOKEN = re.compile(
    r"""(?P<open> \( (?: \? (?: <?[=!] | P?<\w+> | [a-zU-]*: | > ) )? (?!\?) )
      | (?P<nothing> \(\?[a-zU-]+\) | \\[AbBzZ] | [$^] )
      | (?: (?P<quantifier> [*+?] ) | \{ (?P<min>\d+) (?P<comma>,?) (?P<max>\d*) \} ) [?+]?
      | \\ (?P<reference> [1-9] )
      | (?P<characters>
            \[ \^? (?: \[:\w+:\] | \\. | [^\]\\] )* \]
          | \\[pPux]\{[^}]*\} | \\u[0-9a-fA-F]{4} | \\x[0-9a-fA-F]{2} | \\[pPc]. | \\. | . )""",
    re.VERBOSE | re.DOTALL,
)
_QUANTIFIERS = {"*": (0, _UNBOUNDED), "+": (1, _UNBOUNDED), "?": (0, 1)}


class _Group(NamedTuple):
    opening: str
    """As written, such as `(`, `(?:` or `(?!`."""
    number: int
    branches: list[list["_Node"]]

    @property
    def is_lookaround(self) -> bool:
        return self.opening.endswith(("=", "!"))


class _Repeat(NamedTuple):
    node: "_Node"
    min_count: int
    max_count: int


_Node: TypeAlias = str | int | _Group | _Repeat
"""A `str` is an expression for one character, and an `int` refers back to a group."""


def texts(pattern: str, shortest: int, longest: int) -> Iterator[str]:
    """Likely matches, the plainest first. Lookarounds are not followed, so check each one."""
    tree = _parse(patterns.usable(pattern) or pattern)
    if tree is None:
        return
    needed = _min_length(tree)
    for attempt in range(_ATTEMPTS):
        chance = Random(attempt) if attempt else None
        length = chance.randint(shortest, shortest + 2 * _USUAL_LENGTH) if chance else _USUAL_LENGTH
        text = _Writer(min(max(length, shortest), longest) - needed, longest, chance).write(tree)
        yield text
        padding = "a" * max(1, shortest - len(text))
        yield from (text + padding, padding + text)


@lru_cache(maxsize=1024)
def _parse(pattern: str) -> _Group | None:
    """None if its parentheses do not pair up, or nest too deeply to follow."""
    stack = [_Group("", 0, [[]])]
    captures = 0
    for token in _TOKEN.finditer(pattern):
        branch = stack[-1].branches[-1]
        if opening := token["open"]:
            is_capture = not opening.endswith((":", "=", "!", "?>"))
            captures += is_capture
            stack.append(_Group(opening, captures * is_capture, [[]]))
            branch.append(stack[-1])
        elif token[0] == ")":
            stack.pop()
        elif token[0] == "|":
            stack[-1].branches.append([])
        elif token["characters"] or token["reference"]:
            branch.append(token["characters"] or int(token["reference"]))
        elif branch and not token["nothing"]:
            branch[-1] = _Repeat(branch[-1], *_counts(token))
        if not 0 < len(stack) <= _MAX_NESTING:
            return None
    return stack[0] if len(stack) == 1 else None


def _counts(token: re.Match[str]) -> tuple[int, int]:
    if token["quantifier"]:
        return _QUANTIFIERS[token["quantifier"]]
    fewest = int(token["min"])
    return fewest, int(token["max"] or _UNBOUNDED) if token["comma"] else fewest


def _min_length(node: _Node) -> int:
    if isinstance(node, _Repeat):
        return node.min_count * _min_length(node.node)
    if isinstance(node, _Group) and not node.is_lookaround:
        return min(sum(map(_min_length, branch)) for branch in node.branches)
    return int(isinstance(node, str))


class _Writer:
    """Writes one text. Repeats take `spare` characters beyond their minimum, and then no more."""

    def __init__(self, spare: int, longest: int, chance: Random | None) -> None:
        self._spare = spare
        self._longest = longest
        self._chance = chance
        self._captured: dict[int, str] = {}
        self._written = 0
        self._barred = ""
        """What a negative lookahead forbids next, which is how one class is taken from another."""

    def write(self, node: _Node) -> str:
        if isinstance(node, str):
            return self._pick(_members(node, self._barred))
        if isinstance(node, int):
            return self._captured.get(node, "")
        return self._repeat(node) if isinstance(node, _Repeat) else self._group(node)

    def _group(self, group: _Group) -> str:
        if group.is_lookaround:
            match group.opening, group.branches:
                case "(?!", [[str(barred)]]:
                    self._barred = barred
            return ""
        branch = next(filter(None, group.branches), [])
        if self._chance and len(group.branches) > 1:
            branch = self._chance.choice(group.branches)
        self._captured[group.number] = "".join(map(self.write, branch))
        return self._captured[group.number]

    def _repeat(self, repeat: _Repeat) -> str:
        parts: list[str] = []
        step = max(1, _min_length(repeat.node))
        while len(parts) < repeat.max_count and self._written <= self._longest:
            if len(parts) >= repeat.min_count:
                if step > self._spare or (
                    self._chance and self._chance.random() < 1 / (4 + self._spare)
                ):
                    break
                self._spare -= step
            parts.append(self.write(repeat.node))
            if not parts[-1]:
                break
        return "".join(parts)

    def _pick(self, characters: str) -> str:
        self._written += 1
        self._barred = ""
        if self._chance:
            return self._chance.choice(characters)
        plain = "".join(filter(str.isalnum, characters[:9])) or characters[:9]
        return plain[(self._written - 1) % len(plain)]


@lru_cache(maxsize=4096)
def _members(expression: str, barred: str) -> str:
    """Some characters that an expression matches, readable ones if it has any.

    The engine that will check the text is asked, so no class needs to be understood here.
    """
    if len(expression) == 1 and expression != ".":
        return expression
    for candidates in (_READABLE, _UNUSUAL, expression, map(chr, range(0xD800))):
        allowed: Iterator[str] = filter(partial(patterns.matches, expression), candidates)
        if barred:
            allowed = filterfalse(partial(patterns.matches, barred), allowed)
        if members := "".join(islice(allowed, _MAX_MEMBERS)):
            return members
    return "a"
