"""Which proxy leads to an origin."""

import os
import sys
from contextlib import suppress

from wirebench_core.errors import RefusedError
from wirebench_core.toolbox.http.urls import Address, address_of

_PROXY_SCHEMES = ("http:", "https:", "socks4:", "socks4a:", "socks5:", "socks5h:")


def proxy_for(origin: str) -> Address | None:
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
