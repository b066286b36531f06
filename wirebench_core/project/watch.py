"""Notices changes to the project's files.

It compares sizes and times rather than wait for the system's events: so a call can ask just
before it runs, and it works alike on network drives and in containers.
"""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wirebench_core.errors import WirebenchError
from wirebench_core.project import layout
from wirebench_core.project.selection import find_to_send
from wirebench_core.project.workspace import workspace_files

if TYPE_CHECKING:
    from wirebench_core.model.verb import Verb
    from wirebench_core.workbench import Workbench

__all__ = ["Reloader", "Watch"]

_REST_PER_SCAN = 100
"""A rest is this many times as long as a scan, so that watching takes 1% of a core."""

_LONGEST_REST_SECONDS = 2

_Stamp = tuple[int, int] | None


class Reloader:
    """Keeps a server's bench in step with the project's files. Safe to share between threads."""

    def __init__(self, bench: "Workbench", after_reload: Callable[[], None] = lambda: None) -> None:
        self._bench = bench
        self._after_reload = after_reload
        self._watch = Watch(bench.root or bench.folder or Path.cwd(), self._folders())
        self._lock = threading.Lock()
        self.revision = 0
        """Counts the reloads."""

    def refresh(self, *, if_due: bool = False) -> None:
        """Reload if a file has changed. With `if_due`, a recent scan is taken as enough."""
        if if_due and not self._watch.is_due and not self._lock.locked():
            return
        with self._lock:
            # Calls that queued behind a scan must not each make another, for more to queue behind.
            if (not if_due or self._watch.is_due) and self._watch.changed(self._folders()):
                self._reload()

    def prepare(self, verb: "Verb[Any, Any]", arguments: Mapping[str, object]) -> None:
        """Before a call, see to it that the files which it reads are as they are on disk."""
        if verb.reads_requests == "item":
            self.refresh(if_due=self._is_as_read(str(arguments.get("item"))))
        elif verb.reads_requests == "names":
            self.refresh(if_due=self._watch.has_same_names())
        else:
            # A verb that takes the write lock reads the project afresh anyway.
            self.refresh(if_due=verb.locks or not verb.reads_requests)

    def _is_as_read(self, item: str) -> bool:
        try:
            request = find_to_send(self._bench.project, item)
        except WirebenchError:
            return False
        assert request.file is not None
        depth = len(request.file.parts) - len(request.container.file.parts)
        folders = [folder / layout.FOLDER_FILE for folder in request.file.parents[:depth]]
        return self._watch.are_unchanged([request.file, *folders])

    def reload(self) -> None:
        """Reload whether or not the scan finds a change."""
        with self._lock:
            self._watch.changed(self._folders())
            self._reload()

    def _reload(self) -> None:
        self._bench.reload()
        self._after_reload()
        self.revision += 1

    def _folders(self) -> list[str]:
        """A broken project names no folders; those that it named before stay watched."""
        try:
            return self._bench.project.folders
        except WirebenchError:
            return []


class Watch:
    """Watches some folders whole, and the YAML files at the top of the others.

    The others may be a plugin's, or else anything at all that shares a repository with the project.
    """

    def __init__(self, root: Path, folders: Iterable[str]) -> None:
        self._root = os.fspath(root)
        self._folders = set(folders)
        self._scan()

    @property
    def is_due(self) -> bool:
        """The rest is over, or a file that says where requests go has changed."""
        is_rested = time.perf_counter() >= self._rest_ends
        return is_rested or any(_stamp(path) != stamp for path, stamp in self._heads)

    def are_unchanged(self, paths: Iterable[Path]) -> bool:
        return all(self._stamps.get(path) == _stamp(path) for path in map(os.fspath, paths))

    def has_same_names(self) -> bool:
        """No watched folder has gained or lost an entry, which would have changed its time."""
        return all(_stamp(folder) == stamp for folder, stamp in self._listed.items())

    def changed(self, folders: Iterable[str]) -> bool:
        """Whether any file differs from when this was last asked. `folders` join those watched."""
        self._folders.update(folders)
        before = self._stamps
        self._scan()
        return before != self._stamps

    def _scan(self) -> None:
        started = time.perf_counter()
        shared = set(map(os.fspath, workspace_files(Path(self._root))))
        listed: dict[str, _Stamp] = {}
        paths = (*self._files(listed), *shared)
        self._stamps: dict[str, _Stamp] = {path: _stamp(path) for path in paths}
        self._listed = listed
        environments = os.path.join(self._root, layout.ENVIRONMENTS, "")
        self._heads = [
            (path, stamp)
            for path, stamp in self._stamps.items()
            if layout.is_head_file(path) or path.startswith(environments) or path in shared
        ]
        now = time.perf_counter()
        self._rest_ends = now + min((now - started) * _REST_PER_SCAN, _LONGEST_REST_SECONDS)

    def _files(self, listed: dict[str, _Stamp]) -> Iterator[str]:
        """`listed` gets each folder that is watched whole, as it was before it was read."""
        listed[self._root] = _stamp(self._root)
        yield os.path.join(self._root, layout.PROJECT_FILE)
        for top in _entries(self._root):
            if top.name in self._folders:
                yield from _below(top.path, listed)
            else:
                yield from (each.path for each in _entries(top.path) if each.name.endswith(".yaml"))


def _below(folder: str, listed: dict[str, _Stamp]) -> Iterator[str]:
    listed[folder] = _stamp(folder)
    for entry in _entries(folder):
        if entry.is_dir(follow_symlinks=False):
            yield from _below(entry.path, listed)
        else:
            yield entry.path


def _entries(folder: str) -> list[os.DirEntry[str]]:
    """A dot marks what an import or an editor is still writing."""
    with suppress(OSError), os.scandir(folder) as entries:
        return [entry for entry in entries if not entry.name.startswith(".")]
    return []


def _stamp(path: str) -> _Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
