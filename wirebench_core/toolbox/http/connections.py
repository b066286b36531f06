"""The connections that libcurl keeps, and the settings by which it opens or reuses one."""

import os
import threading
from collections import deque
from contextlib import closing, suppress
from functools import lru_cache

import pycurl

from wirebench_core.errors import RefusedError
from wirebench_core.toolbox.http.messages import HttpRequest, HttpResponse, Options
from wirebench_core.toolbox.http.proxies import proxy_for
from wirebench_core.toolbox.http.tls import Tls, usual_authorities
from wirebench_core.toolbox.http.transfer import POLL_MS, Transfer
from wirebench_core.toolbox.http.urls import Address, address_of

KEPT_THREADS = 128
"""More threads than that are served too, on connections that are not kept."""

CONNECTIONS_PER_THREAD = 8

IDLE_SECONDS = 4
"""Many servers close a connection after five idle seconds, and firewalls drop one in silence."""

_SERVER_TRUST = (pycurl.CAINFO, pycurl.CAINFO_BLOB, pycurl.CAPATH, pycurl.SSL_OPTIONS)
_PROXY_TRUST = (
    pycurl.PROXY_CAINFO,
    pycurl.PROXY_CAINFO_BLOB,
    pycurl.PROXY_CAPATH,
    pycurl.PROXY_SSL_OPTIONS,
)


class Pool:
    """Lends each send a multi handle, which holds the connections of earlier sends.

    libcurl reuses a connection only for the same origin, proxy, local address and TLS settings.
    """

    def __init__(self, *, reads_certificate: bool = False) -> None:
        self.certificate: str | None = None
        """The last server's, as PEM, if `reads_certificate` asked for it."""
        self._reads_certificate = reads_certificate
        self._proxy_for = lru_cache(proxy_for)
        self._idle: deque[pycurl.CurlMulti] = deque(maxlen=KEPT_THREADS)

    def send(self, request: HttpRequest, options: Options) -> HttpResponse:
        """Send exactly these headers, and follow no redirect."""
        origin = address_of(request.url).origin
        if not origin.startswith(("http:", "https:")):
            raise RefusedError(
                "invalid-url", f"Cannot send to {origin}. Give an http:// or https:// address."
            )
        proxy = None if options.direct else self._proxy_for(origin)
        with closing(_new_handle(origin, options, proxy)) as curl:
            curl.setopt(pycurl.OPT_CERTINFO, self._reads_certificate)
            multi = self._take()
            try:
                response = Transfer(curl, request, options, proxy).run(multi)
            except BaseException:
                # Closing waits for a name lookup that hangs, so another thread does the waiting.
                closer = threading.Thread(target=multi.close, daemon=True)
                closer.start()
                closer.join(POLL_MS / 1000)
                raise
            self._idle.append(multi)
            if chain := curl.getinfo_raw(pycurl.INFO_CERTINFO):
                self.certificate = dict(chain[0])[b"Cert"].decode()
            return response

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _take(self) -> pycurl.CurlMulti:
        with suppress(IndexError):
            return self._idle.pop()
        multi = pycurl.CurlMulti()
        multi.setopt(pycurl.M_MAXCONNECTS, CONNECTIONS_PER_THREAD)
        return multi


def _new_handle(origin: str, options: Options, proxy: Address | None) -> pycurl.Curl:
    curl = pycurl.Curl()
    curl.setopt(pycurl.URL, origin)
    curl.setopt(pycurl.NOSIGNAL, True)
    curl.setopt(pycurl.MAXAGE_CONN, IDLE_SECONDS)
    curl.setopt(pycurl.USERAGENT, "wirebench")  # For a proxy's CONNECT.
    if options.bind_address:
        curl.setopt(pycurl.INTERFACE, f"host!{options.bind_address}".encode())
    if origin.startswith("https:"):
        _set_tls(curl, options.tls)
    _set_proxy(curl, proxy, options.tls)
    return curl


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
