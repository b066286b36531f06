"""What one import gathers on its way: secrets, losses, and the Groovy that it keeps."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from wirebench_core.model.findings import Defect
from wirebench_core.redaction import MASK
from wirebench_core.redaction.references import Place
from wirebench_core.toolbox.slugs import Slugs
from wirebench_importers.conversion.credentials import Vault
from wirebench_importers.saved import loss

_UNFILLED = "${?}"
"""Stands for the `?` of a sample envelope, which is no credential."""
_QUOTED = r"""(?P<quote>["'])(?P<value>(?:(?!(?P=quote))[^\n$]){1,200})(?P=quote)"""
_NAMED = re.compile(rf"""(?<![\w-])(?P<name>[\w-]++)["']?\s*+[=:,(]\s*+(?={_QUOTED})""")
_DATABASE = re.compile(rf"(?:newInstance|getConnection)\s*\((?:[^,\n]*+,){{2}}\s*(?={_QUOTED})")


class NoEquivalentError(Exception):
    """Its text says what cannot be carried over. The step or assertion becomes a `todo`."""


class Report:
    def __init__(self, vault: Vault) -> None:
        self.vault = vault
        self.losses: dict[Defect, None] = {}
        self.sent: set[tuple[str, str]] = set()
        """Each text that holds a placeholder, with the name that it stands under."""

    @contextmanager
    def at(self, where: str) -> Iterator[None]:
        outer, self.vault.where = self.vault.where, where
        try:
            yield
        finally:
            self.vault.where = outer

    def lose(self, message: str) -> None:
        self.losses[loss(self.vault.masked(message), self.vault.where)] = None

    def clean(self, text: str, name: str = "", place: Place = "body") -> str:
        """The text, with a secret in place of each credential."""
        if "${" in text:
            self.sent.add((name, text))
        guarded = text.replace(">?<", f">{_UNFILLED}<")
        return text and self.vault.clean(guarded, name, place).replace(_UNFILLED, "?")

    def code(self, source: str) -> str:
        """A script, with each credential masked."""
        named = (m for m in _NAMED.finditer(source) if self._is_credential(m["value"], m["name"]))
        spans = {found.span("value") for found in (*named, *_DATABASE.finditer(source))}
        for start, end in sorted(spans, reverse=True):
            source = source[:start] + MASK + source[end:]
        return self.vault.masked(source)

    def _is_credential(self, value: str, name: str) -> bool:
        return self.vault.is_credential(value, name)


class Scripts:
    """The files that keep the Groovy of one sequence, container or mock."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._stems = Slugs()
        self._names: dict[str, str] = {}
        """By the source."""

    def keep(self, name: str, source: str) -> str:
        """Returns the name of its file."""
        if source not in self._names:
            self._names[source] = f"{self._stems.claim(name)}.groovy"
        return self._names[source]

    def files(self, folder: str) -> dict[str, str]:
        code = self._report.code
        return {f"{folder}/{name}": code(source) for source, name in self._names.items()}
