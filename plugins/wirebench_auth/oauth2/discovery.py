"""An issuer's endpoints, from its own metadata (OpenID Connect Discovery, and RFC 8414)."""

from wirebench_auth.oauth2.token_endpoint import fields_of
from wirebench_core.errors import SendError
from wirebench_core.model.exchange import Message
from wirebench_core.model.send import Send
from wirebench_core.toolbox.http import HttpRequest, address_of
from wirebench_core.toolbox.jsontext import JsonObject

_OPENID = "/.well-known/openid-configuration"
_OAUTH = "/.well-known/oauth-authorization-server"


def metadata_of(send: Send, issuer: str) -> JsonObject:
    """`issuer` may also be the URL of the metadata itself, which is what a contract has."""
    return send.once((metadata_of, issuer), lambda: _fetch(send, issuer))


def endpoint_of(send: Send, issuer: str, key: str) -> str:
    url = metadata_of(send, issuer).get(key)
    schemes = ("https://",) if issuer.lower().startswith("https:") else ("https://", "http://")
    if not (isinstance(url, str) and url.lower().startswith(schemes)):
        raise _failed(issuer, f"it names no {key} at {' or '.join(schemes)}")
    return url


def _fetch(send: Send, issuer: str) -> JsonObject:
    address = address_of(issuer)
    is_document = "/.well-known/" in address.path
    path = address.path.rstrip("/")
    for target in [address.target] if is_document else [path + _OPENID, _OAUTH + path]:
        request = HttpRequest("GET", address.origin + target, [("Accept", "application/json")])
        try:
            response = send.side_request(request)
        except SendError as error:
            message = f"The request for the issuer's endpoints failed. {error.message}"
            raise SendError(error.code, message, delivered=False) from None
        found = fields_of(Message(response.body, response.headers))
        if response.status == 200 and isinstance(named := found.get("issuer"), str):
            # Entra ID's shared endpoints stand for every tenant, and say so with a template.
            is_own = named.rstrip("/") in (issuer.rstrip("/"), address.origin + path)
            if not (is_own or is_document or "{tenantid}" in named):
                raise _failed(issuer, f"its metadata is that of another issuer, {named}")
            return found
    raise _failed(issuer, f"it answered {response.status}, and with no metadata")


def _failed(issuer: str, cause: str) -> SendError:
    return SendError(
        "auth-discovery-failed",
        f"Cannot use the issuer {issuer}: {cause}. Correct `issuer`, or set `tokenUrl` and the "
        "grant's own URL.",
        delivered=False,
    )
