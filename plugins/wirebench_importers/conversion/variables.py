"""Turns `{{name}}` into the placeholder that gives the same value."""

import re
from collections.abc import Mapping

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
    def __init__(self, *, is_live: bool) -> None:
        """Text that `is_live` has our placeholders already."""
        self._is_live = is_live
        self.captured: set[str] = set()
        """Those that a request before this one takes from its response."""
        self.renamed: dict[str, str] = {}
        self.local: Mapping[str, str] = {}
        """The values that this request and its folders give."""

    def fill(self, text: str, holders: tuple[str, ...] = ()) -> str:
        if self._is_live:
            return text
        pieces = VARIABLE.split(text)
        pieces[::2] = [each.replace("${", "$${") for each in pieces[::2]]
        for at in range(1, len(pieces), 2):
            # `$` and `${price}` side by side would spell an escape.
            pieces[at] = self._placeholder(pieces[at].strip(), holders)
            if pieces[at - 1].endswith("$") and pieces[at].startswith("${"):
                pieces[at - 1] = pieces[at - 1][:-1] + "${dollar}"
        return "".join(pieces)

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
        return f"${{{_GENERATED.get(name) or self.renamed.get(name, name)}}}"
