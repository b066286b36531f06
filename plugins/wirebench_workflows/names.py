"""Guesses what a field is for from its name. Names only break ties or add caution; data decides."""

import re
from functools import lru_cache
from typing import Literal

from wirebench_core.toolbox.identifiers import words_of
from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows.machine import values

_PLAIN = re.compile(r"[^\W\d]+([-. :/]+[^\W\d]+){0,5}")
_FILLER = frozenset(
    {"body", "path", "query", "headers", "text", "result", "x", "the"}
    | {"get", "post", "put", "patch", "delete"}
)
_SYNONYMS = {"qty": "quantity", "no": "id", "number": "id", "ref": "id", "location": "id"}
_FLAGS = frozenset(
    {"active", "enabled", "disabled", "archived", "deleted", "suspended", "locked", "blocked"}
    | {"protected", "pinned", "hidden", "draft", "prerelease", "merged", "closed", "cancelled"}
    | {"fork", "mirror", "admin", "writable", "pull", "request", "on", "hold", "exempt"}
)

_KEYS = frozenset({"id", "email", "login", "username", "sku", "code", "key", "reference"})
STATE = frozenset(
    {"status", "state", "phase", "stage", "outcome", "decision", "verdict", "action"}
    | {"ok", "success", "valid"}
)
PAGING = frozenset({"page", "offset", "cursor", "next", "more", "continuation", "marker", "after"})
FAULTS = frozenset(
    {"missing", "invalid", "required", "error", "problem", "violation", "issue", "field"}
)
FRESH = frozenset({"idempotency", "nonce", "correlation", "trace"})
WHOLE = frozenset({"id", "quantity", "count", "page", "limit"})


@lru_cache(maxsize=8192)
def words(name: str) -> frozenset[str]:
    """The words of a name or a path, in lower case and in the singular."""
    singular = (_singular(word) for word in words_of(name) if word not in _FILLER)
    return frozenset(_SYNONYMS.get(word, word) for word in singular)


@lru_cache(maxsize=8192)
def last_name(path: str) -> str:
    """The last key of a path that is no index."""
    keys = [key for key in values.keys_of(path) if key and not key.lstrip("-").isdigit()]
    return keys[-1] if keys else ""


def key_words(path: str) -> frozenset[str]:
    return words(last_name(path))


def thing(step: str, path: str) -> str:
    """What a list in a step's reply holds, such as `label`."""
    name = last_name(path)
    if name in ("", "body", "results", "items", "data", "rows"):
        name = [part for part in step.split("/") if part and "{" not in part][-1]
    return " ".join(_singular(word) for word in words_of(name) if word not in _FILLER) or "item"


def _singular(word: str) -> str:
    return re.sub(r"(?<=..[^su])s$", "", word)


def is_state_field(path: str) -> bool:
    """Whether a field's name suggests that it reports a state, as `status` does."""
    name = last_name(path)
    return name.lower() in ("code", "result") or bool(words(name) & STATE)


def tells_kind(path: str, value: Json) -> bool:
    """Whether a field may set its record apart from others: by a state, a type or a flag."""
    if isinstance(value, bool) or value is None:
        return key_words(path) - {"is"} <= _FLAGS and bool(key_words(path))
    return is_plain(value) and (is_state_field(path) or last_name(path) in ("type", "kind"))


def paging_role(path: str) -> Literal["page", "pages", "size", "total"] | None:
    """What a number says about a listing: this page, how many, their size, or all rows."""
    name = key_words(path)
    if name & {"limit", "size", "per"} or (name & {"max"} and "page" not in name):
        return "size"
    if "page" in name:
        many = name & {"total", "count", "last", "max", "num"} or path.lower().endswith("pages")
        return "pages" if many else "page"
    return "total" if name & {"total", "count"} else None


def is_plain(value: Json) -> bool:
    """Whether a value is a few words with no digit, like an enumeration's and unlike an id."""
    return isinstance(value, str) and len(value) <= 60 and bool(_PLAIN.fullmatch(value))


def is_name(path: str, value: Json) -> bool:
    """Whether a field of a row is one by which a task may know that row."""
    is_word = is_plain(value) and " " not in value and last_name(path) != "description"
    is_named = isinstance(value, str) and last_name(path) in ("name", "title")
    return path.count("/") < 2 and (is_word or is_named)


def is_key(path: str) -> bool:
    """Whether a field of a row, or with no path the item itself, may be what identifies it."""
    return not path or bool(key_words(path) & _KEYS)


def is_distinctive(value: Json) -> bool:
    """Whether a value is unlikely to turn up in two places by chance."""
    text = values.text_of(value)
    if text is None:
        return not values.is_empty(value)
    if isinstance(value, bool):
        return False
    if values.number_of(value) is None:
        return len(text) >= 2
    return len(text) >= 3 and len(text.strip("0.")) >= 2


def camel(name: str) -> str:
    first, *rest = words_of(name) or ["value"]
    return "".join([first, *map(str.capitalize, rest)])


def kebab(name: str) -> str:
    return "-".join(words_of(name)) or "step"
