"""Runs blocking work beside the event loop, and passes a cancellation on to its sends.

The standard executor cannot do the latter, holds up the exit for a hung call, and costs a tenth
of a whole call.
"""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, NamedTuple, TypeVar

from wirebench_core.toolbox.deadline import cancellation

CALLS_AT_ONCE = 256

_Outcome = TypeVar("_Outcome")


class _Job(NamedTuple):
    work: Callable[[], Any]
    cancelled: threading.Event
    outcome: "asyncio.Future[Any]"


class Workers:
    """Use it from one event loop. Threads are made as they are needed, and then kept."""

    def __init__(self) -> None:
        self._idle: list[SimpleQueue[_Job]] = []
        self._places = asyncio.Semaphore(CALLS_AT_ONCE)

    async def run(self, work: Callable[[], _Outcome]) -> _Outcome:
        async with self._places:
            outcome: asyncio.Future[_Outcome] = asyncio.get_running_loop().create_future()
            job = _Job(work, threading.Event(), outcome)
            (self._idle.pop() if self._idle else self._hire()).put(job)
            try:
                return await outcome
            except asyncio.CancelledError:
                job.cancelled.set()
                raise

    def _hire(self) -> SimpleQueue[_Job]:
        inbox: SimpleQueue[_Job] = SimpleQueue()

        def serve() -> None:
            while True:
                self._perform(inbox.get(), inbox)

        threading.Thread(target=serve, daemon=True).start()
        return inbox

    def _perform(self, job: _Job, inbox: SimpleQueue[_Job]) -> None:
        cancellation.set(job.cancelled)
        value, failure = None, None
        try:
            value = job.work()
        except BaseException as error:
            # Wrapped, so that a plugin's SystemExit fails its call and not the server.
            failure = RuntimeError(repr(error))
        self._idle.append(inbox)
        # The loop has closed if the server ended before the work did.
        with suppress(RuntimeError):
            job.outcome.get_loop().call_soon_threadsafe(_settle, job.outcome, value, failure)


def _settle(outcome: "asyncio.Future[Any]", value: object, failure: Exception | None) -> None:
    if outcome.cancelled():
        return
    if failure:
        outcome.set_exception(failure)
    else:
        outcome.set_result(value)
