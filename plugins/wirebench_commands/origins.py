"""Finds the earlier response that an argument came from, as an id or a token does."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple
from xml.etree import ElementTree

from wirebench_core.model.shown import Entry
from wirebench_core.redaction import put_fingerprints_in
from wirebench_core.toolbox import jsontext, media
from wirebench_core.toolbox.identifiers import snake
from wirebench_core.toolbox.jsontext import Json, JsonObject

Keys = tuple[str | int, ...]

TOKEN = re.compile(r"redacted-[0-9a-f]{20}")
"""A masked value's fingerprint."""

_ID_WORDS = {"id", "ids", "pk", "uid", "uuid", "guid", "key", "number", "index", "no", "slug"}
_ID_WORDS |= {"sha", "ref", "reference", "code", "name", "version", "etag"}
_SAME = {"index": "number", "no": "number", "pk": "id", "ids": "id"}
_GENERATED = re.compile(r"(?=.*\d)\S{8,}")
"""Two such values are not equal by chance."""


class Origin(NamedTuple):
    step: int
    field: str
    thing: str
    """What the value belongs to, such as `issue`."""
    depth: int
    transfer: JsonObject


class Origins:
    """The values that the service gave so far, and that no request had sent before."""

    def __init__(self) -> None:
        self._by_value: defaultdict[str, list[Origin]] = defaultdict(list)
        self._chosen: set[str] = set()

    def add(self, step: int, entry: Entry, kept: list[str]) -> None:
        """`kept` are the step's arguments that came from no response."""
        self._chosen.update(text for text in kept if not text.isdecimal())
        for text, origin in _given(step, entry):
            if text and text not in self._chosen:
                self._by_value[text].append(origin)

    def of(self, text: str, keys: Keys, entry: Entry) -> list[Origin]:
        """The likeliest origins of an argument, the newest first."""
        field = next((key for key in reversed(keys) if isinstance(key, str)), "")
        words = snake(field).split("_")
        is_id = keys[0] == "path" or words[-1] in _ID_WORDS
        before = re.search(rf"([\w-]+)/\{{{re.escape(field)}\}}", entry.item)
        things = {_thing(word) for word in words} | {_thing(before[1]) if before else ""} - {""}

        def score(origin: Origin) -> tuple[bool, ...] | None:
            *owner, last = snake(origin.field).split("_")
            is_of_it = (_thing(owner[-1]) if owner else origin.thing) in things
            is_named = _SAME.get(last, last) == _SAME.get(words[-1], words[-1])
            is_same_field = snake(origin.field) == snake(field) and (len(words) > 1 or is_of_it)
            is_made = is_id and origin.depth <= 1 and (is_named or not text.isdecimal())
            fits = last in _ID_WORDS and (is_of_it or is_same_field or is_made)
            if not (fits or _GENERATED.fullmatch(text)):
                return None
            return is_same_field, is_of_it, is_named, last == "id", origin.depth <= 1

        scored = [(rank, each) for each in self._by_value.get(text, ()) if (rank := score(each))]
        best = max((rank for rank, _ in scored), default=None)
        return [each for rank, each in reversed(scored) if rank == best]


def leaves(node: Json, keys: Keys = ()) -> Iterator[tuple[Keys, str]]:
    """Each text and number of a JSON value."""
    if isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from leaves(child, (*keys, key))
    elif node is not None and not isinstance(node, bool):
        yield keys, jsontext.as_text(node)


def _given(step: int, entry: Entry) -> Iterator[tuple[str, Origin]]:
    response = entry.response
    (text,) = put_fingerprints_in([response.text or ""], [response.fingerprints]) or [""]
    text = text or response.text or ""
    names = [each for each in entry.item.split("/") if each and "{" not in each]
    thing = _thing(names[-1]) if names else ""
    is_xml = media.format_of(text) == "xml"
    for keys, value in _in_xml(text) if is_xml else _in_json(jsontext.parse_or_text(text), ()):
        fields = [key.lstrip("@") for key in keys if isinstance(key, str)]
        transfer = {"from": "body", "expression": _xpath(keys) if is_xml else _jsonpath(keys)}
        owner = _thing(fields[-2]) if fields[1:] and fields[-2] not in ("data", "result") else thing
        depth = 1 if is_xml or owner == thing else len(fields)
        if keys:
            yield value, Origin(step, fields[-1] if fields else "id", owner, depth, transfer)
    if found := re.search(r"([^/?#]+)/?$", response.header_map().get("location", "")):
        transfer = {"from": "header", "header": "Location", "regex": "([^/?#]+)/?$"}
        yield found[1], Origin(step, "id", thing, 2, transfer)


def _in_json(node: Json, keys: Keys) -> Iterator[tuple[Keys, str]]:
    """Not the items of a longer list: next time, another may stand in the same place."""
    if isinstance(node, dict):
        for key, child in node.items():
            yield from _in_json(child, (*keys, key))
    elif not isinstance(node, list):
        yield from leaves(node, keys)
    elif len(node) == 1:
        yield from _in_json(node[0], (*keys, 0))


def _in_xml(text: str) -> Iterator[tuple[Keys, str]]:
    def below(element: ElementTree.Element, keys: Keys) -> Iterator[tuple[Keys, str]]:
        keys = (*keys, element.tag.rpartition("}")[2])
        yield keys, "" if len(element) else (element.text or "").strip()
        yield from (((*keys, f"@{k}"), v) for k, v in element.attrib.items() if "}" not in k)
        counts = Counter(child.tag for child in element)
        for child in element:
            if counts[child.tag] == 1:
                yield from below(child, keys)

    with suppress(ElementTree.ParseError):
        if "<!DOCTYPE" not in text:
            yield from below(ElementTree.fromstring(text), ())


def _jsonpath(keys: Keys) -> str:
    steps = (
        f".{key}" if isinstance(key, str) and key.isidentifier() else f"[{jsontext.dump(key)}]"
        for key in keys
    )
    return "$" + "".join(steps).replace("${", "$${")


def _xpath(keys: Keys) -> str:
    return "".join(f"/{key}" if str(key).startswith("@") else f"/*:{key}" for key in keys)


def _thing(name: str) -> str:
    """The last word, in the singular: `issue` for `issues` and for `createIssue`."""
    return re.sub(r"(ies|es|s|y|e)$", "", snake(name).rpartition("_")[2])
