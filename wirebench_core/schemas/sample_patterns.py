"""Write texts that a regular expression matches."""

import re
import string
import warnings
from collections.abc import Iterator
from functools import lru_cache
from random import Random
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from wirebench_core.schemas import patterns

_ATTEMPTS = 60
_USUAL_LENGTH = 8
_ALPHABET = string.ascii_lowercase + string.digits + string.ascii_uppercase + "_-.!@#$ /:+,éж中"
_CATEGORIES = {"DIGIT": string.digits, "SPACE": " ", "WORD": _ALPHABET[:63]}

_CLASS_OR_PROPERTY = re.compile(r"\[\^?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\\[pP](?:\{[^}]*\}|\w)|\\.")
_FOREIGN = re.compile(r"\\[pP]|\[:|&&|\\[ux]\{")


def texts(pattern: str, shortest: int, longest: int) -> Iterator[str]:
    """Likely matches, the plainest first. Lookarounds are not followed, so check each one."""
    tree = _parse(pattern)
    if tree is None:
        return
    least = tree.getwidth()[0]
    for attempt in range(_ATTEMPTS):
        chance = Random(attempt) if attempt else None
        length = chance.randint(shortest, shortest + 2 * _USUAL_LENGTH) if chance else _USUAL_LENGTH
        writer = _Writer(min(max(length, shortest), longest) - least, longest, chance)
        text = writer.write(tree)
        yield text
        padding = "a" * max(1, shortest - len(text))
        yield from (text + padding, padding + text)


@lru_cache(maxsize=1024)
def _parse(pattern: str) -> Any:
    spelling = _CLASS_OR_PROPERTY.sub(_for_python, patterns.usable(pattern) or pattern)
    spelling = re.sub(r"\(\?<(?=\w)", "(?P<", spelling)
    spelling = re.sub(r"(?<!\\)\(\?[a-zU-]+\)", "", spelling)
    try:
        with warnings.catch_warnings(action="ignore"):
            return _parser.parse(spelling)
    except (re.error, OverflowError, RecursionError):
        return None


def _for_python(match: re.Match[str]) -> str:
    """Python knows no Unicode properties, so such a class becomes a list of some of its members."""
    token = match[0]
    if not _FOREIGN.search(token):
        return {"\\z": "\\Z"}.get(token, token)
    for characters in (_ALPHABET, map(chr, range(0x20, 0xD800))):
        if members := "".join(each for each in characters if patterns.matches(token, each)):
            return f"[{re.escape(members[:64])}]"
    return token


class _Writer:
    """Writes one text. Repeats take `spare` characters beyond their least, and then no more."""

    def __init__(self, spare: int, longest: int, chance: Random | None) -> None:
        self._spare = spare
        self._longest = longest
        self._chance = chance
        self._groups: dict[int, str] = {}
        self._written = 0
        self._barred: Any = None
        """What a negative lookahead forbids next, which is how one class is taken from another."""

    def write(self, nodes: Any) -> str:
        return "".join(self._node(operator.name, argument) for operator, argument in nodes)

    def _node(self, operator: str, argument: Any) -> str:
        match operator:
            case "LITERAL":
                return self._pick(chr(argument))
            case "ANY":
                return self._pick(_ALPHABET[:68])
            case "NOT_LITERAL":
                return self._pick(_ALPHABET[:68].replace(chr(argument), ""))
            case "IN":
                return self._pick(_members(tuple(argument)))
            case "BRANCH":
                branches = [branch for branch in argument[1] if branch.getwidth()[1]] or argument[1]
                return self.write(self._chance.choice(argument[1]) if self._chance else branches[0])
            case "SUBPATTERN":
                self._groups[argument[0]] = self.write(argument[3])
                return self._groups[argument[0]]
            case "ATOMIC_GROUP":
                return self.write(argument)
            case "GROUPREF":
                return self._groups.get(argument, "")
            case "ASSERT_NOT" if argument[0] > 0 and len(argument[1]) == 1:
                self._barred = argument[1][0]
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                return self._repeat(*argument)
        return ""

    def _repeat(self, least: int, most: int, nodes: Any) -> str:
        parts: list[str] = []
        while len(parts) < most and self._written <= self._longest:
            is_extra = len(parts) >= least
            if is_extra:
                step = max(1, nodes.getwidth()[0])
                if step > self._spare or (
                    self._chance and self._chance.random() < 1 / (4 + self._spare)
                ):
                    break
                self._spare -= step
            parts.append(self.write(nodes))
            if not parts[-1]:
                break
        return "".join(parts)

    def _pick(self, characters: str) -> str:
        self._written += 1
        if self._barred:
            operator, argument = self._barred
            allowed = (each for each in characters if not _contains(operator.name, argument, each))
            characters = "".join(allowed) or characters
            self._barred = None
        if self._chance:
            return self._chance.choice(characters)
        return characters[(self._written - 1) % min(len(characters), 9)]


@lru_cache(maxsize=1024)
def _members(items: tuple[Any, ...]) -> str:
    """Some members of a character class, the readable ones if it has any."""
    named = "".join(
        chr(argument if operator.name == "LITERAL" else argument[0])
        for operator, argument in items
        if operator.name in ("LITERAL", "RANGE")
    )
    for characters in (_ALPHABET[:-3], string.punctuation + _ALPHABET[-3:], named):
        if found := "".join(each for each in characters if _contains("IN", items, each)):
            return found.replace("0", "") + "0" * ("0" in found)
    return "a"


def _contains(operator: str, argument: Any, character: str) -> bool:
    if operator == "IN":
        is_listed = any(_contains(inner.name, each, character) for inner, each in argument)
        return is_listed != bool(argument[0][0].name == "NEGATE")
    if operator == "LITERAL":
        return bool(argument == ord(character))
    if operator == "RANGE":
        return bool(argument[0] <= ord(character) <= argument[1])
    if operator == "CATEGORY":
        return (character in _CATEGORIES[argument.name.split("_")[-1]]) != ("NOT" in argument.name)
    return False
