"""An interface's folders, one for each operation, and what `import --update` does to it."""

from collections import defaultdict
from pathlib import Path
from typing import Any, cast

from wirebench_core.model.containers import Layout, Merge, RequestFolder, UpdateRules
from wirebench_core.model.contract import Contract, Operation
from wirebench_core.model.files import ContainerFile, InterfaceFile
from wirebench_core.project.layout import sibling_order
from wirebench_core.toolbox import files, jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.slugs import Slugs, slug

_ROWS = "operations"


class InterfaceLayout(Layout, frozen=True, kw_only=True):
    name: str = "interface"
    requests: str = "operations"
    depth: int = 0
    own_keys: tuple[str, ...] = (_ROWS,)

    def request_folders(self, container: Path, spec: ContainerFile) -> list[RequestFolder]:
        """A folder is called by its operation's key, such as `Quote-2`, unless it was renamed."""
        rows = cast(InterfaceFile, spec).operations
        names = {
            row.slug or slug(row.name): row.name
            for row in sorted(rows, key=lambda row: sibling_order(row.order, row.name))
        }
        keys = {folder for folder, name in names.items() if _is_slug_of(name, folder)}
        spare = Slugs(keys)
        parent = container / self.requests
        return [
            RequestFolder(parent / folder, name, folder if folder in keys else spare.claim(name))
            for folder, name in names.items()
        ]

    def request_name(self, operation: Operation) -> str:
        return "Request 1"

    def new_keys(self, current: JsonObject, settings: JsonObject) -> dict[str, str]:
        """Pair the old rows with the new by all but their keys.

        Operations that share a name are numbered in the contract's order, so a key can pass to
        another operation.
        """
        old_rows, new_rows = current.get(_ROWS) or [], settings.get(_ROWS, [])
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
            # With the same key and name, only something around it was renamed, such as a binding.
            keys[key] = key if unclaimed.get(key) == row.get("name") else spare.claim(key)
        return keys

    def rearrange(self, container: Path, keys: dict[str, str], settings: JsonObject) -> None:
        from wirebench_core.project import writing

        def merge_rows(document: Any) -> None:
            rows = document.get(_ROWS) or []
            new_rows = {row["slug"]: row for row in settings.get(_ROWS, [])}
            for row in rows:
                key = keys[_key_of(row)]
                wanted = {**new_rows.pop(key, {}), "slug": key}
                wanted.pop("order", None)
                writing.overlay(row, wanted)
            if new_rows:
                first = max((row.get("order") or 0 for row in rows), default=-1) + 1
                added = enumerate(new_rows.values(), first)
                rows.extend({**row, "order": order} for order, row in added)
                document[_ROWS] = rows

        _rename_folders(files.inside(container, container / self.requests), keys)
        writing.edit_file(container, container / self.file, merge_rows)


def _is_slug_of(name: str, candidate: str) -> bool:
    stem, _, number = candidate.rpartition("-")
    return slug(name) in (candidate, number.isdecimal() and stem)


def _key_of(row: Any) -> str:
    return str(row.get("slug") or slug(str(row.get("name"))))


def _rename_folders(parent: Path, keys: dict[str, str]) -> None:
    """Rename in two rounds, since two operations may swap keys."""
    moved = {old: new for old, new in keys.items() if old != new and (parent / slug(old)).exists()}
    for old, new in moved.items():
        (parent / slug(old)).rename(parent / f".{new}")
    for new in moved.values():
        (parent / f".{new}").rename(parent / new)


class WsdlUpdateRules(UpdateRules, frozen=True, kw_only=True):
    follows: tuple[str, ...] = ("definitionUrl", "targetNamespace", "wsa")

    def merge(self, current: JsonObject, old: Contract | None, new: Contract) -> Merge:
        """A new port becomes an endpoint only on a server that the project already sends to."""
        merge = super().merge(current, old, new)
        if new.settings.get("followPolicy") and "followPolicy" not in current:
            merge.settings["followPolicy"] = True
        if merge.notes.pop("endpoints", None) is None:
            return merge
        own = current.get("endpoints") or []
        urls = {endpoint.get("id"): endpoint["url"] for endpoint in own}
        servers = {_server(endpoint["url"]) for endpoint in own}
        old_ports = old.settings["endpoints"] if old else []
        added = []
        for port in new.settings["endpoints"]:
            if port in old_ports or urls.get(port["id"]) == port["url"]:
                continue
            if port["id"] not in urls and _server(port["url"]) in servers:
                added.append(port)
                outcome = "It was added to 'endpoints'."
            else:
                outcome = "The project keeps its own 'endpoints'; edit them to follow the contract."
            merge.notes[port["id"]] = (
                f"The contract's port {port['name']} is now at {port['url']}. {outcome}"
            )
        if added:
            merge.settings["endpoints"] = [*own, *added]
        return merge


def _server(url: object) -> tuple[str, ...]:
    """The scheme, host and port. A hand-written address need not be a URL that parses."""
    return tuple(str(url).split("/")[:3])
