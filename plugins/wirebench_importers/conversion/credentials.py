"""Takes the credentials out of what is imported, and names a secret for each."""

import re
from collections.abc import Callable, Iterable
from urllib.parse import unquote

from wirebench_core.redaction import MASK, Masker, Place, is_distinctive, with_references
from wirebench_core.toolbox.templates import PLACEHOLDER

REFERENCE = re.compile(r"\$\{secret:(\w+)\}")

_PROBE = re.compile(r"(?:\w+ )?probe-(\d+)x")
_KEY_LENGTH = 8
"""Known values are looked up by their start. No shorter value is distinctive."""


def secret_name(name: str) -> str:
    """`X-ApiKey` gives X_API_KEY."""
    words = re.findall(r"[A-Z]+(?![a-z])\d*|[A-Za-z][a-z]*\d*|\d+", name)
    joined = "_".join(words).upper()[:60].rstrip("_") or "SECRET"
    return joined if joined[0].isalpha() else f"S_{joined}"


class Vault:
    def __init__(self, masker: Callable[[], Masker], prefix: str, suffix: str = "") -> None:
        """`prefix` starts each name, so that two services never share a secret by chance."""
        self.suffix = suffix
        """Ends each name in an agent's import, which may reach no secret of another use."""
        self._masker = masker
        self._prefix = secret_name(prefix)[:24].rstrip("_")
        self._names: dict[str, str] = {}
        """By the credential's value."""
        self._by_start: dict[str, list[str]] = {}
        self._counts: dict[str, int] = {}
        self.secrets: dict[str, str] = {}
        """Where each is used first, by name."""
        self.where = ""
        """The item that is being converted."""

    @property
    def holds_values(self) -> bool:
        return bool(self._by_start)

    def secret(self, name: str, value: str) -> str:
        """The secret for a value. The same value always gets the same one."""
        if value not in self._names:
            base = f"{self._prefix}_{secret_name(name or 'token')}"
            self._counts[base] = count = self._counts.get(base, 0) + 1
            self.variable(base if count == 1 else f"{base}_{count}", value, name)
        return self._names[value]

    def variable(self, name: str, value: str = "", label: str = "") -> str:
        """The secret that takes the place of a variable. Each environment may set its own."""
        self.secrets.setdefault(own := self.name_of(name), f"{label or name} in {self.where}")
        if value and value not in self._names:
            self._names[value] = own
            if is_distinctive(value):
                self._by_start.setdefault(value[:_KEY_LENGTH], []).append(value)
        return own

    def name_of(self, variable: str) -> str:
        bare = variable.removesuffix(self.suffix)
        return (bare if re.fullmatch(r"[A-Z][A-Z\d_]*", bare) else secret_name(bare)) + self.suffix

    def scratch(self) -> "Vault":
        """One whose secrets nobody is asked to set."""
        return Vault(self._masker, self._prefix)

    def clean(
        self, text: str, name: str = "", place: Place = "body", *, is_encoded: bool = False
    ) -> str:
        """The text, with `${secret:...}` for each credential. `name` is what it stands under."""

        def refer(name: str, value: str) -> str:
            plain = unquote(value) if is_encoded or place == "url" else value
            return f"${{secret:{self.secret(name, plain)}}}"

        return self.without_known(with_references(self._masker(), text, refer, name, place))

    def is_credential(self, text: str, name: str) -> bool:
        return with_references(self._masker(), text, lambda *_: "\0", name, "body") == "\0"

    def is_secret_name(self, name: str) -> bool:
        return self.is_credential("x7Kq2mZp9RtV", name)

    def masked(self, text: str) -> str:
        """For a name or a description, which no secret can fill."""
        shown = with_references(self._masker(), text, lambda *_: MASK, "", "body")
        return (
            shown if (known := self.without_known(shown)) == shown else REFERENCE.sub(MASK, known)
        )

    def without_known(self, text: str) -> str:
        """A credential is one also where no name gives it away, as in a path."""
        pieces, done = list[str](), 0
        starts = self._by_start
        for at in range(len(text) - _KEY_LENGTH + 1) if starts else ():
            if text[at : at + _KEY_LENGTH] in starts and at >= done:
                values = starts[text[at : at + _KEY_LENGTH]]
                value = max((v for v in values if text.startswith(v, at)), key=len, default="")
                if value and not _is_in_a_placeholder(text, at):
                    pieces += (text[done:at], f"${{secret:{self._names[value]}}}")
                    done = at + len(value)
        return "".join(pieces) + text[done:]

    def variables_as_credentials(self, texts: Iterable[tuple[str, str]]) -> set[str]:
        """The placeholders that stand where a credential belongs. Each text comes with its name."""
        names: list[str] = []
        used: set[str] = set()

        def probe(match: re.Match[str]) -> str:
            names.append(match[1] or "")
            return f"probe-{len(names) - 1}x"

        def note(name: str, value: str) -> str:
            if (found := _PROBE.fullmatch(value)) and int(found[1]) < len(names):
                used.add(names[int(found[1])])
            return ""

        for name, text in set(texts):
            if "${" in text:
                place: Place = "row" if name else "body"
                with_references(self._masker(), PLACEHOLDER.sub(probe, text), note, name, place)
        return used


def _is_in_a_placeholder(text: str, at: int) -> bool:
    start = max(at - 258, 0)
    return text.rfind("${", start, at) > text.rfind("}", start, at)
