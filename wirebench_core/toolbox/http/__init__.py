"""The HTTP transport that protocols share. requests is imported at the first send."""

from wirebench_core.toolbox.http.client import Client, new_cookie_jar
from wirebench_core.toolbox.http.connecting import connect_error
from wirebench_core.toolbox.http.headers import basic
from wirebench_core.toolbox.http.messages import HttpRequest, HttpResponse, Options
from wirebench_core.toolbox.http.tls import Tls
from wirebench_core.toolbox.http.urls import address_of, origin

__all__ = [
    "Client",
    "HttpRequest",
    "HttpResponse",
    "Options",
    "Tls",
    "address_of",
    "basic",
    "connect_error",
    "new_cookie_jar",
    "origin",
]
