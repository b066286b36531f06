"""The time that a send may take, and the signal that cancels it."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from wirebench_core.errors import SendError

__all__ = ["Deadline", "cancellation", "pause", "terminate_as_interrupt"]

cancellation: ContextVar[threading.Event | None] = ContextVar("cancellation", default=None)
"""A front sets this around a call; setting the event then ends that call's sends."""


def pause(seconds: float = 0) -> None:
    """Wait, but raise `cancelled` as soon as this call is, or if it already was."""
    if (cancellation.get() or threading.Event()).wait(seconds):
        raise _cancelled(delivered=False)


@contextmanager
def terminate_as_interrupt() -> Iterator[None]:
    """Treat SIGTERM as Ctrl-C. CI cancels a job with it, and a teardown is wanted all the same."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _cancelled(*, delivered: bool) -> SendError:
    return SendError("cancelled", "The call was cancelled.", delivered=delivered)


class Deadline:
    """A total time limit that starts when it is made."""

    __slots__ = ("_cancellation", "_ends", "milliseconds")

    def __init__(self, milliseconds: int) -> None:
        self.milliseconds = milliseconds
        self._ends = time.monotonic() + milliseconds / 1000
        self._cancellation = cancellation.get()

    @property
    def cancelled(self) -> bool:
        return self._cancellation is not None and self._cancellation.is_set()

    @property
    def over(self) -> bool:
        return self.cancelled or time.monotonic() >= self._ends

    def remaining(self) -> float:
        """The seconds left. Raises `error()` when there are none."""
        left = self._ends - time.monotonic()
        if left <= 0 or self.cancelled:
            raise self.error()
        return left

    def within(self, milliseconds: int) -> "Deadline":
        """A deadline that starts now, or this one if it ends sooner."""
        return (
            self if self._ends <= time.monotonic() + milliseconds / 1000 else Deadline(milliseconds)
        )

    @contextmanager
    def watched(self, interrupt: Callable[[], object]) -> Iterator[None]:
        """Call `interrupt` from another thread if the send ends or is cancelled in here."""
        done, leaving = threading.Event(), threading.Lock()

        def watch() -> None:
            while not done.wait(0.05):
                if self.over:
                    with leaving:  # After the block, the connection may serve another send.
                        if not done.is_set():
                            interrupt()
                    return

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            with leaving:
                done.set()

    def error(self, *, delivered: bool = True) -> SendError:
        if self.cancelled:
            return _cancelled(delivered=delivered)
        return SendError(
            "timeout",
            f"No complete response within {self.milliseconds} ms. Check that the service is up, "
            "or raise the request's timeoutMs or the project's defaultTimeoutMs.",
            delivered=delivered,
        )
