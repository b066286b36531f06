"""URLs, taken apart without being normalised."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, unquote, unquote_plus, urlsplit

from wirebench_core.errors import RefusedError

_DEFAULT_PORTS = {"http": 80, "https": 443, "ws": 80, "wss": 443}
_PARTS = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*)://(?:([^/?#]*)@)?([^/?#]*)([^#]*)")
_HOST = re.compile(r"[a-z0-9_.-]+|[0-9a-f:.]+(%[\w.]+)?")
_UNSENDABLE = re.compile(r"[^!-~]+")


class Address(NamedTuple):
    origin: str
    """`scheme://host`, with the port unless it is the default; lower case."""
    target: str
    """The path and the query."""
    login: str | None = None
    """The `user:password` before the host, decoded."""

    @property
    def url(self) -> str:
        return self.origin + self.target

    @property
    def host(self) -> str:
        return urlsplit(self.origin).hostname or ""

    @property
    def path(self) -> str:
        return self.target.partition("?")[0]

    def with_query(self, pairs: Iterable[tuple[str, str]]) -> "Address":
        """Add each pair whose name the query lacks."""
        path, _, query = self.target.partition("?")
        fields = query.split("&") if query else []
        names = {unquote_plus(field.partition("=")[0]) for field in fields}
        fields += [
            f"{quote(name, safe='')}={quote(value, safe='')}"
            for name, value in pairs
            if name not in names
        ]
        return self._replace(target=f"{path}?{'&'.join(fields)}")

    def without_values(self, values: set[str]) -> "Address":
        """Drop each field of the query that holds one of these values."""
        path, _, query = self.target.partition("?")
        kept = "&".join(
            field
            for field in query.split("&")
            if values.isdisjoint(read(field.partition("=")[2]) for read in (unquote, unquote_plus))
        )
        return self._replace(target=f"{path}?{kept}" if kept else path)


def with_login(url: str, login: str | None) -> str:
    """Put `user:password` back before the host, encoded so that redaction finds all of it.

    A user with no password is left out, since it is then often a key itself.
    """
    user, _, password = (login or "").partition(":")
    if not password:
        return url
    return url.replace("://", f"://{quote(user, safe='')}:{quote(password, safe='')}@", 1)


@lru_cache(maxsize=8)  # One send asks several times.
def address_of(url: str) -> Address:
    """Split an absolute URL, or refuse it with `invalid-url`."""
    parts = _PARTS.match(url.strip())
    if parts is None:
        raise _invalid("it is not absolute")
    scheme, login, authority, target = parts.groups()
    target = _UNSENDABLE.sub(lambda found: quote(found[0], errors="replace"), target)
    return Address(
        _origin(scheme.lower(), authority),
        target if target.startswith("/") else "/" + target,
        unquote(login) if login else None,
    )


def origin(url: str) -> str:
    """The scheme, host and port of a URL, in a form that can be compared and shown."""
    return address_of(url).origin


@lru_cache(maxsize=256)
def _origin(scheme: str, authority: str) -> str:
    try:
        parts = urlsplit("//" + authority)
        port = parts.port
        host = _ascii_host(parts.hostname or "")
    except ValueError:
        raise _invalid("its host or port is malformed") from None
    if not _HOST.fullmatch(host):
        raise _invalid("its host is missing or malformed")
    if ":" in host:
        host = f"[{host}]"
    if port in (None, _DEFAULT_PORTS.get(scheme)):
        return f"{scheme}://{host}"
    return f"{scheme}://{host}:{port}"


def _ascii_host(host: str) -> str:
    """Python's own codec is IDNA 2003, which would send `straße.test` to `strasse.test`."""
    if not host.isascii():
        import idna

        labels = idna.uts46_remap(host, std3_rules=False).split(".")
        host = ".".join(
            label if label.isascii() else idna.alabel(label).decode() for label in labels
        )
    return host.encode("idna").decode()  # On ASCII, this only checks each label's length.


def _invalid(cause: str) -> RefusedError:
    # The URL itself stays out of the message: in a malformed one, a password can be anywhere.
    return RefusedError(
        "invalid-url",
        f"The request's URL cannot be used: {cause}. Give an address such as "
        "https://host:8443/path, in the request, its container or the environment's endpoints.",
    )
