"""Sends a request with the credentials that apply: its own, its auth, and the API's extra keys."""

from urllib.parse import unquote

from msgspec.structs import replace

from wirebench_core.errors import WirebenchError
from wirebench_core.model.auth import Auth, Credentials, NoAuth, secret_fields
from wirebench_core.model.send import Send
from wirebench_core.toolbox.http import HttpRequest, HttpResponse
from wirebench_rest.files import ApiFile, RestRequestFile, Slot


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
    keys = _own_headers(send, request, spec)
    unset = []
    for key in extra_keys:
        try:
            keys.append((key, send.secret(None, key.value_env, f"the key '{key.name}'")))
        except WirebenchError:
            if not api.can_go_without(key.value_env):
                raise
            unset.append(key.value_env)

    def attempt(auth: Auth) -> HttpResponse:
        return send.http(request, _WithKeys(auth=auth, keys=keys) if keys else auth)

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


def _own_headers(send: Send, request: HttpRequest, spec: RestRequestFile) -> list[tuple[Slot, str]]:
    """Have the request's own credentials masked. A header is, once an auth names it too."""
    for row in spec.query:
        if row.enabled and any(own.holds("query", row.name) for own in spec.own_credentials):
            send.conceal(unquote(send.expand(row.value, "url-part")))
    return [
        (slot, value)
        for slot in spec.own_credentials
        for name, value in request.headers
        if slot.holds("header", name)
    ]
