"""Lets one thread at a time change the project."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from wirebench_core.toolbox.deadline import pause


class Turn:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holder: int | None = None

    @contextmanager
    def taken(self) -> Iterator[None]:
        """Wait for the turn, unless this thread has it. A call cancelled meanwhile ends here."""
        if self._holder == threading.get_ident():
            yield
            return
        self._take()
        try:
            pause()
            yield
        finally:
            self._leave()

    @contextmanager
    def given_up(self) -> Iterator[None]:
        """Let others write during a wait for the network, which must come before any change."""
        if self._holder != threading.get_ident():
            yield
            return
        self._leave()
        try:
            yield
        finally:
            self._take()
        pause()

    def _take(self) -> None:
        self._lock.acquire()
        self._holder = threading.get_ident()

    def _leave(self) -> None:
        self._holder = None
        self._lock.release()
