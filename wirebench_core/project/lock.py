"""Lets one thread of one process at a time change a project."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from wirebench_core.toolbox import files
from wirebench_core.toolbox.deadline import pause

LOCK_FILE = ".wirebench.lock"
_POLL_SECONDS = 0.02


class WriteLock:
    """A re-entrant lock, whose file exists only while it is held.

    The file is in the project because that is the one folder that all its writers share, whatever
    their user, container or cache folder.
    """

    def __init__(self, root: Path) -> None:
        self._path = root / LOCK_FILE
        self._threads = threading.RLock()
        self._processes = FileLock(self._path, blocking=False)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Wait for the lock, and hold it. A call that is cancelled meanwhile ends here."""
        with self._threads:
            if self._processes.is_locked:
                yield
                return
            pause()
            while not self._try_to_lock():
                pause(_POLL_SECONDS)
            try:
                yield
            finally:
                # Deleted before the release, so that it cannot be the next holder's file. Windows
                # refuses to delete an open file, and there filelock does it afterwards.
                with suppress(OSError):
                    self._path.unlink()
                self._processes.release()

    def _try_to_lock(self) -> bool:
        try:
            self._processes.acquire()
        except Timeout:
            return False
        except OSError as error:
            raise files.write_failed(self._path.parent, error) from None
        return True
