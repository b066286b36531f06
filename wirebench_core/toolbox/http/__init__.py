"""The HTTP client that protocols share. libcurl is loaded at the first send."""

from wirebench_core.toolbox.http.client import Client
from wirebench_core.toolbox.http.cookies import CookieJar
from wirebench_core.toolbox.http.failures import connect_error
from wirebench_core.toolbox.http.headers import assemble, basic, retry_after, to_wire
from wirebench_core.toolbox.http.messages import (
    SAFE_METHODS,
    HttpAuth,
    HttpRequest,
    HttpResponse,
    Options,
    Redirect,
    Signer,
    Timings,
)
from wirebench_core.toolbox.http.proxies import proxy_for
from wirebench_core.toolbox.http.tls import Tls
from wirebench_core.toolbox.http.urls import Address, address_of, origin

__all__ = [
    "SAFE_METHODS",
    "Address",
    "Client",
    "CookieJar",
    "HttpAuth",
    "HttpRequest",
    "HttpResponse",
    "Options",
    "Redirect",
    "Signer",
    "Timings",
    "Tls",
    "address_of",
    "assemble",
    "basic",
    "connect_error",
    "origin",
    "proxy_for",
    "retry_after",
    "to_wire",
]
