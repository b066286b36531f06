"""libcurl handles: how one is set up for its route, and the pool that keeps them."""

import os
import sys
import threading
from contextlib import suppress
from typing import NamedTuple

import pycurl

from wirebench_core.errors import RefusedError
from wirebench_core.toolbox.http.messages import HttpRequest, HttpResponse, Options
from wirebench_core.toolbox.http.tls import Tls, usual_authorities
from wirebench_core.toolbox.http.transfer import POLL_MS, Transfer
from wirebench_core.toolbox.http.urls import Address, address_of

KEPT_CONNECTIONS = 128
"""More threads than that are served too, on connections that are not kept."""

IDLE_SECONDS = 4
"""Many servers close a connection after five idle seconds, and firewalls drop one in silence."""

_PROXY_SCHEMES = ("http:", "https:", "socks4:", "socks4a:", "socks5:", "socks5h:")
_SERVER_TRUST = (pycurl.CAINFO, pycurl.CAINFO_BLOB, pycurl.CAPATH, pycurl.SSL_OPTIONS)
_PROXY_TRUST = (
    pycurl.PROXY_CAINFO,
    pycurl.PROXY_CAINFO_BLOB,
    pycurl.PROXY_CAPATH,
    pycurl.PROXY_SSL_OPTIONS,
)


class Route(NamedTuple):
    """All that two requests must have in common to share a connection."""

    origin: str
    tls: Tls
    bind_address: str | None
    direct: bool

    @classmethod
    def to(cls, url: str, options: Options) -> "Route":
        return cls(address_of(url).origin, options.tls, options.bind_address, options.direct)


class Connection:
    """Sends one request at a time, and opens its socket again when the server has closed it."""

    def __init__(self, route: Route, *, reads_certificate: bool = False) -> None:
        if not route.origin.startswith(("http:", "https:")):
            raise RefusedError(
                "invalid-url",
                f"Cannot send to {route.origin}. Give an http:// or https:// address.",
            )
        self.route = route
        self.certificate: str | None = None
        """The server's, as PEM, if `reads_certificate` asked for it."""
        self._reads_certificate = reads_certificate
        self._proxy = None if route.direct else _proxy_for(route.origin)
        self._multi = pycurl.CurlMulti()
        self._curl = curl = pycurl.Curl()
        curl.setopt(pycurl.URL, route.origin)
        curl.setopt(pycurl.NOSIGNAL, True)
        curl.setopt(pycurl.ACCEPT_ENCODING, "")  # Decode every coding that libcurl knows.
        curl.setopt(pycurl.MAXAGE_CONN, IDLE_SECONDS)
        curl.setopt(pycurl.OPT_CERTINFO, reads_certificate)
        if route.bind_address:
            curl.setopt(pycurl.INTERFACE, f"host!{route.bind_address}".encode())
        if route.origin.startswith("https:"):
            _set_tls(curl, route.tls)
        _set_proxy(curl, self._proxy, route.tls)

    def send(self, request: HttpRequest, options: Options) -> HttpResponse:
        """Send exactly these headers, and follow no redirect."""
        try:
            response = Transfer(self._curl, request, options, self._proxy).run(self._multi)
        except BaseException:
            self._abandon()
            raise
        if self._reads_certificate and (chain := self._curl.getinfo_raw(pycurl.INFO_CERTINFO)):
            self.certificate = dict(chain[0])[b"Cert"].decode()
        return response

    def close(self) -> None:
        self._curl.close()
        self._multi.close()

    def _abandon(self) -> None:
        """Closing waits for a name lookup that hangs, so another thread does the waiting."""
        closer = threading.Thread(target=self._multi.close, daemon=True)
        closer.start()
        closer.join(POLL_MS / 1000)
        self._multi = pycurl.CurlMulti()


