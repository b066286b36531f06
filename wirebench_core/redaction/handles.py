"""Opaque stand-ins for credentials, so that an agent can log in without seeing the token."""

import os
import re
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from wirebench_core.errors import RefusedError
from wirebench_core.redaction import echoes
from wirebench_core.redaction.echoes import Found
from wirebench_core.redaction.masker import Masker
from wirebench_core.redaction.redactor import Redactor
from wirebench_core.toolbox.jsontext import Json, map_scalars

PREFIX = "wbh_"
HANDLE = re.compile(PREFIX + "[0-9a-f]{32}")

KEPT = 256
SECONDS = 3600
PER_REPLY = 16


class _Issued(NamedTuple):
    value: str
    origin: str
    expires: float
    path: str


class Handles:
    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._issued: dict[str, _Issued] = {}
        self._lock = threading.Lock()

    def issue(self, found: list[Found], origin: str) -> dict[str, str]:
        """A handle for each place where a reply held a credential."""
        values: dict[str, str] = {}
        for each in found:
            path, kind, value = each
            if kind != "name" or not value or (len(values) >= PER_REPLY and path not in values):
                continue
            for echo in echoes.of_received(each, self._redactor.names):
                self._redactor.conceal(echo)
            if path == "header:set-cookie":
                # The handle stands for what a Cookie header would send back.
                pair = value.partition(";")[0]
                values[path] = f"{values[path]}; {pair}" if path in values else pair
            else:
                values.setdefault(path, value)
        return {path: self._handle(value, origin, path) for path, value in values.items()}

    def swap(
        self, arguments: Json, masker: Masker | None = None, escape: Callable[[str], str] = str
    ) -> tuple[Json, set[str]]:
        """Put the real values in, and mask them from now on. Also returns who issued them."""
        origins: set[str] = set()

        def value_of(match: re.Match[str]) -> str:
            issued = self._issued.get(match[0])
            if issued is None or issued.expires < time.monotonic():
                raise RefusedError(
                    "handle-expired",
                    f"The handle {match[0]} is unknown or has expired. Log in again for a new one.",
                )
            for secret in _secrets_in(issued):
                (masker or self._redactor).conceal(secret)
            origins.add(issued.origin)
            return escape(issued.value)

        def swapped(scalar: Json) -> Json:
            return HANDLE.sub(value_of, scalar) if type(scalar) is str else scalar

        return map_scalars(arguments, swapped), origins

    def _handle(self, value: str, origin: str, path: str) -> str:
        with self._lock:
            same = (key for key, each in self._issued.items() if each[:2] == (value, origin))
            handle = next(same, None) or PREFIX + os.urandom(16).hex()
            self._issued.pop(handle, None)
            self._issued[handle] = _Issued(value, origin, time.monotonic() + SECONDS, path)
            if len(self._issued) > KEPT:
                del self._issued[next(iter(self._issued))]
        return handle


def _secrets_in(issued: _Issued) -> set[str]:
    """A session cookie's own value was concealed when it came; the other cookies are no secret."""
    if issued.path == "header:set-cookie":
        return {issued.value}
    return echoes.parts(Found(issued.path, "name", issued.value))
