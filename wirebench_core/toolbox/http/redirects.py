"""Whether a redirect is followed, and what the next request may carry."""

from urllib.parse import urljoin

from msgspec import Struct
from msgspec.structs import replace

from wirebench_core.errors import RefusedError
from wirebench_core.toolbox.http.cookies import CookieJar
from wirebench_core.toolbox.http.messages import (
    SAFE_METHODS,
    HttpAuth,
    HttpRequest,
    Options,
    Signer,
)
from wirebench_core.toolbox.http.urls import Address, address_of

STATUSES = frozenset({301, 302, 303, 307, 308})
MAX_REDIRECTS = 10

# Any header may hold a credential, so another origin gets only those that are known not to.
_HARMLESS_HEADERS = frozenset(
    {"accept", "accept-charset", "accept-encoding", "accept-language", "range", "user-agent"}
)


class Hop(Struct, frozen=True):
    """One request in a chain of redirects."""

    address: Address
    request: HttpRequest
    auth: HttpAuth
    options: Options
    cookies: CookieJar
    sign: Signer | None = None


def follow(hop: Hop, status: int, location: str) -> Hop | str:
    """The next request, or the reason why there is none."""
    try:
        address = address_of(urljoin(hop.address.url, location))._replace(login=None)
    except (RefusedError, ValueError):
        return "its Location is not a usable URL"
    if not address.origin.startswith(("http:", "https:")):
        return "its Location is not an HTTP address"
    request = _redirected(hop.request, status, hop.options.keep_body_on_redirect)
    if request.method != hop.request.method and _only_moved(status, hop.address, address):
        return (
            f"the POST would become a GET of {address.path}, and do nothing. "
            "Use that address, or set keepBodyOnRedirect: true"
        )
    if hop.options.safe_only and request.method not in SAFE_METHODS:
        return f"it would repeat a {request.method} at another address"
    if address.origin == hop.address.origin:
        return replace(hop, address=address._replace(login=hop.address.login), request=request)
    if hop.options.safe_only:
        return f"it leaves for {address.origin}"
    if not hop.options.follow_redirects:
        return f"it leaves for {address.origin}. Use that address, or set followRedirects: true"
    if request.body:
        return f"it would take the body, and any credential in it, to {address.origin}"
    return _without_credentials(replace(hop, address=address, request=request))


def _only_moved(status: int, old: Address, new: Address) -> bool:
    """Whether the server has turned the request away. A 302 more often shows what a POST did."""
    return status == 301 or (
        status == 302 and old.path != new.path and old.path.rstrip("/") == new.path.rstrip("/")
    )


def _redirected(request: HttpRequest, status: int, keep_body: bool | None) -> HttpRequest:
    sees_other = status == 303 and request.method != "HEAD"
    moved_post = status in (301, 302) and request.method == "POST" and not keep_body
    if not (sees_other or moved_post):
        return request
    headers = [header for header in request.headers if not header[0].lower().startswith("content-")]
    return replace(request, method="GET", headers=headers, body=None)


def _without_credentials(hop: Hop) -> Hop:
    """A cookie jar ignores ports, and a server may copy the query into its Location."""
    headers = [header for header in hop.request.headers if header[0].lower() in _HARMLESS_HEADERS]
    secrets = {value for _, value in (*hop.auth.query, *hop.auth.headers)}
    tls = replace(hop.options.tls, certificate_chain=b"", private_key=b"")
    return Hop(
        hop.address.without_values(secrets),
        replace(hop.request, headers=headers),
        HttpAuth(),
        replace(hop.options, tls=tls),
        CookieJar(),
    )
