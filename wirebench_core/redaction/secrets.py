"""Secret values, in each form in which they can come back."""

import base64
import html
import json
import threading
from collections.abc import Iterator
from itertools import chain
from urllib.parse import quote, quote_plus

from wirebench_core.model.shown import MASK

_KEPT = 512
"""How many fetched tokens are remembered; they would otherwise grow without end."""

_SHORTEST_ENCODED = 6
"""A shorter piece of base64 would turn up in unrelated text by chance."""


class Secrets:
    """Thread-safe: a change swaps in a new tuple of forms, and readers take no lock."""

    def __init__(self) -> None:
        self._lasting: dict[str, tuple[str, ...]] = {}
        self._recent: dict[str, tuple[str, ...]] = {}
        self._lock = threading.Lock()
        self.forms: tuple[str, ...] = ()

    def add(self, value: str, *, for_good: bool = False) -> None:
        """Remember a secret. When full, the one that was last added longest ago is forgotten."""
        if value in self._lasting or not value.strip():
            return
        with self._lock:
            known = self._recent.pop(value, None)
            (self._lasting if for_good else self._recent)[value] = known or forms_of(value)
            if known:
                return
            if len(self._recent) > _KEPT:
                del self._recent[next(iter(self._recent))]
            self.forms = tuple(chain(*self._lasting.values(), *self._recent.values()))


def present(text: str, forms: tuple[str, ...]) -> tuple[str, ...]:
    """The forms that occur in a text."""
    return tuple([form for form in forms if form in text]) if forms else ()


def masked(text: str, forms: tuple[str, ...]) -> str:
    """Find every form in the original text, then replace once, so overlaps leave no fragment."""
    found = present(text, forms)
    if not found:
        return text
    # Earlier masks join the spans, so that a secret such as "red" cannot damage them.
    spans = sorted(span for form in (*found, MASK) for span in _spans(text, form))
    pieces: list[str] = []
    done = 0
    for start, end in spans:
        if start >= done:
            pieces += (text[done:start], MASK)
        done = max(done, end)
    return "".join(pieces) + text[done:]


def _spans(text: str, form: str) -> Iterator[tuple[int, int]]:
    start = text.find(form)
    while start >= 0:
        yield start, start + len(form)
        start = text.find(form, start + 1)


def forms_of(value: str) -> tuple[str, ...]:
    return tuple(set(_forms(value)) - {""})


def _forms(value: str) -> Iterator[str]:
    data = value.encode(errors="surrogateescape")
    yield from (value, value.strip(), data.decode("latin-1"), repr(value)[1:-1])
    if not value.replace("-", "").replace("_", "").isalnum() or not value.isascii():
        yield from _escaped_forms(value, data)
    yield from (form for form in _base64_forms(data) if len(form) >= _SHORTEST_ENCODED)


def _escaped_forms(value: str, data: bytes) -> Iterator[str]:
    for safe in ("", "/", "!'()*", "!$&'()*+,/:;=?@", "!#$%&'()*+,/:;=?@[]"):
        for encoded in (quote(data, safe), quote_plus(data, safe)):
            first, *escapes = encoded.split("%")
            yield encoded
            yield "%".join([first, *(part[:2].lower() + part[2:] for part in escapes)])
    yield quote(quote(data, ""), "")
    yield value.replace("~", "~0").replace("/", "~1")  # As a key, in a JSON Pointer.
    for ascii_only in (True, False):
        escaped = json.dumps(value, ensure_ascii=ascii_only)[1:-1]
        yield from (escaped, escaped.replace("/", "\\/"), json.dumps(escaped)[1:-1])
    markup = html.escape(value, quote=False)
    yield from (markup, markup.encode("ascii", "xmlcharrefreplace").decode())
    for double in ("&quot;", "&#34;"):
        for single in ("'", "&apos;", "&#39;", "&#x27;"):
            yield markup.replace('"', double).replace("'", single)


def _base64_forms(data: bytes) -> Iterator[str]:
    """The value alone, and its fixed middle at each alignment inside longer encoded data."""
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        yield encode(data).decode()
        for shift, tainted in enumerate((0, 2, 3)):
            whole_characters = (shift + len(data)) * 4 // 3
            yield encode(bytes(shift) + data).decode()[tainted:whole_characters]
