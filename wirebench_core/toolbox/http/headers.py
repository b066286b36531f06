"""The headers of a request, and the coding of header values."""

import re
import time
from base64 import b64encode
from collections.abc import Iterable

from wirebench_core.errors import RefusedError
from wirebench_core.toolbox.http.messages import Headers, HttpRequest
from wirebench_core.toolbox.http.urls import Address
from wirebench_core.toolbox.media import TOKEN

_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_DEFAULTS = (("User-Agent", "wirebench"), ("Accept", "*/*"), ("Accept-Encoding", "gzip, deflate"))
_FRAMING = frozenset({"content-length", "transfer-encoding"})
_METHODS_WITH_BODY = frozenset({"POST", "PUT", "PATCH"})


def basic(login: str) -> str:
    """The value of `Authorization` for `user:password`."""
    return "Basic " + b64encode(login.encode(errors="surrogateescape")).decode()


def retry_after(value: str | None, date: str | None = None) -> float | None:
    """The seconds that a `Retry-After` asks for; None if it is neither a number nor a date.

    A date counts from the response's own `Date`, since the server's clock may differ from ours.
    """
    text = (value or "").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", text):
        return float(text)
    if (then := _timestamp(text)) is None:
        return None
    return max(0.0, then - (_timestamp(date or "") or time.time()))


def _timestamp(http_date: str) -> float | None:
    from datetime import UTC
    from email.utils import parsedate_to_datetime

    try:
        moment = parsedate_to_datetime(http_date)
    except (ValueError, OverflowError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def assemble(request: HttpRequest, address: Address, from_auth: Headers) -> list[tuple[str, str]]:
    """The request's headers, then the auth's, then the generated ones; the first to name one wins.

    The body's length is always our own count: a wrong one would let a body pass for a request.
    """
    headers = updated((), request.headers)
    taken = {name.lower() for name, _ in headers}
    if "host" not in taken:
        headers.insert(0, ("Host", address.origin.partition("://")[2]))
    for name, value in from_auth:
        if name.lower() == "cookie":
            add_cookies(headers, _checked(name, value)[1])
        elif name.lower() not in taken:
            headers.append(_checked(name, value))
    if address.login and not values(headers, "authorization"):
        headers.append(("Authorization", basic(address.login)))
    taken.update(map(str.lower, request.omit_headers))
    headers += [header for header in _DEFAULTS if header[0].lower() not in taken]
    return headers + content_length(request)


def content_length(request: HttpRequest) -> list[tuple[str, str]]:
    if request.body is None and request.method not in _METHODS_WITH_BODY:
        return []
    return [("Content-Length", str(len(request.body or b"")))]


def updated(headers: Headers, changes: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Check the changes and add them, in place of any header of the same name."""
    added = [_checked(name, value) for name, value in changes if name.lower() not in _FRAMING]
    replaced = {name.lower() for name, _ in added}
    return [header for header in headers if header[0].lower() not in replaced] + added


def values(headers: Headers, lower_name: str) -> list[str]:
    return [value for name, value in headers if name.lower() == lower_name]


def add_cookies(headers: list[tuple[str, str]], cookies: str, *, overwrite: bool = False) -> None:
    """Merge into the one `Cookie` header that a request may have.

    A cookie that is already there wins, unless `overwrite` is set.
    """
    if not cookies:
        return
    for index, (name, value) in enumerate(headers):
        if name.lower() == "cookie":
            winners, others = (cookies, value) if overwrite else (value, cookies)
            taken = {cookie.partition("=")[0].strip() for cookie in winners.split(";")}
            added = [
                cookie for cookie in others.split("; ") if cookie.partition("=")[0] not in taken
            ]
            headers[index] = (name, "; ".join([winners, *added]))
            return
    headers.append(("Cookie", cookies))


def to_wire(value: str) -> bytes:
    """Latin-1, as HTTP has it; a value that Latin-1 cannot hold goes as UTF-8."""
    try:
        return value.encode("latin-1")
    except UnicodeEncodeError:
        return value.encode(errors="replace")


def from_wire(value: bytes) -> str:
    """UTF-8 if it is that, or else Latin-1."""
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.decode("latin-1")


def _checked(name: str, value: str) -> tuple[str, str]:
    if not TOKEN.fullmatch(name):
        raise RefusedError(
            "invalid-header",
            f"{name!r} cannot be the name of a header. Use letters, digits and hyphens.",
        )
    value = value.strip(" \t")
    if _CONTROL.search(value):
        raise RefusedError(
            "invalid-header",
            f"The value of the header {name} holds a line break or another control character. "
            "Remove it, also from any property or secret that the value uses.",
        )
    return name, value
