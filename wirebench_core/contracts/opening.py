"""Finds the contract at a path or a URL, and has its protocol compile it."""

from collections.abc import Callable, Container, Sequence
from pathlib import Path

from msgspec import Struct

from wirebench_core.contracts.access import Access
from wirebench_core.contracts.fetching import FetchedSource
from wirebench_core.errors import UsageError, WirebenchError
from wirebench_core.model.collection import CollectedContract
from wirebench_core.model.contract import Contract, Document
from wirebench_core.plugins import Plugins
from wirebench_core.redaction import Redactor
from wirebench_core.toolbox import http
from wirebench_core.toolbox.files import local_path


class Opener(Struct, frozen=True):
    plugins: Plugins
    client: http.Client
    redactor: Redactor
    readable: Callable[[Path], Path]
    access: Access | None = None

    def contract_in(self, source: FetchedSource) -> tuple[FetchedSource, Contract]:
        """A folder that no protocol reads as a whole stands for the one contract in it."""
        if document := self.plugins.find_contract(source):
            source.start_at(document)
        if contract := self.plugins.compile(source):
            return source, contract
        if source.root is None and source.location.startswith("file:"):
            return self._only_contract_in(local_path(source.location))
        raise self._unknown_format(source.location, _what_it_is(source))

    @property
    def _suffixes(self) -> Container[str]:
        return {suffix for each in self.plugins.protocols.values() for suffix in each.suffixes}

    def fetch(self, address: str, held: Sequence[Document] = ()) -> FetchedSource:
        suffixes, access = self._suffixes, self.access or Access(self.client)
        askers = [
            it.ask_for_contract for it in self.plugins.protocols.values() if it.ask_for_contract
        ]
        return FetchedSource(address, access, self.redactor, suffixes, self.readable, held, askers)

    def embedded(self, documents: Sequence[Document]) -> CollectedContract:
        """Compile a contract from copies of its documents, the root first. Nothing is fetched."""
        source = self.fetch(documents[0].location, documents)
        if contract := self.plugins.compile(source):
            return CollectedContract(source, contract)
        raise self._unknown_format(source.location, _what_it_is(source))

    def _only_contract_in(self, folder: Path) -> tuple[FetchedSource, Contract]:
        """A file that another contract refers to is a part of that one."""
        found: dict[Path, tuple[FetchedSource, Contract] | WirebenchError] = {}
        parts: set[str] = set()
        for path in sorted(folder.glob("[!.]*")):
            is_candidate = path.suffix.lower() in self._suffixes and path.is_file()
            if not is_candidate or path.as_uri() in parts:
                continue
            try:
                source = self.fetch(str(path))
                if contract := self.plugins.compile(source):
                    found[path] = source, contract
                    parts.update(source.kept.keys() - {source.location})
            except WirebenchError as error:
                found[path] = error
        roots = [path for path in found if path.as_uri() not in parts]
        if not roots:
            raise self._unknown_format(str(folder), "is a folder with no contract at its top")
        if len(roots) > 1:
            names = ", ".join(path.name for path in roots[:5])
            raise UsageError(
                "invalid-input",
                f"{folder} holds {len(roots)} contracts. Name one, such as {names}.",
            )
        only = found[roots[0]]
        if isinstance(only, WirebenchError):
            raise only
        return only

    def _unknown_format(self, location: str, what: str) -> UsageError:
        return UsageError(
            "unknown-format",
            f"{location} {what}. Name the contract's own file or URL; "
            f"the active protocols are {', '.join(self.plugins.protocols) or 'none'}.",
        )


def _what_it_is(source: FetchedSource) -> str:
    if source.root is None:
        return "is an address that no active plugin can fetch"
    start = source.root.content[:2000].lower()
    if not start.strip():
        return "is empty"
    if b"<html" in start or b"<!doctype html" in start:
        return "is a web page, such as a login or a viewer, and not the contract itself"
    return "is not a contract in any format that the active plugins read"
