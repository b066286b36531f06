"""Replaces a container's contract, and keeps all of the user's work."""

import shutil
from collections import defaultdict
from pathlib import Path
from typing import Any

from wirebench_core.contracts.importing import Importer, Written
from wirebench_core.model.contract import Contract
from wirebench_core.model.request import Container, Request
from wirebench_core.project import layout, writing
from wirebench_core.project.reading import read_file
from wirebench_core.project.staging import staged
from wirebench_core.toolbox import files, jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.slugs import Slugs, slug


class Updater(Importer):
    def update(self, container: Container, old: Contract | None) -> Written:
        """`old` is None if the contract that is replaced could not be read."""
        settings = writing.literal(self._contract.settings)
        current = read_file(container.file, JsonObject)
        keys = _new_keys(current.get("operations") or [], settings.get("operations", []))
        followed, kept = _followed(current, writing.literal(old.settings) if old else {}, settings)
        requests = self._project.requests([container])
        renamed = old.renamed_in(self._contract) if old else {}
        successors = keys | renamed
        tied = [
            (each, successors.get(key, key)) for each in requests if (key := each.operation_key)
        ]
        known = {key for _, key in tied}
        known.update(successors.get(key, key) for key in (old.operations if old else ()))
        operations = self._contract.operations.values()
        added = [each for each in operations if known.isdisjoint((each.key, *each.aliases))]
        present = {key for each in operations for key in (each.key, *each.aliases)}

        def edit(document: Any) -> None:
            document.update(followed)
            _merge_rows(document, keys, settings.get("operations", []))

        with staged(self._project.root, container.folder, replace=True) as stage:
            _remove(stage / layout.DEFINITION)
            self._write_definition(stage)
            for request, key in tied:
                link = request.spec.tied_to(key) if request.operation_key in renamed else {}
                _mark(stage, request, link, orphaned=key not in present)
            _rename_folders(files.inside(stage, stage / self._layout.requests), keys)
            writing.edit_file(stage, stage / self._layout.file, edit)
            first_order = max((each.spec.order or 0 for each in requests), default=-1) + 1
            count = self._write_requests(stage, added, first_order)
        notes = [f"The contract has another '{key}'; your own is kept." for key in kept]
        notes += [note for note in self._contract.notes if not old or note not in old.notes]
        orphans = tuple(request.path for request, key in tied if key not in present)
        return Written(container.name, container.slug, count, self._problems, notes, orphans)


def _followed(
    current: JsonObject, old: JsonObject, new: JsonObject
) -> tuple[JsonObject, list[str]]:
    """Of the settings that the contract changed: those to take, and those the user had edited."""
    changed = [
        key
        for key in new
        if key != "operations" and new[key] not in (old.get(key), current.get(key))
    ]
    taken = {key: new[key] for key in changed if current.get(key) == old.get(key)}
    return taken, [key for key in changed if key not in taken]


def _key_of(row: Any) -> str:
    return str(row.get("slug") or slug(str(row.get("name"))))


def _new_keys(old_rows: list[JsonObject], new_rows: list[JsonObject]) -> dict[str, str]:
    """The key that each of an interface's operations has from now on.

    Operations that share a name are numbered in the contract's order, so a key can pass to
    another operation. What identifies one is the rest of its row.
    """
    facts = sorted({fact for row in new_rows for fact in row} - {"slug", "order"})

    def identity(row: JsonObject) -> str:
        return jsontext.dump([row.get(fact) for fact in facts])

    successors = defaultdict(list)
    for row in reversed(new_rows):
        successors[identity(row)].append(row["slug"])
    keys = {
        _key_of(row): successors[identity(row)].pop()
        for row in old_rows
        if successors[identity(row)]
    }
    claimed = set(keys.values())
    unclaimed = {row["slug"]: row["name"] for row in new_rows if row["slug"] not in claimed}
    spare = Slugs(row["slug"] for row in new_rows)
    unpaired = {_key_of(row): row for row in old_rows if _key_of(row) not in keys}
    for key, row in unpaired.items():
        # With the same key and name, only its surroundings were renamed, such as a binding.
        keys[key] = key if unclaimed.get(key) == row.get("name") else spare.claim(key)
    return keys


def _merge_rows(document: Any, keys: dict[str, str], new_rows: list[JsonObject]) -> None:
    rows = document.get("operations") or []
    by_key = {row["slug"]: row for row in new_rows}
    for row in rows:
        key = keys[_key_of(row)]
        wanted = {**by_key.pop(key, {}), "slug": key}
        _overlay(row, {fact: value for fact, value in wanted.items() if fact != "order"})
    if by_key:
        last = max((row.get("order") or 0 for row in rows), default=-1)
        rows.extend(
            {**row, "order": last + number} for number, row in enumerate(by_key.values(), 1)
        )
        document["operations"] = rows


def _rename_folders(parent: Path, keys: dict[str, str]) -> None:
    """In two rounds, since two operations may swap keys."""
    moved = {old: new for old, new in keys.items() if old != new and (parent / slug(old)).exists()}
    for old, new in moved.items():
        (parent / slug(old)).rename(parent / f".{new}")
    for new in moved.values():
        (parent / f".{new}").rename(parent / new)


def _remove(folder: Path) -> None:
    if folder.is_symlink():
        folder.unlink()
    shutil.rmtree(folder, ignore_errors=True)


def _mark(stage: Path, request: Request, link: JsonObject, *, orphaned: bool) -> None:
    def edit(document: Any) -> None:
        _overlay(document, writing.literal(link))
        if orphaned:
            document["orphaned"] = True
        else:
            document.pop("orphaned", None)

    if request.file and (link or request.spec.orphaned != orphaned):
        writing.edit_file(stage, stage / request.file.relative_to(request.container.folder), edit)


def _overlay(document: Any, fields: JsonObject) -> None:
    """Set only the values that differ, so that the comments and keys around them stay."""
    for key, value in fields.items():
        if isinstance(value, dict) and isinstance(document.get(key), dict):
            _overlay(document[key], value)
        elif document.get(key) != value:
            document[key] = value
