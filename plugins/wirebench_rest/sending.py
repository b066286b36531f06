"""Sends a saved request, or the draft of a call, with the credentials that apply to it."""

from urllib.parse import unquote

from msgspec import UNSET
from msgspec.structs import replace

from wirebench_core.errors import RefusedError, WirebenchError
from wirebench_core.model.auth import Auth, Credentials, NoAuth, secret_fields
from wirebench_core.model.exchange import Exchange, Message
from wirebench_core.model.send import Send, expand_headers
from wirebench_core.toolbox.http import HttpRequest, HttpResponse, address_of
from wirebench_rest import graphql
from wirebench_rest.files import ApiFile, RestRequestFile, Slot, origin_of
from wirebench_rest.payloads import payload_of
from wirebench_rest.replies import argument_notes, is_stray_page, read_result, result_of
from wirebench_rest.signing import Signed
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
    if send.call:
        result, said = read_result(*send.call, message, response.status, send.takes_outline)
    elif send.request.draft:
        result, said = result_of(message, as_outline=send.takes_outline)
    else:
        result, said = UNSET, ()
    notes = [*response.notes, *said]
    if send.call and send.request.draft:
        shared = [row.name for row in send.request.headers]
        notes += argument_notes(*send.call, send.request.draft.arguments or {}, shared)
    if response.status in _TURNED_AWAY:
        notes += [f"WIREBENCH_SECRET_{name} is not set, so it was not sent." for name in unset]
    if send.call and response.status == _UNAUTHORIZED and not spec.own_credentials:
        notes.append(_HOW_TO_PASS_A_TOKEN)
    sent = Message(request.body or b"", response.sent_headers)
    graphql.mask_aliases(send, request.url, sent)
    succeeded = 200 <= response.status < 300
    fault = graphql.fault_of(request.url, sent, message) if succeeded else None
    # A redirect that should have been followed, and was not, never reached the resource.
    is_stranded = response.status in _REDIRECTS and spec.settings.follow_redirects is not False
    is_stray = bool(send.call and succeeded and is_stray_page(*send.call, message, response.status))
    return Exchange(
        method=request.method,
        url=response.url,
        request=sent,
        response=message,
        status=response.status,
        status_text=response.reason,
        duration_ms=response.duration_ms,
        ok=succeeded and not fault,
        broken=bool(fault) or response.status >= 400 or is_stranded or is_stray,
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
    if send.request.draft and not spec.url.startswith("/"):
        url = _on_own_origin(url, url_of(send, RestRequestFile(url="/"), api))
    return HttpRequest(spec.method.upper(), url, headers, content, spec.settings.omit_headers)


def _on_own_origin(url: str, base: str) -> str:
    """A caller may name a whole URL, but the API's credentials go only to the API."""
    own, asked = address_of(base), address_of(url)
    if asked.origin != own.origin or asked.login:
        raise RefusedError(
            "invalid-url",
            f"This API is at {own.origin}. Give a path, or a URL there with no login in it.",
        )
    return origin_of(base) + asked.target


class _WithKeys(Auth, frozen=True, kw_only=True, tag="with-keys"):
    """An auth and further keys as one, so that all are masked and kept from other origins."""

    auth: Auth
    keys: list[tuple[Slot, str]]

    def credentials(self, send: Send) -> Credentials:
        given = self.auth.credentials(send)
        headers, query = list(given.headers), list(given.query)
        for slot, value in self.keys:
            if slot.location == "cookie":
                headers.append(("Cookie", f"{slot.name}={value}"))
            else:
                (query if slot.location == "query" else headers).append((slot.name, value))
        return replace(given, headers=tuple(headers), query=tuple(query))


def send_with_credentials(
    send: Send, request: HttpRequest, spec: RestRequestFile, api: ApiFile
) -> tuple[HttpResponse, list[str]]:
    """The response, and the optional secrets that it went without.

    An auth whose secret is optional and unset gives way to the API's, and that to none.
    """
    own_auth, extra_keys = spec.credentials(send.request.auth, api)
    # Have the request's own credentials masked. A header is, once an auth names it too.
    keys: list[tuple[Slot, str]] = []
    for slot in spec.own_credentials:
        keys += [(slot, value) for name, value in request.headers if slot.holds("header", name)]
        for row in spec.query:
            if row.enabled and slot.holds("query", row.name):
                send.conceal(unquote(send.expand(row.value, "url-part")))
    unset = []
    for key in extra_keys:
        try:
            keys.append((key, send.secret(None, key.value_env, f"the key '{key.name}'")))
        except WirebenchError:
            if not api.can_go_without(key.value_env):
                raise
            unset.append(key.value_env)

    def attempt(auth: Auth) -> HttpResponse:
        auth = _WithKeys(auth=auth, keys=keys) if keys else auth
        signing = spec.signing_in(api)
        return send.http(request, Signed(auth=auth, signing=signing) if signing else auth)

    candidates = [own_auth] if own_auth else []
    if api.auth and api.auth != own_auth and api.auth.type_name != "inherit":
        candidates.append(api.auth)
    for auth in candidates:
        try:
            return attempt(auth), unset
        except WirebenchError as error:
            variables = [secret.env for secret in secret_fields(auth) if secret.env]
            is_optional = variables and all(map(api.can_go_without, variables))
            if error.code != "secret-missing" or not is_optional:
                raise
            unset += variables
    return attempt(NoAuth()), unset
