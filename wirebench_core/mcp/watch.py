"""Notices changes to the project's files.

It compares sizes and times rather than wait for the system's events: so a call can ask just
before it runs, and it works alike on network drives and in containers.
"""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from wirebench_core.project import layout

_REST_PER_SCAN = 100
"""A rest is this many times as long as a scan, so watching takes 1% of a core at most."""

_Stamp = tuple[str, int, int]


class Watch:
    def __init__(self, root: Path, folders: Iterable[str]) -> None:
        self._root = root
        self._folders = set(folders)
        self._due = 0.0
        self._stamps = self._scan()

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def changed(self, folders: Iterable[str]) -> bool:
        """Whether any file differs from when this was last asked. `folders` join those watched."""
        self._folders.update(folders)
        before, self._stamps = self._stamps, self._scan()
        return before != self._stamps

    def _scan(self) -> set[_Stamp]:
        started = time.thread_time()
        stamps: set[_Stamp] = set()
        _add_stamp(stamps, os.path.join(self._root, layout.PROJECT_FILE))
        folders = [os.path.join(self._root, name) for name in self._folders]
        for folder in folders:
            with suppress(OSError), os.scandir(folder) as entries:
                for entry in entries:
                    # A dot marks what an import or an editor is still writing.
                    if entry.name.startswith("."):
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
                    else:
                        _add_stamp(stamps, entry.path)
        self._due = time.monotonic() + (time.thread_time() - started) * _REST_PER_SCAN
        return stamps


def _add_stamp(stamps: set[_Stamp], path: str) -> None:
    with suppress(OSError):
        status = os.stat(path)
        stamps.add((path, status.st_mtime_ns, status.st_size))
