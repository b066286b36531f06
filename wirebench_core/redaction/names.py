"""The names that credentials stand under. A name matches whole, ignoring case, `_` and `-`."""

from collections.abc import Iterable
from functools import lru_cache

_FIELDS = (
    "password",
    "passwd",
    "secret",
    "token",
    "accessToken",
    "refreshToken",
    "idToken",
    "clientSecret",
    "apiKey",
    "authorization",
    "sessionId",
)
_QUERY_ONLY = ("key", "auth", "signature", "sig")
_HEADERS = ("Authorization", "Proxy-Authorization", "Cookie", "Set-Cookie", "X-API-Key")


def fold(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


class Names:
    def __init__(self, add: Iterable[str] = (), exempt: Iterable[str] = ()) -> None:
        added, exempted = set(map(fold, add)) - {""}, set(map(fold, exempt))
        self._fields = {*map(fold, _FIELDS), *added} - exempted
        self._query = {*self._fields, *_QUERY_ONLY} - exempted
        headers = {*map(fold, _HEADERS), *added} - exempted
        # Every exchange asks about the same dozen.
        self.is_header = lru_cache(maxsize=256)(lambda name: fold(name) in headers)
        self._stems = [
            name
            for name in self._fields
            if not any(other in name and other != name for other in self._fields)
        ]

    def is_field(self, name: str) -> bool:
        """Whether a JSON key, form key, XML element or attribute holds a credential."""
        return fold(name) in self._fields

    def is_query(self, name: str) -> bool:
        return fold(name) in self._query

    def mentioned_in(self, text: str) -> bool:
        """False only if no field of the text can be a credential, so it needs no parsing."""
        return any(map(fold(text).__contains__, self._stems))
