"""Notices changes to the project's files.

It compares sizes and times rather than wait for the system's events: so a call can ask just
before it runs, and it works alike on network drives and in containers.
"""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from wirebench_core.project import layout

_REST_PER_SCAN = 100
"""A rest is this many times as long as a scan, so that watching takes 1% of a core."""

_LONGEST_REST_SECONDS = 2

_Stamp = tuple[int, int] | None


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

    def changed(self, folders: Iterable[str]) -> bool:
        """Whether any file differs from when this was last asked. `folders` join those watched."""
        self._folders.update(folders)
        before = self._stamps
        self._scan()
        return before != self._stamps

    def _scan(self) -> None:
        started = time.perf_counter()
        self._stamps: dict[str, _Stamp] = {path: _stamp(path) for path in self._files()}
        environments = os.path.join(self._root, layout.ENVIRONMENTS, "")
        self._heads = [
            (path, stamp)
            for path, stamp in self._stamps.items()
            if layout.is_head_file(path) or path.startswith(environments)
        ]
        now = time.perf_counter()
        self._rest_ends = now + min((now - started) * _REST_PER_SCAN, _LONGEST_REST_SECONDS)

    def _files(self) -> Iterator[str]:
        yield os.path.join(self._root, layout.PROJECT_FILE)
        for top in _entries(self._root):
            if top.name in self._folders:
                yield from _below(top.path)
            else:
                yield from (each.path for each in _entries(top.path) if each.name.endswith(".yaml"))


def _below(folder: str) -> Iterator[str]:
    for entry in _entries(folder):
        if entry.is_dir(follow_symlinks=False):
            yield from _below(entry.path)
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
