"""Turns `{{name}}` into the placeholder that gives the same value."""

import re
from collections.abc import Mapping

from wirebench_core.toolbox.templates import PLACEHOLDER

VARIABLE = re.compile(r"\{\{([^{}\n]{1,200})\}\}")

_DEPTH = 8
_LONGEST = 1_000_000
_SYSTEM = re.compile(r"(?:process\.env\.|\$processEnv +%?|\$dotenv +%?|\$env\.)(\w+)")
_RANDOM_INTEGER = re.compile(r"\$random(?:Int +(-?\d+) +(-?\d+)|\.integer\((-?\d+), *(-?\d+)\))")
_GENERATED = {
    "$uuid": "$guid",
    "$random.uuid": "$guid",
    "$random.email": "$email",
    "$datetime iso8601": "$isoTimestamp",
}


class Variables:
    def __init__(self, *, is_live: bool, suffix: str = "") -> None:
        """Text that `is_live` has our placeholders already. `suffix` is the vault's."""
        self._is_live = is_live
        self._suffix = suffix
        self.captured: set[str] = set()
        """Those that a request before this one takes from its response."""
        self.renamed: dict[str, str] = {}
        self.local: Mapping[str, str] = {}
        """The values that this request and its folders give."""

    def fill(self, text: str, holders: tuple[str, ...] = ()) -> str:
        if self._is_live:
            return PLACEHOLDER.sub(lambda used: self._own(used[1]) if used[1] else used[0], text)
        pieces = VARIABLE.split(text)
        filled = [self._placeholder(name.strip(), holders) for name in pieces[1::2]]
        return joined(pieces[::2], filled)

    def _own(self, name: str) -> str:
        name = self.renamed.get(name, name)
        if self._suffix and name.startswith("#"):
            name = name.replace("#", "_")
        return f"${{{name}{self._suffix * name.startswith('secret:')}}}"

    def _placeholder(self, name: str, holders: tuple[str, ...]) -> str:
        if name in self.captured:
            return f"${{#Sequence#{name}}}"
        if name in self.local and name not in holders and len(holders) < _DEPTH:
            value = self.fill(self.local[name], (*holders, name))
            if len(value) <= _LONGEST:
                return value
        if system := _SYSTEM.fullmatch(name):
            return f"${{#System#{system[1]}}}"
        if bounds := _RANDOM_INTEGER.fullmatch(name):
            low, high = map(int, filter(None, bounds.groups()))
            return f"${{$randomInt({low}, {high - 1})}}"
        return self._own(_GENERATED.get(name, name))


def joined(texts: list[str], placeholders: list[str]) -> str:
    """Literal texts, with a placeholder between each two."""
    pieces: list[str] = []
    for text, placeholder in zip(texts, [*placeholders, ""], strict=True):
        text = text.replace("${", "$${")
        # `$` and `${price}` side by side would spell an escape.
        if text.endswith("$") and placeholder.startswith("${"):
            text = text[:-1] + "${dollar}"
        pieces += (text, placeholder)
    return "".join(pieces)
