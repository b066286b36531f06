"""Sends a saved request, or the draft of a call."""

from msgspec import UNSET

from wirebench_core.model.exchange import Exchange, Message
from wirebench_core.model.send import Send, expand_headers
from wirebench_core.toolbox.http import HttpRequest
from wirebench_rest import graphql
from wirebench_rest.credentials import send_with_credentials
from wirebench_rest.files import ApiFile, RestRequestFile
from wirebench_rest.payloads import payload_of
from wirebench_rest.replies import argument_notes, read_result
from wirebench_rest.urls import url_of

_UNAUTHORIZED = 401
_TURNED_AWAY = (_UNAUTHORIZED, 403)
_REDIRECTS = (301, 302, 303, 307, 308)
_HOW_TO_PASS_A_TOKEN = "'call' takes a token from a login, or its handle, in headers.Authorization."


def send_request(send: Send[RestRequestFile, ApiFile]) -> Exchange:
    spec = send.request.spec
    api = send.request.container.spec
    request = _http_request(send, spec, api)
    response, unset = send_with_credentials(send, request, spec, api)
    message = Message(response.body, response.headers)
    result, said = read_result(*send.call, message, response.status) if send.call else (UNSET, ())
    notes = [*response.notes, *said]
    if send.call and send.request.draft:
        notes += argument_notes(*send.call, send.request.draft.arguments or {})
    if response.status in _TURNED_AWAY:
        notes += [f"WIREBENCH_SECRET_{name} is not set, so it was not sent." for name in unset]
    if send.call and response.status == _UNAUTHORIZED and not spec.own_credentials:
        notes.append(_HOW_TO_PASS_A_TOKEN)
    sent = Message(request.body or b"", response.sent_headers)
    succeeded = 200 <= response.status < 300
    fault = graphql.fault_of(request.url, sent, message) if succeeded else None
    # A redirect that should have been followed, and was not, never reached the resource.
    is_stranded = response.status in _REDIRECTS and spec.settings.follow_redirects is not False
    return Exchange(
        method=request.method,
        url=response.url,
        request=sent,
        response=message,
        status=response.status,
        status_text=response.reason,
        duration_ms=response.duration_ms,
        ok=succeeded and not fault,
        broken=bool(fault) or response.status >= 400 or is_stranded,
        failure_key=graphql.ERRORS if fault else None,
        fault=fault,
        result=result,
        notes=tuple(notes),
    )


def _http_request(send: Send, spec: RestRequestFile, api: ApiFile) -> HttpRequest:
    headers = expand_headers(send, spec.headers, ())
    typed = {name.lower(): value for name, value in headers}
    content, content_type = payload_of(send, spec.body, typed.get("content-type"))
    headers = [header for header in headers if header[0].lower() != "content-type"]
    is_omitted = "content-type" in map(str.lower, spec.settings.omit_headers)
    if content_type and ("content-type" in typed or not is_omitted):
        headers.append(("Content-Type", content_type))
    url = url_of(send, spec, api)
    return HttpRequest(spec.method.upper(), url, headers, content, spec.settings.omit_headers)
