"""Lets the event loop's own thread step out to do a job, and finds a stand-in if it stays away.

Passing a job to another thread and back wakes two cores with cold caches, which is a seventh of a
call to a service on the same machine.
"""

import asyncio
import threading
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

PATIENCE_SECONDS = 0.005
"""How long the loop may stand still. A thread that computes keeps the GIL for as long."""

_INTERRUPT_SECONDS = 0.5
"""On Windows, Ctrl-C does not end a wait that has no timeout."""

Report = Callable[[], None]
"""Tells the loop what came of a job."""

Errand = Callable[[], Report]


class Errands:
    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop
        self._turn = threading.Lock()
        """Held by the thread that runs the loop."""
        self._unattended = threading.Event()
        self._unattended.set()
        self._overdue_at = 0.0
        self._errand: Errand | None = None
        self._is_over = False

    def run(self, main: Coroutine[Any, Any, None]) -> None:
        """Run the loop until `main` ends. This thread does no job, so none holds up the exit.

        An interrupt is raised at once, and the loop must then be left unclosed: its thread may be
        stuck in a write to a client that has stopped reading.
        """
        task = self._loop.create_task(main)
        task.add_done_callback(self._end)
        try:
            self._supervise()
        except KeyboardInterrupt:
            self._loop.call_soon_threadsafe(self._end, task)
            raise
        task.result()

    def offer(self, errand: Errand) -> bool:
        """Call this on the loop. False if the job is not taken, since another is about to be."""
        if self._errand or self._is_over:
            return False
        self._errand = errand
        self._loop.stop()
        return True

    def _end(self, task: object) -> None:
        self._is_over = True
        if not self._errand:
            self._loop.stop()

    def _supervise(self) -> None:
        while not self._is_over:
            if not self._unattended.wait(_INTERRUPT_SECONDS):
                continue
            if (early := self._overdue_at - time.monotonic()) > 0:
                time.sleep(early)
            else:
                self._overdue_at = time.monotonic() + PATIENCE_SECONDS
                threading.Thread(target=self._attend, daemon=True).start()
        self._turn.acquire()

    def _attend(self) -> None:
        """Run the loop and its errands by turns, until another thread has taken over."""
        report: Report | None = None
        while self._turn.acquire(blocking=False):
            try:
                errand = None if self._is_over else self._run_loop(report)
            finally:
                self._overdue_at = time.monotonic() + PATIENCE_SECONDS
                self._unattended.set()
                self._turn.release()
            if errand is None:
                return
            report = errand()
        if report:
            deliver(self._loop, report)

    def _run_loop(self, report: Report | None) -> Errand | None:
        self._unattended.clear()
        if report:
            report()
        self._loop.run_forever()
        errand, self._errand = self._errand, None
        return errand


def deliver(loop: asyncio.AbstractEventLoop, report: Report) -> None:
    """From a thread that is not running the loop."""
    # The loop has closed if the server ended before the job did.
    with suppress(RuntimeError):
        loop.call_soon_threadsafe(report)
