"""The errors that a GraphQL service reports in the body of a 200."""

import re
from urllib.parse import parse_qs, urlsplit

from wirebench_core.model.exchange import Message
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_graphql.envelope import ERRORS as ERRORS
from wirebench_graphql.envelope import fault_in, objects_in

_DOCUMENT = re.compile(r"(?:\s|#[^\n]*+)*+(?:\{\s*+[\w.#]|(?:query|mutation|fragment)\b[^{]*+\{)")


def fault_of(url: str, request: Message, response: Message) -> JsonObject | None:
    """None unless the request is GraphQL, however it was written, and the reply has errors."""
    fault = fault_in(response)
    return fault if fault and _is_graphql(url, request, response) else None


def _is_graphql(url: str, request: Message, response: Message) -> bool:
    address = urlsplit(url)
    last_step = address.path.rstrip("/").rpartition("/")[2]
    if last_step == "graphql" or "graphql" in request.content_type + response.content_type:
        return True
    documents = [body.get("query") for body in objects_in(request)]
    documents += parse_qs(address.query).get("query", [])
    return any(isinstance(text, str) and _DOCUMENT.match(text) for text in documents)
