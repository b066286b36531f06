"""Puts what a login granted on a request, and tells from the reply whether it still holds."""

from urllib.parse import unquote

from wirebench_core.checking.assertions import evaluate
from wirebench_core.model.auth import Credentials, Session
from wirebench_core.model.checks import Subject
from wirebench_core.model.exchange import Exchange
from wirebench_core.model.findings import Validation
from wirebench_core.model.send import Send
from wirebench_core.redaction import MIN_SECRET_LENGTH
from wirebench_core.toolbox.http import address_of
from wirebench_runner.login.grants import Grant
from wirebench_runner.login.scheme import Login
from wirebench_runner.login.sessions import Keeper

_CSRF_HEADERS = {"csrftoken": "X-CSRFToken", "XSRF-TOKEN": "X-XSRF-TOKEN"}
"""The cookies that a page's script sends back in a header: Django's, and Laravel's or Spring's."""


def credentials(login: Login, keeper: Keeper, send: Send) -> Credentials:
    grant = keeper.get(login, send)
    cookies = grant.cookies.values()
    headers, query = _token_in_place(login, grant, send)
    own_headers = [header for header in headers if header[0] != "Cookie"]
    refusals: list[None] = []
    # The masker forgets old values, and the service may have set new cookies.
    for value in (grant.token or "", *cookies.values()):
        if len(value) >= MIN_SECRET_LENGTH:
            send.conceal(value)

    def has_ended(exchange: Exchange) -> bool:
        if any(exchange.request.header(name) not in (None, value) for name, value in own_headers):
            return False  # The request had credentials of its own, as a negative test does.
        if refusals or _says_expired(login, exchange, send):
            keeper.end(grant)
            return True
        if cookies:
            lines = (
                line for name, line in exchange.response.headers if name.lower() == "set-cookie"
            )
            grant.cookies.store(address_of(exchange.url), lines)
        return False

    session = Session(
        values=grant.values | cookies,
        cookies=grant.cookies,
        origins=frozenset(grant.origins),
        has_ended=has_ended,
    )
    return Credentials(
        headers=[*headers, *_csrf_headers(grant, cookies, send)],
        query=query,
        rejected=lambda: refusals.append(None),
        session=session,
    )


def _token_in_place(
    login: Login, grant: Grant, send: Send
) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    """The headers and the query."""
    if grant.token is None or login.place == "none":
        return [], []
    name = send.setting(login.name or "Authorization")
    usual = "" if login.name or grant.token.lower().startswith("bearer ") else "Bearer"
    value = f"{usual if login.scheme is None else send.setting(login.scheme)} {grant.token}".strip()
    if login.place == "query":
        return [], [(name, value)]
    return [("Cookie", f"{name}={value}") if login.place == "cookie" else (name, value)], []


def _csrf_headers(grant: Grant, cookies: dict[str, str], send: Send) -> list[tuple[str, str]]:
    if send.request.spec.safe:
        return []
    headers = [
        (header, unquote(cookies[name]))
        for name, header in _CSRF_HEADERS.items()
        if name in cookies
    ]
    if headers and grant.origins and grant.origins[-1].startswith("https:"):
        headers.append(("Referer", f"{grant.origins[-1]}/"))  # Over TLS, Django demands one.
    return headers


def _says_expired(login: Login, exchange: Exchange, send: Send) -> bool:
    """A reply that the condition cannot be checked on, such as an empty one, says nothing."""
    if login.expired_when is None:
        return False
    unchecked = Validation(checked=False)
    subject = Subject(send.request.container.kind, exchange, lambda: unchecked, send.setting)
    return evaluate([login.expired_when], subject)[0].outcome == "passed"
