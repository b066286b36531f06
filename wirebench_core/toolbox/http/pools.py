"""Pools of connections: one for each origin and way of reaching it."""

import threading
from typing import Any, NamedTuple
from urllib.request import proxy_bypass

from requests import utils
from urllib3 import HTTPConnectionPool, PoolManager, ProxyManager
from urllib3.exceptions import LocationValueError

from wirebench_core.errors import RefusedError
from wirebench_core.toolbox.http.connections import Connection, SecureConnection
from wirebench_core.toolbox.http.headers import basic
from wirebench_core.toolbox.http.tls import Tls

KEPT_CONNECTIONS = 64
"""For each route. More threads than that are served too, on connections that are not kept."""

KEPT_ROUTES = 32


class Route(NamedTuple):
    origin: str
    tls: Tls
    bind_address: str | None
    direct: bool = False


class Pools:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pools: dict[Route, HTTPConnectionPool] = {}

    def shared(self, route: Route) -> HTTPConnectionPool:
        with self._lock:
            if route not in self._pools:
                if len(self._pools) == KEPT_ROUTES:
                    # Not closed, as a send may be using it: a pool closes when it is collected.
                    del self._pools[next(iter(self._pools))]
                self._pools[route] = new_pool(route, KEPT_CONNECTIONS)
            return self._pools[route]

    def close(self) -> None:
        with self._lock:
            while self._pools:
                self._pools.popitem()[1].close()


def new_pool(route: Route, size: int) -> HTTPConnectionPool:
    scheme = route.origin.partition(":")[0]
    if scheme not in ("http", "https"):
        raise RefusedError(
            "invalid-url", f"Cannot send to {route.origin}. Give an http:// or https:// address."
        )
    settings: dict[str, Any] = {
        "maxsize": size,
        "socket_options": Connection.default_socket_options,
    }
    if route.bind_address:
        settings["source_address"] = (route.bind_address, 0)
    if scheme == "https":
        context = route.tls.context()
        settings |= {"ssl_context": context, "cert_reqs": context.verify_mode}
    proxy = None if route.direct else _proxy_for(route.origin)
    manager = _proxy_manager(proxy, route, settings) if proxy else PoolManager(**settings)
    pool = manager.connection_from_url(route.origin)
    pool.ConnectionCls = SecureConnection if pool.scheme == "https" else Connection
    return pool


def _proxy_for(origin: str) -> str | None:
    """In NO_PROXY, only requests understands networks, and only urllib an address with a port."""
    if proxy_bypass(origin.partition("://")[2]):
        return None
    return utils.select_proxy(origin, utils.get_environ_proxies(origin))


def _proxy_manager(proxy: str, route: Route, settings: dict[str, Any]) -> ProxyManager:
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    if proxy.startswith("https:"):
        settings["proxy_ssl_context"] = Tls(authorities=route.tls.authorities).context()
    try:
        user, password = utils.get_auth_from_url(proxy)
        headers = {"Proxy-Authorization": basic(f"{user}:{password}")} if user else {}
        return ProxyManager(proxy, proxy_headers=headers, **settings)
    except (LocationValueError, ValueError):
        raise RefusedError(
            "proxy-invalid",
            f"The proxy for {route.origin} is not an http:// or https:// address. Correct "
            "HTTP_PROXY, HTTPS_PROXY or ALL_PROXY, or add the host to NO_PROXY.",
        ) from None
