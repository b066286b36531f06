"""Spreads a run over threads, and hands its rows on in project order.

Even one job has a thread of its own. Ctrl-C then always lands in a main thread that only waits,
never in the middle of a send or of writing a golden.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from contextvars import copy_context
from typing import Protocol

from wirebench_core.toolbox.deadline import cancellation, terminate_as_interrupt
from wirebench_runner import rows
from wirebench_runner.results import Row

_POLL_SECONDS = 0.2
"""On Windows, a wait without a timeout does not notice Ctrl-C."""

_GRACE_SECONDS = 2.0
"""How long cancelled sends get to end before the reports are written without them."""

_BAILED = "--bail stopped the run."


class Work(Protocol):
    """Units of any kind, known by their indexes. Each gives rows of a report."""

    @property
    def cancelled(self) -> threading.Event:
        """Set on Ctrl-C, or by the front that started the run."""

    @property
    def has_teardown(self) -> bool:
        """Whether a unit under way has yet to clean up, which Ctrl-C waits for."""

    def __len__(self) -> int: ...

    def lanes(self) -> list[list[int]]:
        """All the indexes, in groups that can run side by side."""

    def run(self, index: int) -> list[Row]: ...

    def skipped(self, index: int, reason: str) -> list[Row]: ...


class Schedule:
    def __init__(self, work: Work, show: Callable[[list[Row]], None], *, bail: bool) -> None:
        """`show` gets the rows of each unit, in order, and from one thread at a time."""
        self.rows: list[Row] = []
        self.interrupted = False
        self._units = work
        self._show = show
        self._bail = bail
        self._lock = threading.Lock()
        self._waiting: dict[int, list[Row]] = {}
        self._shown = 0
        self._stopped = False
        self._crash: BaseException | None = None

    def run(self, jobs: int) -> None:
        queue = deque(self._units.lanes() if jobs > 1 else [list(range(len(self._units)))])
        endings: list[threading.Event] = []
        try:
            with terminate_as_interrupt():
                for _ in range(min(jobs, len(queue))):
                    endings.append(ended := threading.Event())
                    work = (self._work, queue, ended)  # In the caller's context, for --ask.
                    threading.Thread(target=copy_context().run, args=work, daemon=True).start()
                for ended in endings:
                    while not ended.wait(_POLL_SECONDS):
                        pass
        except KeyboardInterrupt:
            self._units.cancelled.set()
            self._wind_down(endings)
        if self._crash:
            raise self._crash
        self.interrupted = self._units.cancelled.is_set()
        for index in range(self._shown, len(self._units)):
            reason = rows.INTERRUPTED if self.interrupted else _BAILED
            self._deliver(index, self._units.skipped(index, reason))

    def _wind_down(self, endings: list[threading.Event]) -> None:
        """A second Ctrl-C ends the wait."""
        ends = time.monotonic() + _GRACE_SECONDS
        with suppress(KeyboardInterrupt), terminate_as_interrupt():
            for ended in endings:
                while not ended.wait(_POLL_SECONDS) and time.monotonic() < ends:
                    if self._units.has_teardown:
                        ends = time.monotonic() + _GRACE_SECONDS

    def _work(self, queue: deque[list[int]], ended: threading.Event) -> None:
        cancellation.set(self._units.cancelled)
        try:
            for index in _drained(queue):
                if self._stopped or self._units.cancelled.is_set():
                    break
                found = self._units.run(index)
                if self._bail and any(row.went_wrong for row in found):
                    self._stopped = True
                self._deliver(index, found)
        except BaseException as error:  # A plugin's sys.exit must not pass for a finished run.
            self._crash, self._stopped = error, True
        finally:
            ended.set()

    def _deliver(self, index: int, found: list[Row]) -> None:
        """The first rows that come for a unit stand."""
        with self._lock:
            self._waiting.setdefault(index, found)
            while self._shown in self._waiting:
                ready = self._waiting.pop(self._shown)
                self._shown += 1
                self.rows += ready
                self._show(ready)


def _drained(queue: deque[list[int]]) -> Iterator[int]:
    while True:
        try:
            yield from queue.popleft()
        except IndexError:
            return
