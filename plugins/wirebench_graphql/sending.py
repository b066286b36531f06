"""Sends a saved request, or the draft of a call."""

from functools import partial

from msgspec import UNSET

from wirebench_core.errors import RefusedError
from wirebench_core.model.exchange import Exchange, Message
from wirebench_core.model.mocking import sentence
from wirebench_core.model.send import Send, expand_headers, sibling_text
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.http import HttpRequest
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_graphql.envelope import ERRORS, HEADERS, data_in, fault_in, note_aliases, request_of
from wirebench_graphql.files import GraphqlApiFile, GraphqlRequestFile
from wirebench_graphql.replies import NOT_GRAPHQL, check_reply

_NOTED = 5


def send_request(send: Send[GraphqlRequestFile, GraphqlApiFile]) -> Exchange:
    request = _checked_request(send)
    note_aliases(send, request["query"])
    body = jsontext.encode(request)
    headers = expand_headers(send, send.request.spec.headers, ())
    taken = {each.lower() for each, _ in headers} | {it.name.lower() for it in send.request.headers}
    headers += [header for header in HEADERS if header[0].lower() not in taken]
    answer = send.http(HttpRequest("POST", _url(send), headers, body))
    response = Message(answer.body, answer.headers)
    fault, data = fault_in(response), data_in(response)
    succeeded = 200 <= answer.status < 300
    notes, result = list(answer.notes), UNSET
    if succeeded and data is None and not fault:
        notes.append(NOT_GRAPHQL)
    if send.call and data is not None:
        result = data.get(send.call[1].key.partition(".")[2], UNSET)
        departures = check_reply(*send.call, response).problems[:_NOTED]
        notes += [f"The reply departs from the schema: {sentence(each)}" for each in departures]
        if _stops_short(send, result):
            notes.append("There is more before this page. Pass its startCursor as `before`.")
    ok = succeeded and bool(data) and not fault
    return Exchange(
        method="POST",
        url=answer.url,
        request=Message(body, answer.sent_headers),
        response=response,
        status=answer.status,
        status_text=answer.reason,
        duration_ms=answer.duration_ms,
        ok=ok,
        broken=not ok,
        failure_key=ERRORS if fault and succeeded else None,
        fault=fault,
        result=result,
        notes=tuple(notes),
    )


def _stops_short(send: Send, result: Json) -> bool:
    """A connection that is read from its end, where the pager does not go."""
    arguments = send.request.draft.arguments if send.request.draft else None
    page = result.get("pageInfo") if isinstance(result, dict) else None
    is_backwards = bool(arguments and arguments.get("last"))
    return is_backwards and isinstance(page, dict) and page.get("hasPreviousPage") is True


def _checked_request(send: Send[GraphqlRequestFile, GraphqlApiFile]) -> JsonObject:
    spec, read = send.request.spec, partial(sibling_text, send)
    document = read(spec.document) if send.body is None else ""
    request = request_of(send, document, spec.variables, spec.operation_name, read)
    if send.body is not None:
        request["query"] = send.body
    elif send.call:  # Its draft was checked as it was made.
        return request
    from wirebench_graphql.documents import require_sendable

    what = spec.document if send.body is None else "The document"
    require_sendable(send.contract if spec.check else None, request, spec.operation, what)
    return request


def _url(send: Send[GraphqlRequestFile, GraphqlApiFile]) -> str:
    container = send.request.container
    if url := send.setting(send.endpoint or container.spec.url, "url").strip():
        return url
    raise RefusedError(
        "no-endpoint",
        f"{container.name} has no address. Set `url` in its api.yaml, or run: "
        f"wirebench env set NAME --endpoint '{container.slug}=URL'",
    )