class Pool:
    """The connections that are idle, the oldest first."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[Connection] = []

    def send(self, request: HttpRequest, options: Options) -> HttpResponse:
        route = Route.to(request.url, options)
        connection = self._take(route) or Connection(route)
        try:
            return connection.send(request, options)
        finally:
            with self._lock:
                self._idle.append(connection)
                if len(self._idle) > KEPT_CONNECTIONS:
                    self._idle.pop(0).close()

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    def _take(self, route: Route) -> Connection | None:
        with self._lock:
            for index in reversed(range(len(self._idle))):
                if self._idle[index].route == route:
                    return self._idle.pop(index)
        return None


def _set_tls(curl: pycurl.Curl, tls: Tls) -> None:
    # A server may ask for a client certificate in mid-request, which HTTP/2 does not allow.
    if not tls.http2 or tls.private_key:
        curl.setopt(pycurl.HTTP_VERSION, pycurl.CURL_HTTP_VERSION_1_1)
    curl.setopt(pycurl.SSLVERSION, pycurl.SSLVERSION_TLSv1_2)
    curl.setopt(pycurl.SSL_CIPHER_LIST, tls.ciphers)
    if tls.private_key:
        curl.setopt(pycurl.SSLCERT_BLOB, tls.certificate_chain)
        curl.setopt(pycurl.SSLKEY_BLOB, tls.private_key)
    if not tls.verify:
        curl.setopt(pycurl.SSL_VERIFYPEER, 0)
        curl.setopt(pycurl.SSL_VERIFYHOST, 0)
        return
    _set_trust(curl, tls, _SERVER_TRUST)


def _set_trust(curl: pycurl.Curl, tls: Tls, options: tuple[int, int, int, int]) -> None:
    usual = usual_authorities()
    file, pem, folder, flags = options
    curl.setopt(file, None)  # Or libcurl would trust the file that it was built with.
    if certificates := usual.pem + tls.authorities:
        curl.setopt(pem, certificates)
    curl.setopt(folder, usual.folder and os.fsencode(usual.folder))
    if usual.system_store:
        curl.setopt(flags, pycurl.SSLOPT_NATIVE_CA)


def _set_proxy(curl: pycurl.Curl, proxy: Address | None, tls: Tls) -> None:
    """The empty strings keep libcurl from reading the environment by rules of its own."""
    curl.setopt(pycurl.NOPROXY, "")
    curl.setopt(pycurl.PROXY, proxy.origin if proxy else "")
    if proxy is None:
        return
    if proxy.origin.startswith("http:"):
        curl.setopt(pycurl.PROXYPORT, 80)  # For an address without a port; libcurl's is 1080.
    if proxy.login:
        user, _, password = proxy.login.encode().partition(b":")
        curl.setopt(pycurl.PROXYUSERNAME, user)
        curl.setopt(pycurl.PROXYPASSWORD, password)
    if proxy.origin.startswith("https:"):
        _set_trust(curl, tls, _PROXY_TRUST)


def _proxy_for(origin: str) -> Address | None:
    """The proxy that the environment names, or on macOS and Windows the system's settings.

    The two libraries that know the rules are slow to import, so each waits until it is needed.
    """
    if sys.platform == "linux" and not any(name.lower().endswith("_proxy") for name in os.environ):
        return None
    from urllib.request import getproxies, proxy_bypass

    # In NO_PROXY, only urllib understands an address with a port, and only requests a network.
    if not getproxies() or proxy_bypass(origin.partition("://")[2]):
        return None
    from requests.utils import get_environ_proxies, select_proxy

    url = select_proxy(origin, get_environ_proxies(origin))
    if not url:
        return None
    with suppress(RefusedError):
        proxy = address_of(url if "://" in url else f"http://{url}")
        if proxy.origin.startswith(_PROXY_SCHEMES):
            return proxy
    raise RefusedError(
        "proxy-invalid",
        f"The proxy for {origin} is not an http://, https:// or socks5:// address. Correct "
        "HTTP_PROXY, HTTPS_PROXY or ALL_PROXY, or add the host to NO_PROXY.",
    )
