"""Knows this process's secrets, and masks them in whatever is about to leave it."""

import os
from collections.abc import Callable
from typing import Any, TypeVar

from msgspec import Struct, structs

from wirebench_core.redaction.masker import Masker
from wirebench_core.redaction.names import Names
from wirebench_core.redaction.secrets import Secrets
from wirebench_core.redaction.shapes import MIN_SECRET_LENGTH
from wirebench_core.redaction.spans import masked
from wirebench_core.toolbox import jsontext

SECRET_PREFIX = "WIREBENCH_SECRET_"
TOKEN_VARIABLE = "WIREBENCH_MCP_TOKEN"

_VOCABULARY = frozenset(
    {"id", "history_id", "at", "kind", "outcome", "status", "type", "code", "format", "language"}
    | {"tool", "operation"}
)
"""Our own words, and names to call by, which a secret such as "pass" must not garble."""

_Value = TypeVar("_Value")


class Redactor:
    def __init__(self) -> None:
        self.names = Names()
        self._secrets = Secrets()
        for name, value in os.environ.items():
            is_secret = name.startswith(SECRET_PREFIX) or name == TOKEN_VARIABLE
            if is_secret and len(value) >= MIN_SECRET_LENGTH:
                self._secrets.preload(value)
        self.used = self._secrets.used

    def conceal(self, value: str, *, permanent: bool = False) -> None:
        """Mask a value from now on. `permanent` marks one of the user's own, now in use."""
        self._secrets.add(value, permanent=permanent)

    def masker(self) -> Masker:
        """Start on the messages of one exchange."""
        return Masker(self.names, self._secrets)

    def text(self, text: str) -> str:
        return masked(text, self._secrets.index.spans(text))

    def result(self, result: _Value) -> _Value:
        """Mask the secrets in every string of a Struct or a JSON value."""
        if not self._secrets.index or not self._secrets.index.spans(jsontext.dump(result)):
            return result
        cleaned: _Value = _without(result, self.text)
        return cleaned


def _without(node: Any, mask: Callable[[str], str]) -> Any:
    if isinstance(node, str):
        return mask(node)
    if isinstance(node, Struct):
        fields = structs.asdict(node).items()
        changed = {
            name: _without(value, mask)
            for name, value in fields
            if not (name in _VOCABULARY and isinstance(value, str))
        }
        return structs.replace(node, **changed)
    if isinstance(node, dict):
        return {key: _without(value, mask) for key, value in node.items()}
    if type(node) is jsontext.Folded:
        return node.changed(lambda members: _without(members, mask))
    if type(node) in (list, tuple):
        return type(node)(_without(item, mask) for item in node)
    return node
