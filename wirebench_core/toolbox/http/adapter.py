"""libcurl as a transport adapter of requests, for the auth handlers that answer a challenge."""

from io import BytesIO
from typing import Any, cast

from msgspec.structs import replace
from requests import PreparedRequest, Response
from requests.adapters import BaseAdapter
from requests.auth import AuthBase
from requests.cookies import RequestsCookieJar
from requests.hooks import dispatch_hook
from urllib3 import HTTPHeaderDict

from wirebench_core.errors import SendError, WirebenchError
from wirebench_core.toolbox.http import headers
from wirebench_core.toolbox.http.connections import Pool
from wirebench_core.toolbox.http.cookies import CookieJar
from wirebench_core.toolbox.http.messages import HttpRequest, HttpResponse, Options, Timings
from wirebench_core.toolbox.http.urls import address_of


class RawResponse(BytesIO):
    """What a handler finds in `Response.raw`."""

    def __init__(self, response: HttpResponse, certificate: str | None) -> None:
        super().__init__(response.body)
        self.response = response
        self.headers = HTTPHeaderDict(response.headers)
        self.certificate = certificate
        """The server's, as PEM, for channel binding."""

    def release_conn(self) -> None:
        """Handlers call this, but the connection is already free."""


class CurlAdapter(BaseAdapter):
    """Serves one request and its challenges.

    NTLM signs in a connection, not a request. So the adapter has a connection of its own, and
    speaks HTTP/1.1 on it.
    """

    def __init__(self, request: HttpRequest, options: Options, cookies: CookieJar) -> None:
        super().__init__()
        self._request = request
        self._options = replace(options, tls=replace(options.tls, http2=False))
        self._cookies = cookies
        self._origin = address_of(request.url).origin
        self._pool = Pool(reads_certificate=True)
        self._timings: list[Timings] = []
        self._set_by_challenges = CookieJar()

    def exchange(self, handshake: AuthBase) -> HttpResponse:
        """Send the request, and let the handler answer the response."""
        try:
            prepared = handshake(self._prepare())
            response = dispatch_hook("response", prepared.hooks, self.send(prepared))
            last = cast(RawResponse, response.raw).response
        except WirebenchError:
            raise
        except Exception as error:
            # The handlers trust a challenge to be well formed, and fail in many ways on a bad one.
            raise SendError(
                "auth-challenge-invalid",
                f"The challenge from {self._origin} cannot be answered "
                f"({type(error).__name__}). Check which type of auth the service expects.",
                delivered=bool(self._timings),
            ) from None
        timings = sum(self._timings, Timings())
        return replace(last, sent_headers=self._request.headers, timings=timings)

    def send(self, request: PreparedRequest, *_: Any, **__: Any) -> Response:
        address = address_of(str(request.url))
        if address.origin != self._origin:
            raise ValueError("A handler cannot send to another origin.")
        body = request.body.encode() if isinstance(request.body, str) else request.body
        outgoing = replace(self._request, method=str(request.method), url=address.url)
        outgoing = replace(outgoing, headers=(), body=cast(bytes | None, body))
        try:
            lines = headers.updated((), cast(HTTPHeaderDict, request.headers).items())
        except WirebenchError as error:
            raise ValueError(error.message) from None
        lines += headers.content_length(outgoing)
        headers.add_cookies(lines, self._set_by_challenges.header(address), overwrite=True)
        try:
            received = self._pool.send(replace(outgoing, headers=lines), self._options)
        except SendError as error:
            error.delivered |= bool(self._timings)
            raise
        self._timings.append(received.timings)
        for jar in (self._cookies, self._set_by_challenges):
            jar.store(address, headers.values(received.headers, "set-cookie"))
        return self._build_response(request, received)

    def close(self) -> None:
        self._pool.close()

    def _prepare(self) -> PreparedRequest:
        """requests' own `prepare` would rewrite the URL and merge repeated headers."""
        prepared = PreparedRequest()
        prepared.method, prepared.url = self._request.method, self._request.url
        prepared.headers = cast(Any, HTTPHeaderDict(self._request.headers))
        prepared.body = self._request.body
        prepared.prepare_cookies(RequestsCookieJar())
        return prepared

    def _build_response(self, request: PreparedRequest, received: HttpResponse) -> Response:
        response = Response()
        response.status_code, response.reason = received.status, received.reason
        response.url, response.request = received.url, request
        response.raw = RawResponse(received, self._pool.certificate)
        response.headers.update(response.raw.headers.itermerged())
        response.connection = cast(Any, self)
        return response
