"""One send: a request, and the redirects that follow from it."""

import os
import sys
import time
from contextlib import closing
from typing import TYPE_CHECKING

from msgspec.structs import replace

from wirebench_core.errors import RefusedError, SendError
from wirebench_core.toolbox.cache import Cache
from wirebench_core.toolbox.http import headers, redirects
from wirebench_core.toolbox.http.cookies import CookieJar
from wirebench_core.toolbox.http.messages import (
    HttpAuth,
    HttpRequest,
    HttpResponse,
    Options,
    Redirect,
    Signer,
)
from wirebench_core.toolbox.http.redirects import Hop
from wirebench_core.toolbox.http.urls import address_of, with_login
from wirebench_core.toolbox.media import TOKEN

if TYPE_CHECKING:
    from wirebench_core.toolbox.http.connections import Pool


class Client:
    """Keeps connections between sends, and nothing else. Threads may share one."""

    def __init__(self) -> None:
        self._kept = Cache()

    def send(
        self, request: HttpRequest, auth: HttpAuth, options: Options, sign: Signer | None = None
    ) -> HttpResponse:
        """Any status is a response. Raises `RefusedError` before sending, or else `SendError`.

        `sign` is called before each request, until a redirect leaves the first origin.
        """
        if not TOKEN.fullmatch(request.method):
            raise RefusedError(
                "invalid-method", f"{request.method!r} is not an HTTP method. Use one such as GET."
            )
        pool = self._kept.once("pool", _new_pool)
        started = time.perf_counter()
        # A login often sets a cookie and redirects, so a send without a jar gets one of its own.
        cookies = options.cookies or CookieJar()
        hop = Hop(address_of(request.url), request, auth, options, cookies, sign)
        first = _exchange(pool, hop)
        try:
            last = _follow_redirects(pool, hop, first)
        except SendError as error:
            error.delivered = True
            raise
        return replace(
            last,
            url=with_login(first.url, hop.address.login),
            sent_headers=first.sent_headers,
            duration_ms=(time.perf_counter() - started) * 1000,
            final_url=last.url,
        )

    def close(self) -> None:
        self._kept.close()


def _new_pool() -> "Pool":
    # The Windows build also has Schannel, which takes neither a PEM key nor our list of ciphers.
    if sys.platform == "win32":
        os.environ["CURL_SSL_BACKEND"] = "openssl"
    from wirebench_core.toolbox.http.connections import Pool

    return Pool()


def _follow_redirects(pool: "Pool", hop: Hop, response: HttpResponse) -> HttpResponse:
    """The last response, with the redirects that led to it and the times of them all."""
    options = hop.options
    most = redirects.MAX_REDIRECTS if options.max_redirects is None else options.max_redirects
    if options.follow_redirects is False or most == 0:
        return response
    followed: list[Redirect] = []
    notes: list[str] = []
    timings = response.timings
    while (status := response.status) in redirects.STATUSES and (
        locations := headers.values(response.headers, "location")
    ):
        if len(followed) >= most:
            raise SendError(
                "too-many-redirects",
                f"{hop.address.origin} still redirects after {most} redirects. Look for a loop, "
                "such as a login page, or raise the request's maxRedirects.",
            )
        following = redirects.follow(hop, status, locations[0])
        if isinstance(following, str):
            notes.append(f"A {status} redirect was not followed: {following}.")
            break
        hop = following
        set_cookies = tuple(headers.values(response.headers, "set-cookie"))
        followed.append(Redirect(status, hop.address.url, set_cookies))
        place = hop.address.origin + hop.address.path
        notes.append(f"Followed a {status} redirect: {hop.request.method} {place}")
        response = _exchange(pool, hop)
        timings += response.timings
    return replace(
        response, notes=(*notes, *response.notes), timings=timings, redirects=tuple(followed)
    )


def _exchange(pool: "Pool", hop: Hop) -> HttpResponse:
    """Send the hop's request with its credentials, and answer any challenge."""
    address = hop.address.with_query(hop.auth.query) if hop.auth.query else hop.address
    lines = headers.assemble(hop.request, address, hop.auth.headers)
    headers.add_cookies(lines, hop.cookies.header(address))
    request = HttpRequest(
        hop.request.method, address.url, lines, hop.request.body, (), hop.request.reach
    )
    if hop.sign:
        request = replace(request, headers=headers.updated(lines, hop.sign(request)))
    if hop.options.admit:
        hop.options.admit(address.origin)
    if hop.auth.handshake:
        from wirebench_core.toolbox.http.adapter import CurlAdapter

        with closing(CurlAdapter(request, hop.options, hop.cookies)) as adapter:
            return adapter.exchange(hop.auth.handshake)
    response = pool.send(request, hop.options)
    hop.cookies.store(address, headers.values(response.headers, "set-cookie"))
    return response
