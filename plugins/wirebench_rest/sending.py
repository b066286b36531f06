"""Sends a saved request, or the draft of a call."""

from typing import cast

from wirebench_core.errors import WirebenchError
from wirebench_core.model.auth import Auth, NoAuth
from wirebench_core.model.exchange import Exchange, Message
from wirebench_core.model.send import Send
from wirebench_core.toolbox.http import HttpRequest, HttpResponse
from wirebench_rest.files import ApiFile, ExtraKey, RestRequestFile
from wirebench_rest.payloads import payload_of
from wirebench_rest.replies import Reply, read_reply
from wirebench_rest.urls import escape_value, url_of

_TURNED_AWAY = (401, 403)


def send_request(send: Send) -> Exchange:
    spec = cast(RestRequestFile, send.request.spec)
    api = cast(ApiFile, send.request.container.spec)
    unset: list[str] = []
    request = _http_request(send, spec, api, _extra_keys(send, api, unset))
    response = _authenticated(send, request, api, unset)
    message = Message(response.body, response.headers)
    reply = read_reply(*send.call, message, response.status) if send.call else Reply()
    notes = [*response.notes, *reply.notes]
    if response.status in _TURNED_AWAY:
        notes += [f"WIREBENCH_SECRET_{name} is not set, so it was not sent." for name in unset]
    return Exchange(
        method=request.method,
        url=response.url,
        request=Message(request.body or b"", response.sent_headers),
        response=message,
        status=response.status,
        status_text=response.reason,
        duration_ms=response.duration_ms,
        ok=200 <= response.status < 300,
        broken=response.status >= 500,
        result=reply.result,
        notes=tuple(notes),
    )


def _http_request(
    send: Send, spec: RestRequestFile, api: ApiFile, keys: list[tuple[ExtraKey, str]]
) -> HttpRequest:
    rows = [row for row in spec.headers if row.enabled and row.name]
    headers = [(send.expand(row.name), send.expand(row.value)) for row in rows]
    typed = {name.lower(): value for name, value in headers}
    payload = payload_of(send, spec.body, typed.get("content-type"))
    headers = [header for header in headers if header[0].lower() != "content-type"]
    is_omitted = "content-type" in map(str.lower, spec.settings.omit_headers)
    if payload.content_type and ("content-type" in typed or not is_omitted):
        headers.append(("Content-Type", payload.content_type))
    query = []
    for key, value in keys:
        if key.location == "query":
            query.append(f"{escape_value(key.name)}={escape_value(value)}")
        elif key.location == "cookie":
            headers.append(("Cookie", f"{key.name}={value}"))
        elif key.name.lower() not in typed:
            headers.append((key.name, value))
    url = url_of(send, spec, api, query)
    return HttpRequest(
        spec.method.upper(), url, headers, payload.content, spec.settings.omit_headers
    )


def _extra_keys(send: Send, api: ApiFile, unset: list[str]) -> list[tuple[ExtraKey, str]]:
    keys = []
    for key in () if isinstance(send.request.auth, NoAuth) else api.extra_keys:
        try:
            keys.append((key, send.secret(None, key.value_env, f"the key '{key.name}'")))
        except WirebenchError:
            if key.value_env not in api.optional_secrets:
                raise
            unset.append(key.value_env)
    return keys


def _authenticated(
    send: Send, request: HttpRequest, api: ApiFile, unset: list[str]
) -> HttpResponse:
    """An auth whose secret is optional and unset gives way to the API's, and that to none."""
    candidates = [send.request.auth]
    if api.auth and api.auth != send.request.auth and api.auth.type_name != "inherit":
        candidates.append(api.auth)
    for auth in candidates:
        try:
            return send.http(request, auth)
        except WirebenchError as error:
            variables = _variables(auth)
            is_optional = variables and set(variables) <= set(api.optional_secrets)
            if error.code != "secret-missing" or not is_optional:
                raise
            unset += variables
    return send.http(request, NoAuth())


def _variables(auth: Auth | None) -> list[str]:
    fields = [name for name in auth.__struct_fields__ if name.endswith("_env")] if auth else []
    return [variable for name in fields if (variable := getattr(auth, name))]
