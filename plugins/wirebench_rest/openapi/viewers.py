"""Finds the document behind a page of Swagger UI, Redoc or a like viewer. No script is run."""

import html
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from urllib.parse import parse_qs, urljoin, urlsplit

from wirebench_core.errors import UsageError, WirebenchError
from wirebench_core.model.contract import Document, Source

_MAX_SCRIPTS = 4
_MAX_OBJECTS = 8
_MAX_ADDRESSES_SHOWN = 10

_PAGE = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<!--.*?-->\s*)?<(?:!doctype html|html|head)\b", re.I | re.S
)
_VIEWER = re.compile(r"swagger|redoc|rapi-?doc|scalar|elements-api", re.I)
_QUOTED = r"""\s*["'`]([^"'`\s<>]{1,2000})["'`]"""
_ATTRIBUTE = re.compile(
    r"\b(?:spec-url|data-source|data-url|apiDescriptionUrl)\s*=" + _QUOTED, re.I
)
_SETTING = re.compile(r"""(?:(?<![\w.-])(?:url|specUrl)["']?\s*[:=]|\bRedoc\.init\()""" + _QUOTED)
_CONFIGURATION = re.compile(r"""\bconfigUrl["']?\s*:""" + _QUOTED)
_SCRIPT = re.compile(r"<script\b[^<>]{0,500}?\bsrc\s*=" + _QUOTED, re.I)
_OWN_SCRIPT = re.compile(r"init|config|index\.js|[?&]script\b", re.I)
"""A script that sets the viewer up, as opposed to the viewer itself."""
_EMBEDDED = re.compile(r"""\b(?:swaggerDoc|spec|data)["']?\s*[:=]\s*(?=\{\s*")""")
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\(/)")
_STOCK_EXAMPLE = "petstore.swagger.io"


def document_behind(source: Source) -> Document | None:
    """None if the source is no viewer's page, or does not say where its document is."""
    page = source.root
    if page is None or not _PAGE.match(page.content[:4096]):
        return None
    if not _VIEWER.search(_text(page)):
        return None
    if chosen := parse_qs(urlsplit(page.location).query).get("url"):
        return source.read(chosen[0], page)
    for text in _texts(source, page):
        if embedded := _embedded(text):
            return Document(page.location, embedded)
        if configured := _CONFIGURATION.search(text):
            with suppress(WirebenchError):
                text = _text(source.read(_plain(configured[1]), page))
        found = map(_plain, _ATTRIBUTE.findall(text) or _SETTING.findall(text))
        addresses = list(dict.fromkeys(each for each in found if _STOCK_EXAMPLE not in each))
        if len(addresses) > 1:
            shown = (urljoin(page.location, each) for each in addresses[:_MAX_ADDRESSES_SHOWN])
            raise UsageError(
                "invalid-input",
                f"{page.location} shows {len(addresses)} contracts. Import one: {', '.join(shown)}",
            )
        if addresses:
            return source.read(addresses[0], page)
    return None


def _texts(source: Source, page: Document) -> Iterator[str]:
    """The page, and then the scripts of its own host that set the viewer up."""
    yield (text := _text(page))
    named = map(_plain, _SCRIPT.findall(text))
    for script in [each for each in named if _OWN_SCRIPT.search(each)][:_MAX_SCRIPTS]:
        with suppress(WirebenchError, ValueError):
            if urlsplit(script).netloc in ("", urlsplit(page.location).netloc):
                yield _text(source.read(script, page))


def _embedded(text: str) -> bytes | None:
    """The document itself, as swagger-ui-express and Redoc's static pages hold it."""
    for found in islice(_EMBEDDED.finditer(text), _MAX_OBJECTS):
        try:
            value, done = json.JSONDecoder().raw_decode(text, found.end())
        except (ValueError, RecursionError):
            continue
        if "openapi" in value or "swagger" in value:
            return text[found.end() : done].encode()
    return None


def _text(document: Document) -> str:
    return document.content.decode(errors="replace")


def _plain(address: str) -> str:
    """As it was before a template escaped it for HTML or JavaScript."""
    address = _ESCAPE.sub(lambda found: found[2] or chr(int(found[1], 16)), address)
    return re.sub(r"&#?\w+;", lambda found: html.unescape(found[0]), address)
