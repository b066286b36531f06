"""Tells a schema from other documents, and asks a live endpoint for its own."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal
from urllib.parse import urlsplit

from wirebench_core.errors import SendError
from wirebench_core.model.contract import Document
from wirebench_graphql.files import SUFFIXES

if TYPE_CHECKING:
    from wirebench_core.toolbox.http import HttpRequest, HttpResponse

Format = Literal["graphql-sdl", "graphql-introspection"]

_BOM = b"\xef\xbb\xbf"
_INTROSPECTION = rb'\s*\{(?:.{0,4000}?"data"\s*:\s*\{)?\s*"__schema"\s*:'
_SDL_START = (
    rb'(?:\s|#[^\n]*+|""".*?"""|"[^"\n]*+")*+'
    rb"(?:schema\s*[{@]|directive\s*@|(?:extend|type|interface|input|enum|union|scalar)\s+\w)"
)
_OBJECT_TYPE = rb"\btype\s+\w+[^{}:=;]{0,500}[{(]"
_EXPLORER = rb"(?i)graphiql|graphql.playground|embeddable-sandbox|apollo-server-landing"


def format_of(document: Document) -> Format | None:
    content = document.content.removeprefix(_BOM)
    if re.match(_INTROSPECTION, content, re.DOTALL):
        return "graphql-introspection"
    is_named = urlsplit(document.location).path.lower().endswith(SUFFIXES)
    if is_named and not content.lstrip().startswith(b"<"):
        return "graphql-sdl"
    is_sdl = re.match(_SDL_START, content, re.DOTALL) and re.search(_OBJECT_TYPE, content)
    return "graphql-sdl" if is_sdl else None


def introspect(
    url: str, got: "HttpResponse", send: "Callable[[HttpRequest], HttpResponse]"
) -> "HttpResponse | None":
    """None unless the address or its answer to a GET shows an endpoint: a POST could be a write."""
    if not _is_endpoint(url, got):
        return None
    from graphql import get_introspection_query

    from wirebench_core.model.exchange import Message
    from wirebench_core.toolbox import jsontext
    from wirebench_core.toolbox.http import HttpRequest
    from wirebench_graphql.envelope import HEADERS, data_in, fault_in

    # A server refuses the whole query for one field of a later specification than its own.
    for newest, newer in ((True, True), (False, True), (False, False)):
        query = get_introspection_query(input_value_deprecation=newer, one_of=newest)
        answer = send(HttpRequest("POST", url, HEADERS, jsontext.encode({"query": query})))
        reply = Message(answer.body, answer.headers)
        fault = fault_in(reply)
        if answer.status in (401, 403) or (data_in(reply) or {}).get("__schema"):
            return answer
        if fault is None:
            return None
    raise SendError(
        "introspection-refused",
        f"The endpoint refused introspection: {fault and fault['reason'][:300]} "
        "Pass credentials with --header or --auth, or import its schema from a file.",
    )


def _is_endpoint(url: str, got: "HttpResponse") -> bool:
    start = got.body[:65536].lstrip()
    is_page = re.match(rb"(?i)<!doctype html|<html|<!--", start)
    if got.status == 200 and start and not is_page and not re.match(rb'\{\s*"errors"', start):
        return False
    steps = urlsplit(url).path.lower().split("/")
    if steps[-1] != "graphql.json" and re.search(r"\.[a-z]+$", steps[-1]) and got.status != 400:
        return False
    if {"graphql", "gql", "graphql.json"}.intersection(steps):
        return True
    if is_page:
        return bool(re.search(_EXPLORER, start))
    return bool(re.search(rb"(?i)graphql|must provide (a )?query", start))
