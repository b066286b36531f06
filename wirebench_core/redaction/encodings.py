"""The ways in which a value can be written when it comes back."""

import base64
import html
import json
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import quote, quote_plus

from wirebench_core.toolbox import jsontext

_SHORTEST_ENCODED = 6
"""A shorter piece of base64 would turn up in unrelated text by chance."""


@lru_cache(maxsize=128)
def escaped(value: str) -> frozenset[str]:
    """The value as it is, and as URLs, JSON and XML write it."""
    data = value.encode(errors="surrogateescape")
    strings = {value, value.strip(), data.decode("latin-1"), repr(value)[1:-1]}
    if not value.replace("-", "").replace("_", "").isalnum() or not value.isascii():
        strings.update(_in_urls(data), _in_json(value), _in_markup(value))
    return frozenset(strings - {""})


def in_base64(value: str) -> Iterator[str]:
    """The value in base64, and its fixed middle at each alignment inside longer data."""
    data = value.encode(errors="surrogateescape")
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        strings = [encode(data).decode()]
        for shift, tainted in enumerate((0, 2, 3)):
            whole_characters = (shift + len(data)) * 4 // 3
            strings.append(encode(bytes(shift) + data).decode()[tainted:whole_characters])
        yield from (string for string in strings if len(string) >= _SHORTEST_ENCODED)


def _in_urls(data: bytes) -> Iterator[str]:
    for safe in ("", "/", "!'()*", "!$&'()*+,/:;=?@", "!#$%&'()*+,/:;=?@[]"):
        for string in (quote(data, safe), quote_plus(data, safe)):
            first, *escapes = string.split("%")
            yield string
            yield "%".join([first, *(part[:2].lower() + part[2:] for part in escapes)])
    yield quote(quote(data, ""), "")


def _in_json(value: str) -> Iterator[str]:
    yield jsontext.escape_key(value)
    for ascii_only in (True, False):
        string = json.dumps(value, ensure_ascii=ascii_only)[1:-1]
        yield from (string, string.replace("/", "\\/"), json.dumps(string)[1:-1])
        # Some encoders escape these so that JSON can stand in a page.
        yield string.replace("<", "\\u003c").replace(">", "\\u003e").replace("&", "\\u0026")


def _in_markup(value: str) -> Iterator[str]:
    markup = html.escape(value, quote=False)
    yield from (markup, markup.encode("ascii", "xmlcharrefreplace").decode())
    for double in ("&quot;", "&#34;"):
        for single in ("'", "&apos;", "&#39;", "&#x27;"):
            yield markup.replace('"', double).replace("'", single)
