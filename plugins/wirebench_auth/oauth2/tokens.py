"""Fetched tokens, kept in memory so that all sends with one configuration share one."""

import math
import threading
import time
from collections.abc import Callable, Hashable

from msgspec import Struct

from wirebench_core.toolbox.deadline import Deadline

RENEWAL_SECONDS = 30
"""A token is renewed this long before it expires, or when a tenth of its life is left if less."""

_WAIT_SECONDS = 0.05


class Token(Struct, frozen=True):
    access: str
    lifetime: float = math.inf
    refresh: str | None = None

    @property
    def usable_seconds(self) -> float:
        return self.lifetime - min(RENEWAL_SECONDS, self.lifetime / 10)


class Holder:
    """The token of one configuration. While one thread fetches it, the others wait for it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._token: Token | None = None
        self._due = 0.0
        self._rejected: Token | None = None

    def get(self, deadline: Deadline, fetch: Callable[[Token | None], Token]) -> Token:
        """`fetch` is given the token that it replaces."""
        while not self._lock.acquire(timeout=_WAIT_SECONDS):
            if deadline.over:
                raise deadline.error(delivered=False)
        try:
            token, now = self._token, time.monotonic()
            if token is None or token is self._rejected or now >= self._due:
                self._token = token = fetch(token)
                self._due = now + token.usable_seconds
            return token
        finally:
            self._lock.release()

    def drop(self, token: Token) -> None:
        """A late 401 for an older token must not cost the one that replaced it."""
        if token is self._token:
            self._rejected = token


_holders: dict[Hashable, Holder] = {}


def holder_of(configuration: Hashable) -> Holder:
    return _holders.get(configuration) or _holders.setdefault(configuration, Holder())
