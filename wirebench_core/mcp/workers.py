"""Runs blocking work beside the event loop, and passes a cancellation on to its sends.

The standard executor cannot do the latter, holds up the exit for a hung call, and costs a tenth
of a whole call.
"""

import asyncio
import threading
import time
from collections.abc import Callable
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

from wirebench_core.mcp.errands import PATIENCE_SECONDS, Errand, Errands, Report, deliver
from wirebench_core.toolbox.deadline import cancellation

CALLS_AT_ONCE = 256

_Outcome = TypeVar("_Outcome")


class Workers:
    """Use it from one event loop. Threads are made as they are needed, and then kept."""

    def __init__(self, errands: Errands | None = None) -> None:
        """With `errands`, a job that follows a brisk one is done by the loop's own thread."""
        self._errands = errands
        self._was_brisk = False
        self._idle: list[SimpleQueue[Errand]] = []
        self._unset: list[threading.Event] = []
        """The signals of jobs that ended without them. Making one is 1% of a call."""
        self._places = asyncio.Semaphore(CALLS_AT_ONCE)

    async def run(self, work: Callable[[], _Outcome]) -> _Outcome:
        async with self._places:
            loop = asyncio.get_running_loop()
            outcome: asyncio.Future[_Outcome] = loop.create_future()
            cancelled = self._unset.pop() if self._unset else threading.Event()
            job = partial(self._perform, work, cancelled, outcome)
            if self._errands and self._was_brisk and self._errands.offer(job):
                self._was_brisk = False  # Until this one has proved so too.
            else:
                (self._idle.pop() if self._idle else self._hire(loop)).put(job)
            try:
                value = await outcome
            except asyncio.CancelledError:
                cancelled.set()
                raise
            self._unset.append(cancelled)
            return value

    def _hire(self, loop: asyncio.AbstractEventLoop) -> SimpleQueue[Errand]:
        inbox: SimpleQueue[Errand] = SimpleQueue()

        def take_one() -> None:
            report = inbox.get()()
            self._idle.append(inbox)
            deliver(loop, report)

        def serve() -> None:
            while True:
                take_one()

        threading.Thread(target=serve, daemon=True).start()
        return inbox

    def _perform(
        self, work: Callable[[], Any], cancelled: threading.Event, outcome: "asyncio.Future[Any]"
    ) -> Report:
        cancellation.set(cancelled)
        began, computed = time.perf_counter(), time.thread_time()
        value, failure = None, None
        try:
            value = work()
        except BaseException as error:
            # Wrapped, so that a plugin's SystemExit fails its call and not the server.
            failure = RuntimeError(repr(error))
        self._was_brisk = _is_brisk(time.perf_counter() - began, time.thread_time() - computed)
        return partial(_settle, outcome, value, failure)


def _is_brisk(seconds: float, computing: float) -> bool:
    """Short, and mostly computing: under the GIL, such jobs would not run side by side anyway."""
    return seconds < min(PATIENCE_SECONDS, 2 * computing)


def _settle(outcome: "asyncio.Future[Any]", value: object, failure: Exception | None) -> None:
    if outcome.cancelled():
        return
    if failure:
        outcome.set_exception(failure)
    else:
        outcome.set_result(value)
