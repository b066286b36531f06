"""The sends and runs that are under way, which every tab sees and may cancel."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from wirebench_core.errors import RefusedError
from wirebench_core.model.base import Record
from wirebench_core.model.caller import caller
from wirebench_core.toolbox.deadline import cancellation
from wirebench_core.workbench import Workbench


class Progress(Record, frozen=True, kw_only=True):
    started_ms: int
    sends: int


class _Task:
    """It is the `Caller` of its verb, and so hears of each send."""

    def __init__(self) -> None:
        self.started_ms = round(time.time() * 1000)
        self.cancelled = threading.Event()
        self.sends = 0

    def approve(self, action: str, *, once: bool) -> None:
        """The person at the page is the one who asked."""

    def report(self, activity: str) -> None:
        self.sends += activity.startswith("Sending")

    def show(self, content_type: str, image: bytes) -> None:
        """The page reads an image from History."""


class Activity:
    def __init__(self) -> None:
        self._tasks: dict[str, _Task] = {}

    @staticmethod
    def of(bench: Workbench) -> "Activity":
        return bench.once(Activity, Activity)

    @contextmanager
    def task(self, name: str) -> Iterator[threading.Event]:
        """Yields the event that Cancel sets."""
        task = _Task()
        if self._tasks.setdefault(name, task) is not task:
            raise RefusedError("under-way", "This is already under way. Wait for it, or cancel it.")
        cancelling, calling = cancellation.set(task.cancelled), caller.set(task)
        try:
            yield task.cancelled
        finally:
            cancellation.reset(cancelling)
            caller.reset(calling)
            del self._tasks[name]

    def progress(self) -> dict[str, Progress]:
        tasks = dict(self._tasks).items()
        return {name: Progress(started_ms=it.started_ms, sends=it.sends) for name, it in tasks}

    def cancel(self, name: str) -> None:
        if task := self._tasks.get(name):
            task.cancelled.set()

    def close(self) -> None:
        for name in list(self._tasks):
            self.cancel(name)
