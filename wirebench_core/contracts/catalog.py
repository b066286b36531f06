"""The project's operations, found by ref or by tool name."""

import re
import threading
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from wirebench_core.contracts import cache, naming
from wirebench_core.contracts.definition import (
    MANIFEST,
    StoredSource,
    content_digest,
    definition_contents,
)
from wirebench_core.errors import ProjectError, RefusedError, UsageError, WirebenchError, near_names
from wirebench_core.model.contract import Contract, Operation, OperationEntry
from wirebench_core.model.request import Container, Request
from wirebench_core.plugins import Plugins
from wirebench_core.project import layout
from wirebench_core.project.project import Project
from wirebench_core.project.requests import Ancestry
from wirebench_core.project.selection import at_path, refuse_broken

if TYPE_CHECKING:
    from wirebench_core.schemas.check import Checker
    from wirebench_core.schemas.keywords import Schema

__all__ = ["Catalog", "Listed", "Target"]

_PASSWORD_FORMAT = rb"format(?:\W++password|: ++[*&!])"
"""A YAML alias or tag may stand for the word. So may a file in UTF-16, which has zero bytes."""


class Listed(Struct, frozen=True):
    """An operation as lists show it; its schemas are not yet read."""

    container: Container
    entry: OperationEntry
    tool: str | None

    @property
    def ref(self) -> str:
        return f"{self.container.name}/{self.entry.key}"

    @property
    def refs(self) -> list[str]:
        """Every spelling of `ref`, its own last."""
        return [f"{self.container.name}/{key}" for key in (*self.entry.aliases, self.entry.key)]

    def is_selected(self, selectors: Iterable[str] | None) -> bool:
        """Whether `--tools` takes it: by its container, by `CONTAINER/TAG`, or by a glob."""
        if selectors is None:
            return True
        names = (self.container.name, self.container.slug)
        spellings = {*names, *(f"{name}/{tag}" for name in names for tag in self.entry.tags)}
        return any(each in spellings or fnmatchcase(self.tool or "", each) for each in selectors)


class Target(Listed, frozen=True):
    """An operation, ready to be called."""

    contract: Contract
    operation: Operation

    @property
    def input(self) -> "Schema":
        """The schema of a call's arguments. It requires no header that the container shares."""
        return self.operation.input_beside(self._shared_headers)

    @property
    def _shared_headers(self) -> tuple[str, ...]:
        return tuple(row.name for row in Ancestry.of(self.container).headers)

    @property
    def checker(self) -> "Checker":
        """Checks the operation's arguments."""
        from wirebench_core.schemas.check import Checker

        return self.contract.once(
            (Checker, self.operation.key, *self._shared_headers),
            lambda: Checker(self.input, self.contract.definitions),
        )


