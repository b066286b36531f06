"""Decides which scripts of a suite become plain, and which stay scripts."""

import json
import re
from collections.abc import Iterator, Mapping

from msgspec import Struct

from wirebench_importers.saved import Folder, Level, Request, Script, Suite
from wirebench_importers.scripts.asserts import test_of
from wirebench_importers.scripts.plain import Plain, plain_of
from wirebench_importers.scripts.syntax import tokens

_ASSIGNMENT = re.compile(r"""\.set\w*\(\s*["'`]([^"'`\n]+)["'`]\s*,""")
_WORD = re.compile(r"[\w-]+")


class Planned(Struct, frozen=True):
    plain: list[Plain]
    attached: list[Script]


class Plan:
    """A variable that a remaining script reads or sets is left to scripts altogether.

    Otherwise it would have one value in the sequence, and another for the script.
    """

    def __init__(self, suite: Suite) -> None:
        self.mentioned: set[str] = set()
        """The words of the scripts that stay."""
        self.assigned: set[str] = set()
        """The variables that any script sets."""
        self._found: dict[int, list[tuple[Script, Plain | None]]] = {}
        self._setters: dict[str, list[Script]] = {}
        self._stay: set[int] = set()
        self._read(suite.root, {})
        waiting = [s for each in self._found.values() for s, plain in each if plain is None]
        waiting += [s for name in self.mentioned for s in self._setters.pop(name, ())]
        while waiting:
            self._stay.add(id(script := waiting.pop()))
            words = set(_WORD.findall(script.code)) - self.mentioned
            self.mentioned |= words
            # A sequence would not follow a script's jumps.
            names = list(self._setters) if "setNextRequest" in words else words
            waiting += [each for name in names for each in self._setters.pop(name, ())]

    def of(self, level: Level) -> Planned:
        found = self._found[id(level)]
        return Planned(
            [plain for script, plain in found if plain and id(script) not in self._stay],
            [script for script, _ in found if id(script) in self._stay],
        )

    def _read(self, level: Level, local: Mapping[str, str]) -> None:
        scripts = _scripts_of(level, local)
        found = [(s, None if s.phase == "pre" else plain_of(s.code)) for s in scripts]
        self._found[id(level)] = found
        sets: set[str] = set()
        for script, plain in found:
            self.assigned.update(_ASSIGNMENT.findall(script.code))
            for name in plain.sets if plain else ():
                self._setters.setdefault(name, []).append(script)
                sets.add(name)
            # Assertions are checked before transfers, so they would see the old value.
            if plain and (early := plain.reads & sets):
                self.mentioned |= early
        for item in level.items if isinstance(level, Folder) else ():
            own = {row.name: row.value for row in item.variables if row.enabled}
            self._read(item, {**local, **own})


def _scripts_of(level: Level, local: Mapping[str, str]) -> Iterator[Script]:
    """In the order in which they run."""
    scripts = [s for s in level.scripts if any(t.kind != "comment" for t in tokens(s.code))]
    for row in level.captures:
        if row.enabled and row.value.strip():
            yield Script("post", f"bru.setVar({json.dumps(row.name)}, {row.value});")
    yield from (script for script in scripts if script.phase != "tests")
    for row in level.asserts if isinstance(level, Request) else ():
        if row.enabled:
            yield Script("tests", test_of(row, local))
    yield from (script for script in scripts if script.phase == "tests")
