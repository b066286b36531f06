"""One send: a request, and the redirects that follow from it."""

import time
from http.cookiejar import CookieJar

from msgspec.structs import replace
from requests import PreparedRequest
from requests.cookies import extract_cookies_to_jar, get_cookie_header

from wirebench_core.errors import RefusedError, SendError
from wirebench_core.model.auth import Credentials
from wirebench_core.model.exchange import Headers
from wirebench_core.toolbox.http import headers, redirects
from wirebench_core.toolbox.http.adapter import Adapter, Reply
from wirebench_core.toolbox.http.messages import HttpRequest, HttpResponse, Options
from wirebench_core.toolbox.http.pools import Pools, Route, new_pool
from wirebench_core.toolbox.http.redirects import Hop
from wirebench_core.toolbox.http.urls import address_of, with_login
from wirebench_core.toolbox.media import TOKEN


def send(
    pools: Pools, request: HttpRequest, credentials: Credentials, options: Options
) -> HttpResponse:
    if not TOKEN.fullmatch(request.method):
        raise RefusedError(
            "invalid-method", f"{request.method!r} is not an HTTP method. Use one such as GET."
        )
    started = time.perf_counter()
    address = address_of(request.url)
    hop = Hop(address, request, credentials, options)
    first, sent_headers = _exchange(pools, hop)
    try:
        last, notes = _follow_redirects(pools, hop, first)
    except SendError as error:
        error.delivered = True
        raise
    return HttpResponse(
        status=last.status_code,
        reason=headers.from_wire(last.raw.reason or ""),
        headers=[(name, headers.from_wire(value)) for name, value in last.lines],
        body=last.content,
        url=with_login(first.url, address.login),
        sent_headers=sent_headers,
        duration_ms=(time.perf_counter() - started) * 1000,
        notes=notes + last.notes,
        final_url=last.url,
    )


def _follow_redirects(pools: Pools, hop: Hop, reply: Reply) -> tuple[Reply, tuple[str, ...]]:
    transport = hop.options.transport
    most = redirects.MAX_REDIRECTS if transport.max_redirects is None else transport.max_redirects
    if transport.follow_redirects is False or most == 0:
        return reply, ()
    notes: list[str] = []
    while reply.status_code in redirects.STATUSES and "location" in reply.headers:
        if len(notes) >= most:
            raise SendError(
                "too-many-redirects",
                f"{hop.address.origin} still redirects after {most} redirects. Look for a loop, "
                "such as a login page, or raise the request's maxRedirects.",
            )
        if hop.options.cookies is None:
            # A login often sets a cookie and redirects, so the chain has a jar of its own.
            jar = CookieJar()
            extract_cookies_to_jar(jar, reply.request, reply.raw)
            hop = replace(hop, options=replace(hop.options, cookies=jar))
        location = headers.from_wire(reply.raw.headers.getlist("location")[0])
        following = redirects.follow(hop, reply.status_code, location)
        if isinstance(following, str):
            notes.append(f"A {reply.status_code} redirect was not followed: {following}.")
            break
        hop = following
        place = hop.address.url.partition("?")[0]
        notes.append(f"Followed a {reply.status_code} redirect: {hop.request.method} {place}")
        reply, _ = _exchange(pools, hop)
    return reply, tuple(notes)


def _exchange(pools: Pools, hop: Hop) -> tuple[Reply, Headers]:
    request, credentials, options = hop.request, hop.credentials, hop.options
    address = hop.address.with_query(credentials.query) if credentials.query else hop.address
    lines = headers.assemble(request, address, credentials.headers)
    if options.cookies and (cookies := _cookies_for(address.url, options.cookies)):
        headers.add_cookies(lines, cookies)
    route = Route(address.origin, options.tls, options.transport.bind_address, options.direct)
    # NTLM signs in a connection, not a request, so a handshake never shares one.
    pool = new_pool(route, 1) if credentials.handshake else pools.shared(route)
    adapter = Adapter(pool, address, options)
    try:
        prepared = adapter.prepare(request.method, lines, request.body)
        reply = adapter.exchange(prepared, credentials.handshake)
    finally:
        if credentials.handshake:
            pool.close()
    if options.cookies is not None:
        for each in (*reply.history, reply):
            extract_cookies_to_jar(options.cookies, prepared, each.raw)
    return reply, lines


def _cookies_for(url: str, jar: CookieJar) -> str | None:
    bare = PreparedRequest()
    bare.url = url
    bare.prepare_headers(None)
    return get_cookie_header(jar, bare)
