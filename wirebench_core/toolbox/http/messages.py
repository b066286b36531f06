"""What goes into a send over HTTP, and what comes back."""

from typing import TYPE_CHECKING

from msgspec import Struct

from wirebench_core import limits
from wirebench_core.model.exchange import Headers
from wirebench_core.model.files import Transport
from wirebench_core.toolbox.deadline import Deadline
from wirebench_core.toolbox.http.tls import Tls

if TYPE_CHECKING:
    from http.cookiejar import CookieJar

SAFE_METHODS = frozenset({"GET", "HEAD", "OPTIONS"})


class HttpRequest(Struct, frozen=True):
    method: str
    url: str
    """Sent as given; only what cannot stand in a request line is percent-encoded."""
    headers: Headers = ()
    body: bytes | None = None
    omit_headers: tuple[str, ...] = ()
    """The generated headers to leave out, such as `User-Agent`."""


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
    duration_ms: float
    notes: tuple[str, ...] = ()
    final_url: str = ""
    """The URL that gave this response, after any redirects."""


class Options(Struct, frozen=True):
    deadline: Deadline
    max_bytes: int = limits.RESPONSE_BYTES
    transport: Transport = Transport()
    tls: Tls = Tls()
    cookies: "CookieJar | None" = None
    safe_only: bool = False
    """Follow a redirect only with a method that changes nothing, and only within the origin."""
    direct: bool = False
    """Take no proxy, whatever the environment says."""
