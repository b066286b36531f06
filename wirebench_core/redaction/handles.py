"""Opaque stand-ins for masked values, so that an agent can send back what it never saw."""

import hashlib
import os
import re
import threading
import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from wirebench_core.errors import RefusedError, UsageError
from wirebench_core.model.shown import MASK
from wirebench_core.redaction import base64_text, encodings
from wirebench_core.redaction.masker import Masker
from wirebench_core.redaction.redactor import Redactor
from wirebench_core.redaction.repeats import sought
from wirebench_core.redaction.spans import Found
from wirebench_core.toolbox import jsontext, media
from wirebench_core.toolbox.jsontext import Json

PREFIX = "wbh_"
HANDLE = re.compile(PREFIX + "[0-9a-f]{32}")

KEPT = 100_000
"""Beyond this many, the oldest go. Those of the latest reply always stay."""
SECONDS = 3600

_SET_COOKIE = "header:set-cookie"
_MAYBE_QUOTED = re.compile(rf'(\\{{0,15}}"|)({HANDLE.pattern})\1')
"""The quotes of JSON are escaped where it stands in a string of other JSON."""
_ESCAPED_MASK = r"redacted(?<=[<;cC]redacted)(?:>|&(?:amp;)*gt;|\\+u003[eE]|%(?:25)?3[eE])"
_MASK_IN_BASE64 = frozenset(encodings.in_base64(MASK))
_IN_A_FILE = ("d2JoX", "diaF", "3Ymhf", *encodings.in_base64("redacted"))
"""What base64 makes of a handle's prefix and of a mask's word, at each alignment."""

_Item = TypeVar("_Item")


class _Issued(NamedTuple):
    found: Found
    origin: str
    expires: float


class Handles:
    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._issued: OrderedDict[str, _Issued] = OrderedDict()
        self._key = os.urandom(32)
        self._lock = threading.Lock()

    def issue(self, found: list[Found], origin: str) -> dict[str, str]:
        """A handle for each mask, by its path."""
        for value in sought(found, is_reply=True):
            self._redactor.conceal(value)
        places = numbered((item.path, item) for item in found if item.path != _SET_COOKIE)
        if cookies := [item.value.partition(";")[0] for item in found if item.path == _SET_COOKIE]:
            # One handle stands for all that a Cookie header would send back.
            places[_SET_COOKIE] = Found("header:cookie", "name", "; ".join(cookies))
        with self._lock:
            handles = {key: self._handle(item, origin) for key, item in places.items()}
            self._forget_the_oldest(keep=max(KEPT, len(handles)))
        return handles

    def by_value(self, origin: str | None = None) -> dict[str, str]:
        """The handles that still work toward an origin; by default, each toward its own."""
        with self._lock:
            return {
                issued.found.value: handle
                for handle, issued in self._issued.items()
                if origin in (None, issued.origin) and issued.expires >= time.monotonic()
            }

    def swap(
        self, arguments: Json, masker: Masker, escape: Callable[[str], str] = str
    ) -> tuple[Json, set[str]]:
        """Put the real values in, and mask them from now on. Also returns who issued them.

        A mask is refused: no value is behind it, so it would overwrite the real one.
        """
        text = jsontext.dump(arguments)
        refuse_masks(text)
        used: list[_Issued] = []
        unwrapped = re.sub(r"\\+[rn]", "", text)
        has_file = any(map(unwrapped.__contains__, _IN_A_FILE))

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
            return _in_place_of(match, found, escape(found.value))

        def in_file(content: str) -> str:
            refuse_masks(content)
            return _MAYBE_QUOTED.sub(as_bytes, content)

        def as_bytes(match: re.Match[str]) -> str:
            if (found := found_for(match[2])).in_base64:
                return _in_place_of(match, found, base64_text.decoded(found.value))
            written = found.value.encode(errors="surrogateescape").decode("latin-1")
            return _in_place_of(match, found, written)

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
            node = base64_text.edited(node, in_file) if has_file else node
            return _MAYBE_QUOTED.sub(in_text, node)

        real = swapped(arguments, "") if has_file or PREFIX in text else arguments
        masker.sending_back([issued.found for issued in used])
        return real, {issued.origin for issued in used}

    def _handle(self, found: Found, origin: str) -> str:
        """A value keeps its handle. The random key stops anyone from testing guesses at it."""
        data = ascii((found.value, found.is_number, origin)).encode()
        handle = PREFIX + hashlib.blake2b(data, key=self._key, digest_size=16).hexdigest()
        self._issued[handle] = _Issued(found, origin, time.monotonic() + SECONDS)
        self._issued.move_to_end(handle)
        return handle

    def _forget_the_oldest(self, keep: int) -> None:
        while self._issued:
            oldest = next(iter(self._issued.values()))
            if len(self._issued) <= keep and oldest.expires >= time.monotonic():
                return
            self._issued.popitem(last=False)


def _in_place_of(handle: re.Match[str], found: Found, written: str) -> str:
    """A number of JSON got quotes with its mask, and loses them again."""
    is_bare = found.is_number and media.format_of(handle.string) == "json"
    return found.value if is_bare else handle[1] + written + handle[1]


def numbered(items: Iterable[tuple[str, _Item]]) -> dict[str, _Item]:
    """The items by their paths, in their order. The second at a path has the key `PATH#2`."""
    keyed: dict[str, _Item] = {}
    counts = Counter[str]()
    for path, item in items:
        counts[path] += 1
        keyed[path if counts[path] == 1 else f"{path}#{counts[path]}"] = item
    return keyed


def refuse_stand_ins(content: bytes) -> None:
    """Refuse to upload, byte for byte, a file that holds a mask or a handle."""
    refuse_masks(text := content.decode("latin-1"))
    if HANDLE.search(text):
        raise UsageError(
            "invalid-input",
            "The file holds a handle, which would go out in place of its value. "
            "Send its content as text: end its URL in #text.",
        )


def refuse_masks(text: str) -> None:
    """Refuse to send a text that holds a mask, as it is or encoded."""
    if re.search(_ESCAPED_MASK, text) or any(map(text.__contains__, _MASK_IN_BASE64)):
        raise UsageError(
            "invalid-input",
            f"The request holds {MASK}, which would overwrite the value that it hides. "
            "Put the value there, or its handle from the result's `handles`.",
        )
