"""The errors that a GraphQL service reports in the body of a 200."""

import re
from contextlib import suppress
from urllib.parse import parse_qs, urlsplit

from wirebench_core.errors import UsageError
from wirebench_core.model.exchange import Message
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject

ERRORS = "errors"

_DOCUMENT = re.compile(r"(?:\s|#[^\n]*+)*+(?:\{\s*+[\w.#]|(?:query|mutation|fragment)\b[^{]*+\{)")


def fault_of(url: str, request: Message, response: Message) -> JsonObject | None:
    """None unless the request is GraphQL, however it was written, and the reply has errors."""
    if ERRORS.encode() not in response.body:
        return None
    errors = [error for reply in _objects(response) for error in _listed(reply.get(ERRORS))]
    if not errors or not _is_graphql(url, request, response):
        return None
    first = errors[0] if isinstance(errors[0], dict) else {}
    reason = jsontext.as_text(first.get("message", errors[0]))
    return {"code": "graphql-errors", "reason": reason, "detail": errors}


def _is_graphql(url: str, request: Message, response: Message) -> bool:
    address = urlsplit(url)
    last_step = address.path.rstrip("/").rpartition("/")[2]
    if last_step == "graphql" or "graphql" in request.content_type + response.content_type:
        return True
    documents = [body.get("query") for body in _objects(request)]
    documents += parse_qs(address.query).get("query", [])
    return any(isinstance(text, str) and _DOCUMENT.match(text) for text in documents)


def _objects(message: Message) -> list[JsonObject]:
    """The body's object, or each of a batch."""
    with suppress(UsageError):
        return [item for item in _listed(message.json) if isinstance(item, dict)]
    return []


def _listed(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [value] if value else []
