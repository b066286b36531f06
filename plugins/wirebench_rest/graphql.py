"""The errors that a GraphQL service reports in the body of a 200."""

import re
from urllib.parse import parse_qs, urlsplit

from wirebench_core.model.exchange import Message
from wirebench_core.model.send import Send
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_graphql.envelope import ERRORS as ERRORS
from wirebench_graphql.envelope import fault_in, note_aliases, objects_in

_DOCUMENT = re.compile(r"(?:\s|#[^\n]*+)*+(?:\{\s*+[\w.#]|(?:query|mutation|fragment)\b[^{]*+\{)")


def fault_of(url: str, request: Message, response: Message) -> JsonObject | None:
    """None unless the request is GraphQL, however it was written, and the reply has errors."""
    fault = fault_in(response)
    return fault if fault and _is_graphql(url, request, response) else None


def _is_graphql(url: str, request: Message, response: Message) -> bool:
    last_step = urlsplit(url).path.rstrip("/").rpartition("/")[2]
    if last_step == "graphql" or "graphql" in request.content_type + response.content_type:
        return True
    return any(map(_DOCUMENT.match, _documents(url, request)))


def mask_aliases(send: Send, url: str, request: Message) -> None:
    if "query=" in url or b"query" in request.body or "graphql" in request.content_type:
        for document in _documents(url, request):
            note_aliases(send, document)


def _documents(url: str, request: Message) -> list[str]:
    found = [body.get("query") for body in objects_in(request)]
    found += parse_qs(urlsplit(url).query).get("query", [])
    if "graphql" in request.content_type and not found:
        found.append(request.text)
    return [text for text in found if isinstance(text, str)]
