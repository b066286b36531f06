"""What goes into a send over HTTP, and what comes back."""

from collections.abc import Callable, Sequence
from operator import add
from typing import TYPE_CHECKING, TypeAlias

from msgspec import Struct
from msgspec.structs import astuple

from wirebench_core import limits
from wirebench_core.toolbox.deadline import Deadline
from wirebench_core.toolbox.http.cookies import CookieJar
from wirebench_core.toolbox.http.reach import Reach
from wirebench_core.toolbox.http.tls import Tls

if TYPE_CHECKING:
    from requests.auth import AuthBase

Headers: TypeAlias = Sequence[tuple[str, str]]

SAFE_METHODS = frozenset({"GET", "HEAD", "OPTIONS", "TRACE", "QUERY"})
"""The methods that HTTP defines as changing nothing."""


class HttpRequest(Struct, frozen=True):
    method: str
    url: str
    """Sent as given; only what cannot stand in a request line is percent-encoded."""
    headers: Headers = ()
    body: bytes | None = None
    omit_headers: tuple[str, ...] = ()
    """The generated headers to leave out, such as `User-Agent`."""
    reach: Reach | None = None
    """Which addresses it and its redirects may connect to. By default, any."""


Signer: TypeAlias = Callable[[HttpRequest], Headers]
"""Gets a request as it is about to be sent, and returns headers to set on it."""


class HttpAuth(Struct, frozen=True):
    """What signs a request in. None of it follows a redirect to another origin."""

    headers: Headers = ()
    query: Headers = ()
    handshake: "AuthBase | None" = None


class Options(Struct, frozen=True):
    deadline: Deadline
    max_bytes: int = limits.RESPONSE_BYTES
    tls: Tls = Tls()
    cookies: CookieJar | None = None
    follow_redirects: bool | None = None
    """None follows them within the origin only."""
    max_redirects: int | None = None
    keep_body_on_redirect: bool | None = None
    safe_only: bool = False
    """Follow a redirect only with a method that changes nothing, and only within the origin."""
    listen_ms: int | None = None
    """How long to listen to an event stream, in place of the default."""
    bind_address: str | None = None
    direct: bool = False
    """Take no proxy, whatever the environment says."""
    admit: Callable[[str], None] | None = None
    """Gets the origin of each request, redirects too, and may refuse before anything leaves."""


class Timings(Struct, frozen=True):
    """How long each phase took, added up over the redirects and challenges of one send.

    The first three are zero on a connection that was already open.
    """

    lookup_ms: float = 0.0
    connect_ms: float = 0.0
    tls_ms: float = 0.0
    first_byte_ms: float = 0.0
    """From the start of the request to the start of the response."""

    def __add__(self, other: "Timings") -> "Timings":
        return Timings(*map(add, astuple(self), astuple(other)))


class Redirect(Struct, frozen=True):
    status: int
    url: str
    """Where it led. The server may have copied a credential into the query."""
    set_cookies: tuple[str, ...] = ()


class HttpResponse(Struct, frozen=True):
    status: int
    reason: str
    headers: Headers
    body: bytes
    """Decompressed."""
    url: str
    """The first URL as it was sent, with the auth's query and any user and password."""
    sent_headers: Headers
    """The headers of the first request."""
    duration_ms: float = 0.0
    notes: tuple[str, ...] = ()
    final_url: str = ""
    """The URL that gave this response, after any redirects."""
    version: str = "HTTP/1.1"
    timings: Timings = Timings()
    redirects: tuple[Redirect, ...] = ()
    """Those that were followed."""
