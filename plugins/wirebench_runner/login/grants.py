"""Performs a login, and reads from its replies what it granted and for how long."""

import re
import time
from collections.abc import Iterable
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from wirebench_core.errors import RefusedError, SendError, WirebenchError
from wirebench_core.model.checks import Subject
from wirebench_core.model.exchange import Exchange
from wirebench_core.model.findings import AssertionResult, Validation
from wirebench_core.model.request import Request
from wirebench_core.redaction import MIN_SECRET_LENGTH
from wirebench_core.sending.options import Sending
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.deadline import pause
from wirebench_core.toolbox.http import CookieJar, address_of
from wirebench_core.workbench import Workbench
from wirebench_runner.login.lifetimes import seconds_until_renewal
from wirebench_runner.login.scheme import Login
from wirebench_runner.sequences.files import FromBody, Transfer
from wirebench_runner.sequences.transfers import look_up

TOKEN = "token"

_SESSION_COOKIE = re.compile(r"(?i)sess|sid|auth|jwt|token")
_REPLY_SHOWN = 300


class Grant(Struct, frozen=True, kw_only=True):
    token: str | None
    values: dict[str, str]
    cookies: CookieJar
    origins: tuple[str, ...]
    renew_at: float
    """By the wall clock, which also runs while a laptop sleeps."""
    session_cookies: frozenset[str]
    """Once one of these has expired, or a logout has removed it, the session is over."""

    @property
    def is_fresh(self) -> bool:
        return time.time() < self.renew_at and self.session_cookies <= self.cookies.values().keys()


class LoginFailedError(WirebenchError):
    def __init__(self, login: Login, cause: str, *, was_answered: bool = True) -> None:
        super().__init__("login-failed", f"{login.title} failed. {cause}")
        self.was_answered = was_answered


def log_in(login: Login, request: Request | None, bench: Workbench, sending: Sending) -> Grant:
    exchanges: list[Exchange] = []
    jar = CookieJar()
    sending = replace(sending, cookies=jar, watch=exchanges.append)
    if request:
        subject, values = _send(login, request, bench, sending), {}
    else:
        values = _run(login, bench, sending, exchanges)
        unchecked = Validation(checked=False)
        subject = Subject("", exchanges[-1], lambda: unchecked, str)
    for transfer in login.transfers:
        if (value := _take(login, transfer, subject)) is not None:
            values[transfer.name] = value
    if login.token:
        from_reply = FromBody(name=TOKEN, expression=login.token)
        values[TOKEN] = values.get(login.token) or _take(login, from_reply, subject) or ""
    token = values.get(TOKEN, "").strip() or None
    keeps_cookies = not (request and token) if login.cookies is None else login.cookies
    cookies = jar.values() if keeps_cookies else {}
    if not (token or (not login.token and (cookies or values))):
        raise LoginFailedError(login, "It gave no token and no cookie. Check its `token` key.")
    values = cookies | values
    for value in values.values():
        if len(value) >= MIN_SECRET_LENGTH:
            bench.redactor.conceal(value)
    return Grant(
        token=token,
        values=values,
        cookies=jar if keeps_cookies else CookieJar(),
        origins=tuple(_origins(exchanges)),
        renew_at=time.time() + seconds_until_renewal(token, exchanges),
        session_cookies=frozenset(filter(_SESSION_COOKIE.search, cookies)),
    )


def _send(login: Login, request: Request, bench: Workbench, sending: Sending) -> Subject:
    try:
        sent = bench.pipeline.send(request, sending)
    except SendError as error:
        pause()
        raise LoginFailedError(login, str(error), was_answered=False) from None
    except WirebenchError as error:
        error.message = f"{login.title} was not sent. {error.message}"
        raise
    if sent.outcome != "passed":
        reply = " ".join((sent.entry.response.text or "").split())[:_REPLY_SHOWN]
        reply = "" if sent.fault or not reply else f" Its reply: {reply}"
        raise LoginFailedError(login, _causes(sent.assertions) + reply)
    return sent.subject


def _run(
    login: Login, bench: Workbench, sending: Sending, exchanges: list[Exchange]
) -> dict[str, str]:
    from wirebench_runner.sequences.standalone import run_sequence

    try:
        ran = run_sequence(bench, str(login.sequence), {}, sending)
    except WirebenchError as error:
        error.message = f"{login.title} was not sent. {error.message}"
        raise
    pause()
    for row in (row for row in ran.rows if row.went_wrong):
        if row.error and row.error.code in ("login-loop", "secret-missing"):
            raise RefusedError(row.error.code, f"{login.title} stopped. {row.error.message}")
        cause = f"{row.error.code}: {row.error.message}" if row.error else _causes(row.assertions)
        raise LoginFailedError(login, f"Step '{row.name}': {cause}", was_answered=bool(exchanges))
    if not exchanges:
        raise LoginFailedError(login, "It sent nothing. Check its steps.", was_answered=False)
    return {name: jsontext.as_text(value) for name, value in (ran.values | ran.outputs).items()}


def _take(login: Login, transfer: Transfer, subject: Subject) -> str | None:
    try:
        found, missing = look_up(transfer, subject)
    except WirebenchError as error:
        raise LoginFailedError(
            login, f"Its {transfer.name} cannot be read. {error.message}"
        ) from None
    if found and found[0].json is not None and not isinstance(found[0].json, dict | list):
        return found[0].text
    if transfer.optional:
        return None
    why = "It is null, a list or an object." if found else missing
    raise LoginFailedError(
        login, f"Its reply ({subject.exchange.status}) has no {transfer.name}. {why}"
    )


def _causes(results: Iterable[AssertionResult]) -> str:
    """The advice to expect a failure is for a test, so a login gives only the status."""
    causes = (
        f"It got {each.actual}." if each.type == "default" else each.render().replace("\n  ", ": ")
        for each in results
        if each.outcome != "passed"
    )
    return " ".join(cause.rstrip(".") + "." for cause in causes)


def _origins(exchanges: list[Exchange]) -> list[str]:
    origins = []
    for exchange in exchanges:
        with suppress(WirebenchError):  # A protocol's address need not be a URL.
            origins.append(address_of(exchange.url).origin)
    return origins
