"""Replaces a container's contract, and keeps all of the user's work."""

import shutil
from pathlib import Path
from typing import Any

from msgspec import structs

from wirebench_core.contracts.catalog import Catalog
from wirebench_core.contracts.definition import FORMER_ADDRESSES, StoredSource, addresses_in
from wirebench_core.contracts.importing import Importer, Written
from wirebench_core.contracts.samples import settled_digest
from wirebench_core.model.contract import Contract
from wirebench_core.model.request import Container, Request
from wirebench_core.project import layout, writing
from wirebench_core.project.reading import read_file
from wirebench_core.project.staging import staged
from wirebench_core.toolbox.jsontext import JsonObject


class Updater(Importer):
    def update(self, container: Container, old: Contract | None, catalog: Catalog) -> Written:
        """Replace the contract. `old` is None if the one that is replaced could not be read."""
        requests = self._project.requests([container])
        with staged(self._project.root, container.folder, replace=True) as stage:
            self._replace_definition(stage, old)
            current = read_file(stage / self._layout.file, JsonObject)
            notes = self._merge_settings(stage, current, old)

            settings = writing.literal(self._contract.settings)
            keys = self._layout.new_keys(current, settings)
            renamed = old.renamed_in(self._contract) if old else {}
            successors = keys | renamed
            tied = [
                (request, successors.get(key, key))
                for request in requests
                if (key := request.operation_key)
            ]
            operations = self._contract.operations.values()
            present = {key for each in operations for key in (each.key, *each.aliases)}
            for request, key in tied:
                link = request.spec.tied_to(key) if request.operation_key in renamed else {}
                if digest := settled_digest(request, self._project, catalog):
                    link = {**link, "sampleDigest": digest}
                _mark(stage, request, link, orphaned=key not in present)
            self._layout.rearrange(stage, keys, settings)

            known = {key for _, key in tied}
            known.update(successors.get(key, key) for key in (old.operations if old else ()))
            added = [each for each in operations if known.isdisjoint((each.key, *each.aliases))]
            first_order = max((request.spec.order or 0 for request in requests), default=-1) + 1
            count = self._write_requests(stage, added, first_order)
        notes += [note for note in self._contract.notes if not old or note not in old.notes]
        orphans = tuple(request.path for request, key in tied if key not in present)
        return Written(container.name, container.slug, count, self._problems, notes, orphans)

    def _replace_definition(self, stage: Path, old: Contract | None) -> None:
        folder = stage / layout.DEFINITION
        fetched = self._contract
        earlier = [old.settings, StoredSource(folder).manifest.get(FORMER_ADDRESSES)] if old else []
        gone = sorted(addresses_in(earlier) - addresses_in(fetched.settings))
        former = {FORMER_ADDRESSES: gone} if gone else {}
        if folder.is_symlink():
            folder.unlink()
        shutil.rmtree(folder, ignore_errors=True)
        inherited = self._protocol.update_rules.manifest(old, fetched) if old else {}
        self._write_definition(stage, {**fetched.manifest, **inherited, **former})
        if inherited:
            self._contract = self._plugins.compile(StoredSource(folder), fetched.kind) or fetched
        self._cache_contract(stage)

    def _merge_settings(self, stage: Path, current: JsonObject, old: Contract | None) -> list[str]:
        """Edit the container's file, and return notes on what it does not follow."""

        def as_written(contract: Contract) -> Contract:
            own = self._layout.own_keys
            settings = {key: value for key, value in contract.settings.items() if key not in own}
            return structs.replace(contract, settings=writing.literal(settings))

        rules = self._protocol.update_rules
        merge = rules.merge(current, as_written(old) if old else None, as_written(self._contract))
        if merge.settings:
            file = stage / self._layout.file
            writing.edit_file(stage, file, lambda document: _replace(document, merge.settings))
        return list(merge.notes.values())


def _replace(document: Any, settings: JsonObject) -> None:
    """Set keys. A list that only grows is extended, so that the comments in it stay."""
    for key, value in settings.items():
        held = document.get(key)
        if isinstance(held, list) and isinstance(value, list) and value[: len(held)] == held:
            held.extend(value[len(held) :])
        else:
            document[key] = value


def _mark(stage: Path, request: Request, link: JsonObject, *, orphaned: bool) -> None:
    def edit(document: Any) -> None:
        writing.overlay(document, writing.literal(link))
        if orphaned:
            document["orphaned"] = True
        else:
            document.pop("orphaned", None)

    if request.file and (link or request.spec.orphaned != orphaned):
        writing.edit_file(stage, stage / request.file.relative_to(request.container.folder), edit)
