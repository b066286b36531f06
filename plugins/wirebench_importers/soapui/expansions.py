"""Turns SoapUI's `${...}` into placeholders. One with no equivalent stops its send."""

import re
from collections.abc import Iterator
from typing import Protocol

from wirebench_core.redaction import Place
from wirebench_importers.soapui import paths
from wirebench_importers.soapui.properties import Flow, Holder, Property
from wirebench_importers.soapui.report import NoEquivalentError, Report, Scripts

_MAX_DEPTH = 16
_MAX_NESTED = 1000
"""Expansions that one expansion may lead to."""
_BRACE = re.compile(r"[{}]")
_START = re.compile(r"\$?\$\{")
_GENERATED = {
    r"(java\.util\.)?UUID\.randomUUID\(\)(\.toString\(\))?": "${$guid}",
    r"(java\.time\.)?Instant\.now\(\)(\.toString\(\))?": "${$isoTimestamp}",
}
_GETTER = re.compile(
    r"""(?:\w+\.)*?(testCase|testSuite|project)\.getPropertyValue\(\s*(["'])([^"'$]+)\2\s*\)"""
)
_MARKUP = re.compile(r"""[<"\\]|&#?\w+;""")


class Steps(Protocol):
    """What a test case adds to the properties of its levels."""

    def value(self, step: str, name: str, path: str) -> str: ...

    def search(self, name: str) -> Property | None: ...


class Expander:
    def __init__(
        self,
        report: Report,
        scripts: Scripts,
        levels: dict[str, Holder],
        flow: Flow | None = None,
        steps: Steps | None = None,
    ) -> None:
        """`levels` are by SoapUI's names, such as `TestCase`, the nearest first."""
        self.report, self.scripts, self.levels = report, scripts, levels
        self._flow, self._steps = flow, steps
        self._depth = self._nested = 0
        self._pinned: list[str] = []
        self.gaps = 0
        """How many expansions have had no value."""
        self.markup = 0
        """How many have had one that escaping would change."""

    def text(self, text: str, name: str = "", place: Place = "body") -> str:
        """With placeholders, and with no credential."""
        return self.report.clean(self.fill(text), name, place)

    def complete(self, text: str, name: str = "") -> str:
        """For a sequence's own keys, where a name with no value would stop the whole run."""
        gaps, filled = self.gaps, self.text(text, name)
        if self.gaps > gaps:
            raise NoEquivalentError(f"{filled[:80]} has no value")
        return filled

    def pin(self, filled: str) -> str:
        """An expansion for a text that already has our placeholders."""
        self._pinned.append(filled)
        return f"${{#Pinned#{len(self._pinned) - 1}}}"

    def fill(self, text: str) -> str:
        self._depth += 1
        try:
            return "".join(t if e is None else t + self._expansion(e) for t, e in _split(text))
        finally:
            self._depth -= 1

    def reference(self, found: Property, path: str = "") -> str:
        if path:
            if found.is_written:
                raise NoEquivalentError("it queries a property that a step sets")
            return self.fill(paths.text_at(found.value, path))
        if found.is_written and self._flow:
            return self._flow.read(found)
        found.is_needed = True
        self.markup += bool(_MARKUP.search(found.value))
        filled = self.fill(found.value)
        if found.depends_on_reader or "${#Sequence#" in filled:
            return self.report.clean(filled, found.name)
        return f"${{{found.key}}}"

    def named(self, text: str) -> Property | None:
        """The property that a whole text stands for."""
        whole = re.fullmatch(r"\$\{([^${}]+)\}", self.fill(text.strip()))
        return self.levels["Project"].properties.by_key.get(whole[1]) if whole else None

    def _expansion(self, body: str) -> str:
        try:
            self._nested = self._nested + 1 if self._depth > 1 else 0
            if self._depth > _MAX_DEPTH or self._nested > _MAX_NESTED:
                raise NoEquivalentError("properties refer to each other without end")
            return self._groovy(body[1:]) if body.startswith("=") else self._property(body)
        except NoEquivalentError as reason:
            shown = " ".join(self.report.code(paths.DECLARATION.sub("", body)).split())[:100]
            return self._gap(f"not imported: {shown}", f"${{{shown}}} has no equivalent: {reason}.")

    def _gap(self, name: str, message: str) -> str:
        self.gaps += 1
        self.report.lose(f"{message} What reads it errors until it has a value.", once=True)
        return "${" + re.sub(r"""[{}#$<>&"'\\]+""", " ", name).strip()[:200] + "}"

    def _groovy(self, source: str) -> str:
        code = source.strip().removesuffix(";")
        for pattern, placeholder in _GENERATED.items():
            if re.fullmatch(pattern, code):
                return placeholder
        if getter := _GETTER.fullmatch(code):
            return self._property(f"#{getter[1][0].upper()}{getter[1][1:]}#{getter[3]}")
        file = self.scripts.keep("inline", source)
        return self._gap(f"Groovy is not run: {file}", f"The Groovy in {file} is not run.")

    def _property(self, body: str) -> str:
        level, name, path = (*body.removeprefix("#").split("#", 2), "", "")[:3]
        if "${" in level + name:
            raise NoEquivalentError("its name is itself an expansion")
        if not name:
            level, name = "", level
        elif not body.startswith("#"):
            if self._steps is None:
                raise NoEquivalentError("it reads a step outside a test case")
            return self._steps.value(level, name, path)
        if level == "Pinned" and name.isdecimal() and int(name) < len(self._pinned):
            return self._pinned[int(name)]
        if level == "Env":
            return f"${{#System#{name}}}"
        if found := self._find(level, name):
            return self.reference(found, path)
        if name == "projectDir":
            return "."
        self.gaps += 1
        advice = "Add it, or pass it as --var."
        self.report.lose(f"The project has no property '{name[:80]}'. {advice}", once=True)
        return "${" + re.sub(r"[{}#$]", "_", name)[:200] + "}"

    def _find(self, level: str, name: str) -> Property | None:
        if level:
            return self.levels[level].get(name) if level in self.levels else None
        found = [self._steps.search(name) if self._steps else None]
        return next(filter(None, found + [each.get(name) for each in self.levels.values()]), None)


def _split(text: str) -> Iterator[tuple[str, str | None]]:
    """Each run of text, with the expansion after it. Expansions nest, and Groovy has braces."""
    ends: dict[int, int] = {}
    opened: list[int] = []
    for brace in _BRACE.finditer(text) if "${" in text else ():
        if brace[0] == "{":
            opened.append(brace.end())
        elif opened:
            ends[opened.pop()] = brace.start()
    done = 0
    while start := _START.search(text, done):
        end = ends.get(start.end())
        if end is None or start[0] == "$${":
            yield text[done : start.start()] + "$${", None
            done = start.end()
        else:
            yield text[done : start.start()], text[start.end() : end]
            done = end + 1
    yield text[done:], None
