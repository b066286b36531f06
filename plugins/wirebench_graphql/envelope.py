"""GraphQL over HTTP: the body of a request, and the errors of a reply. REST uses it too."""

import json
import re
from collections.abc import Callable
from contextlib import suppress

from wirebench_core.errors import UsageError
from wirebench_core.model.exchange import Message
from wirebench_core.model.send import Send
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsoncomments import without_comments
from wirebench_core.toolbox.jsontext import Json, JsonObject

ERRORS = "errors"
JSON = "application/json"
HEADERS = (("Content-Type", JSON), ("Accept", f"application/graphql-response+json, {JSON}"))


_TOKEN = re.compile(
    r'"""(?:\\"""|.)*?(?:"""|\Z)|"(?:[^"\\]|\\.)*+"?|#[^\r\n]*|(\w+|[:()])', re.DOTALL
)
"""Its group holds a name, a colon or a parenthesis that is in no string or comment."""


def note_aliases(send: Send, document: str) -> None:
    """A credential must stay masked under any name that a document gives it."""
    tokens, depth = list(filter(None, _TOKEN.findall(document))), 0
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        depth += (token == "(") - (token == ")")
        if token == ":" and not depth:
            send.alias(before, after)


def variables_file(variables: str | None) -> str | None:
    """`variables` is JSON, a placeholder, or the name of a file that holds either."""
    text = (variables or "").strip()
    return None if text.startswith(("{", "$", "//", "/*")) else text or None


def request_of(
    send: Send, document: str, variables: str | None, name: str | None, read: Callable[[str], str]
) -> JsonObject:
    """A request's JSON, with its placeholders filled. `read` gives the text of a sibling file."""
    # GraphQL escapes its strings as JSON does.
    request: JsonObject = {"query": send.expand(document, "json")}
    if variables := (variables or "").strip():
        text = read(variables) if variables_file(variables) else variables
        filled = send.expand(without_comments(text), "json")
        try:
            request["variables"] = jsontext.parse(filled.strip() or "{}")
        except UsageError as error:
            place = variables_file(variables) or "`variables`"
            raise UsageError(
                error.code,
                f"The variables of '{send.request.path}' are not JSON: {_why(filled, error)}. "
                f"Correct {place}. Nothing was sent.",
            ) from None
    if name:
        request["operationName"] = send.expand(name)
    return request


def _why(text: str, error: UsageError) -> str:
    """The standard library's parser names a line and what it expected there."""
    try:
        json.loads(text)
    except json.JSONDecodeError as found:
        return f"line {found.lineno}, column {found.colno}: {found.msg.removesuffix(' at')}"
    except (ValueError, RecursionError):
        pass
    return error.message.rstrip(".")


def fault_in(response: Message) -> JsonObject | None:
    """None unless the reply, or one of a batch, has errors."""
    if ERRORS.encode() not in response.body:
        return None
    errors = [error for reply in objects_in(response) for error in _listed(reply.get(ERRORS))]
    if not errors:
        return None
    first = errors[0] if isinstance(errors[0], dict) else {}
    reason = jsontext.as_text(first.get("message", errors[0]))
    return {"code": "graphql-errors", "reason": reason, "detail": errors}


def data_in(response: Message) -> JsonObject | None:
    with suppress(UsageError):
        if isinstance(response.json, dict) and isinstance(data := response.json.get("data"), dict):
            return data
    return None


def objects_in(message: Message) -> list[JsonObject]:
    """The body's object, or each of a batch."""
    with suppress(UsageError):
        return [item for item in _listed(message.json) if isinstance(item, dict)]
    return []


def _listed(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [value] if value else []
