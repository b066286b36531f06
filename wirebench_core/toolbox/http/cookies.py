"""A cookie jar that follows RFC 6265.

The standard library's follows older rules: it sends a host's cookies to its subdomains, and
drops those for `Domain=localhost`. libcurl's adds its header too late to be recorded or signed.
"""

import math
import re
import threading
import time
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from wirebench_core.toolbox.http.urls import Address

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

_IP_ADDRESS = re.compile(r"[0-9.]+|.*:.*")
_SECONDS = re.compile(r"-?[0-9]+")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


class _Cookie(NamedTuple):
    name: str
    value: str
    domain: str
    path: str
    host_only: bool
    secure: bool
    expires: float


class CookieJar:
    """Threads may share one."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._cookies: dict[tuple[str, str, str], _Cookie] = {}

    def store(self, address: Address, set_cookies: Iterable[str]) -> None:
        """Take in the `Set-Cookie` values of a response from this address."""
        for set_cookie in set_cookies:
            if cookie := _parse(set_cookie, address):
                key = (cookie.name, cookie.domain, cookie.path)
                with self._lock:
                    self._cookies[key] = cookie
                    if cookie.expires <= time.time():
                        del self._cookies[key]

    def values(self) -> dict[str, str]:
        """Each cookie that has not expired, by name."""
        return {cookie.name: cookie.value for cookie in self.listed()}

    def listed(self) -> list[_Cookie]:
        with self._lock:
            return [cookie for cookie in self._cookies.values() if cookie.expires > time.time()]

    def header(self, address: Address) -> str:
        """The value of `Cookie` for a request to this address: longest path first, then oldest."""
        with self._lock:
            cookies = [cookie for cookie in self._cookies.values() if _applies(cookie, address)]
        cookies.sort(key=lambda cookie: -len(cookie.path))
        return "; ".join(f"{cookie.name}={cookie.value}" for cookie in cookies)


def _parse(set_cookie: str, address: Address) -> _Cookie | None:
    """None if the cookie is malformed, or is for a domain that this host may not speak for."""
    (name, equals, value), *rest = (part.partition("=") for part in set_cookie.split(";"))
    if not (name.strip() and equals) or _CONTROL.search(set_cookie):
        return None
    attributes = {key.strip().lower(): text.strip() for key, _, text in rest}
    host, domain = address.host, attributes.get("domain", "").removeprefix(".").lower()
    if (
        domain
        and domain != host
        and (not _is_within(host, domain) or _suffixes().is_public(domain))
    ):
        return None
    host_only = not domain or (domain == host and _suffixes().is_public(domain))
    path = attributes.get("path", "")
    if not path.startswith("/"):
        path = address.path.rpartition("/")[0] or "/"
    secure, expires = "secure" in attributes, _expiry(attributes)
    return _Cookie(name.strip(), value.strip(), domain or host, path, host_only, secure, expires)


@cache
def _suffixes() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()


def _expiry(attributes: dict[str, str]) -> float:
    if _SECONDS.fullmatch(attributes.get("max-age", "")):
        return time.time() + float(attributes["max-age"])
    if "expires" not in attributes:
        return math.inf
    from calendar import timegm
    from email.utils import parsedate

    try:
        return timegm(parsedate(attributes["expires"]) or ())
    except (ValueError, OverflowError):
        return math.inf


def _is_within(host: str, domain: str) -> bool:
    return host == domain or (host.endswith(f".{domain}") and not _IP_ADDRESS.fullmatch(host))


def _applies(cookie: _Cookie, address: Address) -> bool:
    host = address.host
    return (
        (host == cookie.domain if cookie.host_only else _is_within(host, cookie.domain))
        and (
            address.path == cookie.path
            or address.path.startswith(cookie.path.removesuffix("/") + "/")
        )
        and (address.origin.startswith("https:") or not cookie.secure)
        and cookie.expires > time.time()
    )
