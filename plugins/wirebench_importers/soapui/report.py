"""What one import gathers on its way: secrets, losses, and the Groovy that it keeps."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from wirebench_core.model.findings import Defect
from wirebench_core.redaction import MASK, Place
from wirebench_core.toolbox.slugs import Slugs
from wirebench_core.toolbox.xmltext import Element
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
        self._losses: dict[tuple[str, str], dict[str, None]] = {}
        """The places of each message."""
        self.sent: set[tuple[str, str]] = set()
        """Each text that holds a placeholder, with the name that it stands under."""

    @contextmanager
    def at(self, where: str) -> Iterator[None]:
        outer, self.vault.where = self.vault.where, where
        try:
            yield
        finally:
            self.vault.where = outer

    def lose(self, message: str, *, once: bool = False) -> None:
        """With `once`, one fix mends it everywhere, so its further places are only counted."""
        where = self.vault.where
        self._losses.setdefault((message, "" if once else where), {})[where] = None

    def losses(self) -> Iterator[Defect]:
        for (message, _), (first, *others) in self._losses.items():
            where = first + (f", and {len(others):,} more" if others else "")
            yield loss(self.vault.masked(message), where)

    def clean(self, text: str, name: str = "", place: Place = "body") -> str:
        """The text, with a secret in place of each credential."""
        if "${" in text:
            self.sent.add((name, text))
        guarded = text.replace(">?<", f">{_UNFILLED}<")
        return text and self.vault.clean(guarded, name, place).replace(_UNFILLED, "?")

    def code(self, source: str) -> str:
        """A script, with each credential masked."""
        named = (
            m for m in _NAMED.finditer(source) if self.vault.is_credential(m["value"], m["name"])
        )
        spans = {found.span("value") for found in (*named, *_DATABASE.finditer(source))}
        for start, end in sorted(spans, reverse=True):
            source = source[:start] + MASK + source[end:]
        return self.vault.masked(source)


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

    def keep_all(self, name: str, element: Element) -> None:
        """The scripts inside something that is not carried over."""
        for each in element.iter("{*}script", "{*}scriptText"):
            if (each.text or "").strip():
                self.keep(name, each.text or "")

    def files(self, folder: str) -> dict[str, str]:
        code = self._report.code
        return {f"{folder}/{name}": code(source) for source, name in self._names.items()}
