"""Sends one request of a run, with the run's pauses and retries."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from msgspec import Struct

from wirebench_core.errors import SendError, WirebenchError
from wirebench_core.model.findings import Outcome
from wirebench_core.model.request import Request
from wirebench_core.sending.options import Sending, Sent
from wirebench_core.toolbox.deadline import cancellation
from wirebench_core.toolbox.http import retry_after
from wirebench_core.workbench import Workbench
from wirebench_runner.options import RunOptions

FIRST_PAUSE_SECONDS = 0.1
LONGEST_PAUSE_SECONDS = 5.0
LONGEST_RETRY_AFTER_SECONDS = 60


class Attempts(Struct, frozen=True):
    """How the last attempt ended: with a response, or else with an error that is fit to show."""

    answer: Sent | WirebenchError
    count: int = 1

    @property
    def sent(self) -> Sent | None:
        return self.answer if isinstance(self.answer, Sent) else None

    @property
    def outcome(self) -> Outcome:
        return self.answer.outcome if isinstance(self.answer, Sent) else "errored"

    @property
    def cancelled(self) -> bool:
        return isinstance(self.answer, WirebenchError) and self.answer.code == "cancelled"


class RetryingSender:
    def __init__(self, bench: Workbench, options: RunOptions, cancelled: threading.Event) -> None:
        self._bench = bench
        self._options = options
        self._cancelled = cancelled
        self._has_sent = False

    @property
    def cancelled(self) -> threading.Event:
        """The run's, unless a teardown has set its own."""
        return cancellation.get() or self._cancelled

    def send(self, request: Request, sending: Sending) -> Attempts:
        send = partial(self._bench.pipeline.send, request, sending)
        return self.repeat(send, may_repeat(request))

    def repeat(self, send: Callable[[], Sent], is_harmless: bool, pause: float = 0) -> Attempts:
        """Send after a pause in seconds, and again as `--retry` allows."""
        attempts = 1
        answer = self.attempt(send, pause)
        while attempts <= self._options.retry and may_retry(is_harmless, answer):
            answer = self.attempt(send, backoff(attempts, answer))
            attempts += 1
        return Attempts(answer, attempts)

    def attempt(self, send: Callable[[], Sent], pause: float) -> Sent | WirebenchError:
        if self._has_sent:
            pause = max(pause, self._options.delay / 1000)
        self._has_sent = True
        if self.cancelled.wait(pause) if pause else self.cancelled.is_set():
            return SendError("cancelled", "The run was interrupted.", delivered=False)
        try:
            return send()
        except Exception as error:
            return self._bench.shown_error(error)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """The sends in here do not notice that the run is cancelled."""
    token = cancellation.set(threading.Event())
    try:
        yield
    finally:
        cancellation.reset(token)


def may_repeat(request: Request) -> bool:
    spec = request.spec
    return spec.safe if spec.repeatable is None else spec.repeatable


def may_retry(is_harmless: bool, answer: Sent | WirebenchError) -> bool:
    """A request that the service may have seen is repeated only if that can have no effect."""
    if isinstance(answer, Sent):
        return is_harmless and answer.outcome != "passed"
    if isinstance(answer, SendError) and answer.code != "cancelled":
        return is_harmless or not answer.delivered
    return False


def backoff(attempts: int, answer: Sent | WirebenchError) -> float:
    if isinstance(answer, Sent):
        header = answer.exchange.response.header
        if (asked := retry_after(header("retry-after"), header("date"))) is not None:
            return min(asked, LONGEST_RETRY_AFTER_SECONDS)
    return min(FIRST_PAUSE_SECONDS * 2.0 ** (attempts - 1), LONGEST_PAUSE_SECONDS)
