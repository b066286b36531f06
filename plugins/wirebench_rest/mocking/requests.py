"""Requests as they would reach a mock, made without sending them."""

import re
from collections.abc import Callable
from urllib.parse import quote, urlencode

from wirebench_core.model.contract import Contract, Operation
from wirebench_core.model.exchange import Message
from wirebench_core.model.files import Row
from wirebench_core.model.mocking import Incoming
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.media import FORM
from wirebench_rest.codecs.encoding import as_bytes
from wirebench_rest.drafting import on_the_wire
from wirebench_rest.files import FormBody, RawBody, RestRequestFile
from wirebench_rest.urls import encode_row
from wirebench_rest.wire import PATH_VARIABLE, wire_of

_BASE = re.compile(r"^(?:[a-z]+://[^/?]*|\$\{[^}]*\}(?=/))?/?")


def of_arguments(contract: Contract, operation: Operation, arguments: JsonObject) -> Incoming:
    target, headers, body = on_the_wire(contract, operation, arguments)
    content = b""
    if body is not None:
        headers["Content-Type"], content = as_bytes(body)
    path, _, query = target.partition("?")
    method = wire_of(contract, operation).method
    return Incoming(method, path, query, Message(content, list(headers.items())))


def of_file(spec: RestRequestFile, sibling: Callable[[str], str | None]) -> Incoming:
    values = {name: encode_row(value) for name, value in _pairs(spec.path_params)}
    url = PATH_VARIABLE.sub(lambda found: values.get(found[1], found[0]), spec.url.strip())
    path, _, inline = _BASE.sub("/", url).partition("?")
    rows = urlencode(_pairs(spec.query), safe="%", quote_via=quote)
    message = Message()
    if isinstance(spec.body, RawBody):
        message = Message.of_text(sibling(spec.body.file) or "")
    elif isinstance(spec.body, FormBody):
        message = Message.of_text(urlencode(_pairs(spec.body.fields)), FORM)
    return Incoming(spec.method.upper(), path, "&".join(filter(None, (inline, rows))), message)


def _pairs(rows: tuple[Row, ...]) -> list[tuple[str, str]]:
    return [(row.name, row.value) for row in rows if row.enabled]
