"""Opaque stand-ins for masked values, so that an agent can send back what it never saw."""

import os
import re
import threading
import time
from collections import Counter, OrderedDict
from collections.abc import Callable
from typing import NamedTuple

from wirebench_core.errors import RefusedError, UsageError
from wirebench_core.model.shown import MASK
from wirebench_core.redaction import encodings
from wirebench_core.redaction.masker import ENCODED_CREDENTIALS, Masker, sought
from wirebench_core.redaction.redactor import Redactor
from wirebench_core.redaction.scan import ANY_MASK, Found
from wirebench_core.toolbox import jsontext, media
from wirebench_core.toolbox.jsontext import Json

PREFIX = "wbh_"
HANDLE = re.compile(PREFIX + "[0-9a-f]{32}")

KEPT = 100_000
"""Beyond this many, the oldest go. Those of the latest reply always stay."""
SECONDS = 3600

_MAYBE_QUOTED = re.compile(rf'("?)({HANDLE.pattern})\1')
_ESCAPED_MASK = r"redacted(?<=[<;cC]redacted)(?:>|&(?:amp;)*gt;|\\+u003[eE]|%(?:25)?3[eE])"
_MASK_IN_BASE64 = frozenset(encodings.in_base64(MASK))


class _Issued(NamedTuple):
    found: Found
    origin: str
    expires: float


class Handles:
    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._issued: OrderedDict[str, _Issued] = OrderedDict()
        self._by_value: dict[tuple[str, bool, str], str] = {}
        self._lock = threading.Lock()

    def issue(self, found: list[Found], origin: str) -> dict[str, str]:
        """A handle for each mask, in their order. The second at a path has the key `PATH#2`."""
        for value in sought(found[:ENCODED_CREDENTIALS], is_reply=True):
            self._redactor.conceal(value)
        places: dict[str, Found] = {}
        counts = Counter[str]()
        for item in found:
            if item.path == "header:set-cookie":
                # One handle stands for all that a Cookie header would send back.
                pairs = [places[item.path].value] if item.path in places else []
                value = "; ".join([*pairs, item.value.partition(";")[0]])
                places[item.path] = Found("header:cookie", "name", value)
                continue
            counts[item.path] += 1
            number = counts[item.path]
            places[item.path if number == 1 else f"{item.path}#{number}"] = item
        with self._lock:
            handles = {key: self._handle(item, origin) for key, item in places.items()}
            self._forget_the_oldest(keep=max(KEPT, len(handles)))
        return handles

    def swap(
        self, arguments: Json, masker: Masker, escape: Callable[[str], str] = str
    ) -> tuple[Json, set[str]]:
        """Put the real values in, and mask them from now on. Also returns who issued them.

        A mask is refused: no value is behind it, so it would overwrite the real one.
        """
        text = jsontext.dump(arguments)
        refuse_masks(text)
        used: list[_Issued] = []

        def found_for(handle: str) -> Found:
            issued = self._issued.get(handle)
            if issued is None or issued.expires < time.monotonic():
                raise RefusedError(
                    "handle-expired",
                    f"The handle {handle} is unknown or has expired. Log in again for a new one.",
                )
            used.append(issued)
            return issued.found

        def in_text(match: re.Match[str]) -> str:
            found = found_for(match[2])
            is_bare = found.is_number and media.format_of(match.string) == "json"
            return found.value if is_bare else match[1] + escape(found.value) + match[1]

        def swapped(node: Json, name: str) -> Json:
            if isinstance(node, dict):
                return {swapped(key, ""): swapped(item, key) for key, item in node.items()}
            if isinstance(node, list | tuple):
                return [swapped(item, name) for item in node]
            if type(node) is not str:
                return node
            if HANDLE.fullmatch(node) and (found := found_for(node)).is_number:
                # A number is one again in its own field. Elsewhere, it may be a header's text.
                return jsontext.parse(found.value) if name and name == found.name else found.value
            return _MAYBE_QUOTED.sub(in_text, node)

        real = swapped(arguments, "") if PREFIX in text else arguments
        masker.sending_back([issued.found for issued in used])
        return real, {issued.origin for issued in used}

    def _handle(self, found: Found, origin: str) -> str:
        key = (found.value, found.is_number, origin)
        handle = self._by_value.setdefault(key, PREFIX + os.urandom(16).hex())
        self._issued[handle] = _Issued(found, origin, time.monotonic() + SECONDS)
        self._issued.move_to_end(handle)
        return handle

    def _forget_the_oldest(self, keep: int) -> None:
        while self._issued:
            found, origin, expires = next(iter(self._issued.values()))
            if len(self._issued) <= keep and expires >= time.monotonic():
                return
            self._issued.popitem(last=False)
            del self._by_value[found.value, found.is_number, origin]


def refuse_masks(text: str) -> None:
    """Refuse to send a text that holds a mask, as it is or encoded."""
    if re.search(_ESCAPED_MASK, text) or any(map(text.__contains__, _MASK_IN_BASE64)):
        raise UsageError(
            "invalid-input",
            f"The request holds {MASK}, which would overwrite the value that it hides. "
            "Put the value there, or its handle from the result's `handles`.",
        )


def with_handles(shown: Json, handles: list[str]) -> Json:
    """A masked value with each of its handles, given in their order, in the place of its mask."""
    if not handles:
        return shown
    text = jsontext.dump(shown)
    if len(ANY_MASK.findall(text)) != len(handles):
        return shown
    remaining = iter(handles)
    return jsontext.parse(ANY_MASK.sub(lambda mask: next(remaining), text))
