"""Opaque stand-ins for credentials, so that an agent can log in without seeing the token."""

import os
import re
import threading
import time
from typing import NamedTuple

from wirebench_core.errors import RefusedError
from wirebench_core.redaction.masker import SHORTEST_ECHO, Found
from wirebench_core.redaction.redactor import Redactor
from wirebench_core.toolbox.jsontext import Json, map_scalars

PREFIX = "wbh_"
HANDLE = re.compile(PREFIX + "[0-9a-f]{32}")

KEPT = 256
SECONDS = 3600
_PER_REPLY = 16


class _Issued(NamedTuple):
    value: str
    origin: str
    expires: float


class Handles:
    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._issued: dict[str, _Issued] = {}
        self._lock = threading.Lock()

    def issue(self, found: list[Found], origin: str) -> dict[str, str]:
        """A handle for each place where a reply held a credential."""
        values: dict[str, str] = {}
        for path, _, value in (each for each in found if each.kind == "name" and each.value):
            if path == "header:set-cookie":
                # The handle stands for what a Cookie header would send back.
                pair = value.partition(";")[0]
                values[path] = f"{values[path]}; {pair}" if path in values else pair
            else:
                values.setdefault(path, value)
        return {path: self._handle(values[path], origin) for path in list(values)[:_PER_REPLY]}

    def swap(self, arguments: Json) -> tuple[Json, set[str]]:
        """Put the real values in. Also returns the origins that issued them."""
        origins: set[str] = set()

        def value_of(match: re.Match[str]) -> str:
            issued = self._issued.get(match[0])
            if issued is None or issued.expires < time.monotonic():
                raise RefusedError(
                    "handle-expired",
                    f"The handle {match[0]} is unknown or has expired. Log in again for a new one.",
                )
            self._conceal(issued.value, shortest=1)
            origins.add(issued.origin)
            return issued.value

        def swapped(scalar: Json) -> Json:
            return HANDLE.sub(value_of, scalar) if type(scalar) is str else scalar

        return map_scalars(arguments, swapped), origins

    def _handle(self, value: str, origin: str) -> str:
        self._conceal(value, shortest=SHORTEST_ECHO)
        with self._lock:
            same = (key for key, each in self._issued.items() if each[:2] == (value, origin))
            handle = next(same, None) or PREFIX + os.urandom(16).hex()
            self._issued.pop(handle, None)
            self._issued[handle] = _Issued(value, origin, time.monotonic() + SECONDS)
            if len(self._issued) > KEPT:
                del self._issued[next(iter(self._issued))]
        return handle

    def _conceal(self, value: str, shortest: int) -> None:
        if value.startswith("<") and value.endswith(">"):
            # Of a credential in markup, the texts are secret. Masking its tags would break XML.
            for text in re.findall(rf">([^<>]{{{SHORTEST_ECHO},}})<", value):
                self._redactor.conceal(text)
        elif len(value) >= shortest:
            self._redactor.conceal(value)
