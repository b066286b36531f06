"""Keeps what each login took, so that it is sent once however many jobs wait for it."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from weakref import WeakKeyDictionary

from wirebench_core.errors import RefusedError, UsageError, WirebenchError
from wirebench_core.model.request import Request
from wirebench_core.model.send import Send
from wirebench_core.project.project import Project
from wirebench_core.project.selection import find_item
from wirebench_core.sending.generated import drawing_apart
from wirebench_core.sending.secrets import SecretUse
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.deadline import pause
from wirebench_runner.login.grants import Grant, LoginFailedError, log_in
from wirebench_runner.login.scheme import Login

FIRST_REST_SECONDS = 30
LONGEST_REST_SECONDS = 900
"""After a refusal, a login rests, twice as long each time: a wrong password may lock an account."""

UNREACHED_REST_SECONDS = 2

_WAIT_SECONDS = 0.05

_under_way: ContextVar[tuple[Login, ...]] = ContextVar("logins_under_way", default=())
"""The logins that this thread is in the middle of, the outermost first."""


class Keeper:
    """The session of one login in one environment."""

    def __init__(self, turn: threading.RLock) -> None:
        self._turn = turn
        self._grant: Grant | None = None
        self._ended: Grant | None = None
        self._failure: WirebenchError | None = None
        self._rests_until = 0.0
        self._refusals = 0

    def get(self, login: Login, send: Send) -> Grant:
        if grant := self._current():
            return grant
        while not self._turn.acquire(timeout=_WAIT_SECONDS):
            pause()
        try:
            return self._current() or self._renew(login, send)
        finally:
            self._turn.release()

    def end(self, grant: Grant) -> None:
        """A late refusal of an older session must not cost the one that replaced it."""
        if grant is self._grant:
            self._ended = grant

    def _current(self) -> Grant | None:
        grant = self._grant
        return grant if grant and grant is not self._ended and grant.is_fresh else None

    def _renew(self, login: Login, send: Send) -> Grant:
        if self._failure and (left := self._rests_until - time.monotonic()) > 0:
            again = f" It is not tried again for {math.ceil(left)} s."
            raise WirebenchError(self._failure.code, self._failure.message + again)
        try:
            with _performing(login), drawing_apart():
                request = request_of(login, send)
                self._grant = grant = log_in(login, request, *send.side_bench())
        except LoginFailedError as error:
            self._refusals += error.was_answered
            rest = min(FIRST_REST_SECONDS << max(self._refusals - 1, 0), LONGEST_REST_SECONDS)
            rest = rest if error.was_answered else UNREACHED_REST_SECONDS
            self._rests_until = time.monotonic() + rest
            self._failure = WirebenchError(error.code, error.message)
            raise
        self._failure, self._refusals = None, 0
        return grant


class _Logins:
    """All the sessions of a workbench."""

    def __init__(self) -> None:
        self.turn = threading.RLock()
        """One for all, since one login may need another, and two locks could then deadlock."""
        self.keepers: dict[tuple[str, ...], Keeper] = {}
        self.read: WeakKeyDictionary[Project, dict[str, tuple[Request | None, str]]]
        self.read = WeakKeyDictionary()


def keeper_of(login: Login, send: Send) -> Keeper:
    if login in _under_way.get():
        chain = " > ".join(
            str(each.request or each.sequence) for each in (*_under_way.get(), login)
        )
        raise RefusedError(
            "login-loop",
            f"{login.title} needs itself: {chain}. Give one of these `auth: {{type: none}}`.",
        )
    logins = send.once(_Logins, _Logins)
    bench, sending = send.side_bench()
    environment = bench.pipeline.environment(sending.environment)
    chosen = (environment and (environment.name, environment.spec), dict(sending.variables))
    key = (_read(login, send)[1], jsontext.dump(chosen))
    return logins.keepers.get(key) or logins.keepers.setdefault(key, Keeper(logins.turn))


def is_part_of(login: Login, send: Send) -> bool:
    """Whether this is a send of the login itself, which goes without it."""
    if _under_way.get()[-1:] == (login,):
        return True
    own = None if _under_way.get() else request_of(login, send)
    return own is not None and own.file == send.request.file


def request_of(login: Login, send: Send) -> Request | None:
    return _read(login, send)[0]


def secrets_of(login: Login, send: Send) -> list[SecretUse]:
    if login in _under_way.get():
        return []
    bench, sending = send.side_bench()
    request = request_of(login, send)
    with _performing(login):
        if request:
            environment = bench.pipeline.environment(sending.environment)
            return bench.pipeline.secrets_of(request, environment, sending)
        from wirebench_runner.needs import secrets_needed
        from wirebench_runner.options import Selection

        selection = Selection(
            sequence=(str(login.sequence),),
            environment=sending.environment,
            var=dict(sending.variables),
        )
        return [use for use, _ in secrets_needed(bench, selection)]


def _read(login: Login, send: Send) -> tuple[Request | None, str]:
    """A login's request, and all that its session depends on in the project's files.

    A server that runs for long reads those again, and an edit may name another user or host.
    """
    project = send.side_bench()[0].project
    known = send.once(_Logins, _Logins).read.setdefault(project, {})
    if (keys := jsontext.dump(login)) not in known:
        request = _find(login, project) if login.request else None
        name = request and request.spec.body_file(request.slug)
        body = project.sibling(request, name) if request and name else None
        containers = [container.spec for container in project.containers]
        settings = (keys, project.spec, containers, request and request.spec, body)
        known[keys] = request, jsontext.dump(settings)
    return known[keys]


def _find(login: Login, project: Project) -> Request:
    try:
        return find_item(project, str(login.request))
    except UsageError as error:
        with_id = [each for each in project.readable_requests() if each.id == login.request]
        if len(with_id) == 1:
            return with_id[0]
        raise UsageError(error.code, f"{login.title} cannot be used. {error.message}") from None


@contextmanager
def _performing(login: Login) -> Iterator[None]:
    token = _under_way.set((*_under_way.get(), login))
    try:
        yield
    finally:
        _under_way.reset(token)
