"""Runs a query in a worker process, for the engines that nothing can stop from inside."""

import atexit
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress

import msgspec

from wirebench_core import limits
from wirebench_core.errors import UsageError
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.query.matches import Matches, Query, failed, too_slow

_WORKERS = 4
_INHERITED = ("SYSTEMROOT", "TZ", "LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPYCACHEPREFIX")
"""All of the environment that a worker gets, so it never holds a secret of ours."""


class Question(msgspec.Struct, frozen=True):
    """One line of JSON to the worker."""

    query: Query
    text: str
    seconds: float


class Answer(msgspec.Struct, frozen=True):
    """One line of JSON from the worker."""

    matches: Matches | None = None
    error: tuple[str, str] = ("", "")


_ANSWERS = msgspec.json.Decoder(Answer, float_hook=jsontext.parse)
_turns = threading.Semaphore(_WORKERS)
_idle: list["subprocess.Popen[bytes]"] = []


def ask(query: Query, text: str) -> Matches:
    with _turns:
        worker = _take()
        try:
            answer = _exchange(worker, Question(query, text, limits.EXPRESSION_SECONDS))
        except BaseException:
            _stop(worker)
            raise
        _idle.append(worker)
    if answer.matches is None:
        raise UsageError(*answer.error)
    return answer.matches


def _take() -> "subprocess.Popen[bytes]":
    with suppress(IndexError):
        while (worker := _idle.pop()).poll() is not None:
            _stop(worker)
        return worker
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
    try:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "wirebench_core.toolbox.query.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment,
        )
    except OSError as error:
        raise failed(f"Cannot start a process for this query: {error.strerror}.") from None


def _exchange(worker: "subprocess.Popen[bytes]", question: Question) -> Answer:
    assert worker.stdin is not None
    assert worker.stdout is not None
    started = time.monotonic()
    with suppress(OSError):
        worker.stdin.write(jsontext.encode(question) + b"\n")
        worker.stdin.flush()
        if (line := worker.stdout.readline()).endswith(b"\n"):
            return _ANSWERS.decode(line)
    if time.monotonic() - started >= question.seconds:
        raise too_slow()
    raise failed("The process that ran the expression ended early. Try a simpler expression.")


def _stop(worker: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), worker:
        worker.kill()


@atexit.register
def _stop_all() -> None:
    while _idle:
        _stop(_idle.pop())