class Catalog:
    def __init__(self, project: Project, plugins: Plugins) -> None:
        self._project = project
        self._plugins = plugins
        self._lock = threading.RLock()
        self._compiled: dict[str, cache.Compiled] = {}
        self._cache_files: dict[str, Path] = {}
        self._listed: dict[str, list[Listed]] = {}
        self._found: dict[str, Target] = {}
        self._has_contract: dict[str, bool] = {}
        self._may_mark_passwords: dict[str, bool] = {}

    def has_contract(self, container: Container) -> bool:
        if container.slug not in self._has_contract:
            has_copy = (container.folder / layout.DEFINITION / MANIFEST).exists()
            self._has_contract[container.slug] = has_copy and self._plugins.imports(container.kind)
        return self._has_contract[container.slug]

    def may_mark_passwords(self, container: Container) -> bool:
        """Whether its contract's text could say `format: password`. It compiles nothing."""
        if container.slug not in self._may_mark_passwords:
            contents = definition_contents(self._project.root, container.folder / layout.DEFINITION)
            self._may_mark_passwords[container.slug] = any(
                b"\0" in content or re.search(_PASSWORD_FORMAT, content) for _, content in contents
            )
        return self._may_mark_passwords[container.slug]

    def source(self, container: Container) -> StoredSource:
        """The documents of a container's contract."""
        return StoredSource(self._project.reader.inside(container.folder / layout.DEFINITION))

    def contract(self, container: Container) -> Contract:
        return self._compile(container).contract

    def cached(self, container: Container, code: Path, make: Callable[[], bytes]) -> bytes:
        """Keep on disk what a plugin derives from a whole contract, such as an index.

        It is made again when the contract changes, or a file in `code`, the folder of its maker.
        """
        self._compile(container)
        return cache.derived(self._cache_files[container.slug], code, make)

    def operations(self, container: Container) -> list[Listed]:
        """In the contract's order; none if the container has no contract."""
        with self._lock:
            if container.slug not in self._listed:
                has_contract = self.has_contract(container)
                self._listed[container.slug] = self._list(container) if has_contract else []
            return self._listed[container.slug]

    def load(self, listed: Listed) -> Target:
        contract = self.contract(listed.container)
        operation = contract.operations[listed.entry.key]
        return Target(listed.container, listed.entry, listed.tool, contract, operation)

    def by_key(self, container: Container, key: str) -> Target:
        """The operation that a saved request or a History entry names."""
        ref = f"{container.name}/{key}"
        if ref not in self._found:
            self._compile(container)
            listed = _with_key(self.operations(container), key)
            if listed is None:
                raise UsageError(
                    "operation-gone",
                    f"The contract of {container.name} no longer has '{key}'. "
                    "Point the request at another operation, or import the contract with --update.",
                )
            self._found[ref] = self.load(listed)
        return self._found[ref]

    def of_request(self, request: Request) -> Target:
        if request.operation_key is None:
            raise UsageError(
                "operation-not-found",
                f"'{request.path}' is tied to no operation of a contract, so there is no schema "
                "to check it with.",
            )
        return self.by_key(request.container, request.operation_key)

    def is_sample(self, request: Request) -> bool:
        """Whether a saved request is still as `import` wrote it, as far as that can be known."""
        from wirebench_core.contracts import samples

        return samples.is_sample(request, self._project, self, self._plugins)

    def find(self, name: str, selectors: Iterable[str] | None = None) -> Target:
        """By tool name, by ref, or by the item path of one of its saved requests."""
        if name not in self._found:
            self._found[name] = self._search(name)
        target = self._found[name]
        if not target.is_selected(selectors):
            raise RefusedError(
                "operation-not-allowed",
                f"'{target.ref}' is outside this server's --tools. Restart it with a wider list.",
            )
        return target

    def _search(self, name: str) -> Target:
        for container, key in self._prefixed(name):
            self._compile(container)
            if listed := _with_key(self.operations(container), key):
                return self.load(listed)
            if requests := at_path(self._project, name):
                refuse_broken(self._project, name, requests)
                return self.of_request(requests[0])
        for container in self._family(naming.family(name)):
            for listed in self.operations(container):
                if listed.tool == name:
                    return self.load(listed)
        raise self._not_found(name)

    def _not_found(self, name: str) -> WirebenchError:
        """Where the name is of a container whose contract cannot be read, that is raised."""
        for container, key in self._prefixed(name):
            for defect in self.contract(container).problems:
                where = defect.where or ""
                if defect.code == "unsupported-feature" and key in (where, where.partition(".")[2]):
                    return RefusedError(defect.code, f"'{name}' was left out. {defect.message}")
        prefixes = {naming.prefix_of(each.slug): each for each in self._project.containers}
        if fitting := [prefix for prefix in prefixes if name.startswith(f"{prefix}_")]:
            self._compile(prefixes[max(fitting, key=len)])
        every = [each for one in self._project.containers for each in self._usable(one)]
        if same_name := [each.tool or each.ref for each in every if name == each.entry.name]:
            hint = near_names(same_name[0], same_name)
        elif "/" in name:
            hint = near_names(name, (ref for each in every for ref in each.refs))
        else:
            hint = near_names(name, (each.tool or each.ref for each in every))
        return UsageError(
            "operation-not-found", f"There is no operation '{name}'.{hint or ' See `operations`.'}"
        )

    def _prefixed(self, name: str) -> Iterator[tuple[Container, str]]:
        """Each container that the ref could start with, the longest first, and the rest."""
        for position in reversed([at for at, letter in enumerate(name) if letter == "/"]):
            if container := self._project.find_container(name[:position]):
                yield container, name[position + 1 :]

    def _family(self, family: str) -> list[Container]:
        containers = self._project.containers
        return [each for each in containers if naming.family(naming.prefix_of(each.slug)) == family]

    def _usable(self, container: Container) -> list[Listed]:
        try:
            return self.operations(container)
        except WirebenchError:
            return []

    def _list(self, container: Container) -> list[Listed]:
        """Earlier containers keep their tool names, so that adding a contract renames nothing."""
        compiled = self._compile(container)
        prefix = naming.prefix_of(container.slug)
        taken = {verb.tool: 1 for verb in self._plugins.verbs() if verb.tool}
        for earlier in self._family(naming.family(prefix)):
            if earlier is container:
                break
            taken.update((each.tool, 1) for each in self._usable(earlier) if each.tool)
        return [
            Listed(container, entry, naming.claim(prefix, stem, taken) if entry.has_tool else None)
            for entry, stem in zip(compiled.entries, compiled.stems, strict=True)
        ]

    def _compile(self, container: Container) -> cache.Compiled:
        with self._lock:
            if container.slug not in self._compiled:
                self._compiled[container.slug] = self._read_through_cache(container)
            return self._compiled[container.slug]

    def _read_through_cache(self, container: Container) -> cache.Compiled:
        protocol = self._plugins.protocol(container.kind)
        if self.has_contract(container):
            digest = content_digest(self._project.root, container.folder / layout.DEFINITION)
            path = self._cache_files[container.slug] = cache.cache_file(digest, protocol)
            if compiled := cache.load(path):
                return compiled
            if contract := self._plugins.compile(self.source(container), container.kind):
                return cache.reopen(cache.store(path, contract))
        raise ProjectError(
            "definition-cache-missing",
            f"The project holds no readable contract for {container.name}. "
            f"Run: wirebench import SOURCE --update --name '{container.name}'",
        )


def _with_key(operations: list[Listed], key: str) -> Listed | None:
    exact = (each for each in operations if each.entry.key == key)
    aliased = (each for each in operations if key in each.entry.aliases)
    return next(exact, None) or next(aliased, None)
