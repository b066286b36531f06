"""One request and its response, over requests' adapter and with its auth handlers."""

from typing import Any

from requests import PreparedRequest, Response
from requests.adapters import HTTPAdapter
from requests.auth import AuthBase
from requests.cookies import RequestsCookieJar
from requests.hooks import dispatch_hook
from urllib3 import BaseHTTPResponse, HTTPConnectionPool, Retry
from urllib3.exceptions import HTTPError

from wirebench_core.errors import SendError
from wirebench_core.model.exchange import Headers
from wirebench_core.toolbox.http import bodies, failures, heads
from wirebench_core.toolbox.http.connections import Attempt, current_attempt
from wirebench_core.toolbox.http.messages import SAFE_METHODS, Options
from wirebench_core.toolbox.http.urls import Address
from wirebench_core.toolbox.lazy import lazy


class Reply(Response):
    """A response whose body is read within the limits, whoever asks for it."""

    connection: "Adapter"
    notes: tuple[str, ...] = ()
    _content_consumed = False

    def __init__(self, adapter: "Adapter", request: PreparedRequest, raw: BaseHTTPResponse) -> None:
        """Only what auth handlers read: `Response`'s own would make a cookie jar for each reply."""
        self.connection = adapter
        self.request = request
        self.url = str(request.url)
        self.raw = raw
        self.status_code = raw.status
        self.headers = raw.headers  # type: ignore[assignment]
        self.history = []

    @property
    def lines(self) -> Headers:
        """The headers in wire order; urllib3's own are grouped by name."""
        lines: Headers = self.raw._original_response.lines
        return lines

    @lazy
    def content(self) -> bytes:
        try:
            body, self.notes = bodies.read(self.raw, self.connection.options)
        except BaseException:
            self.raw.close()
            raise
        return body


class Adapter(HTTPAdapter):
    """An adapter for one address, on a pool that is already chosen and set up."""

    max_retries = Retry(0, read=False)

    def __init__(self, pool: HTTPConnectionPool, address: Address, options: Options) -> None:
        self.options = options
        self._pool = pool
        self._address = address
        self._is_forwarded = pool.proxy is not None and address.origin.startswith("http:")
        target = address.url if self._is_forwarded else address.target
        self._attempt = Attempt(options.deadline, target)

    def prepare(self, method: str, headers: Headers, body: bytes | None) -> PreparedRequest:
        """requests' own `prepare` would rewrite the URL and merge repeated headers."""
        request = PreparedRequest()
        request.method = method
        request.url = self._address.url
        request.body = body
        request.headers = heads.grouped(headers)  # type: ignore[assignment]
        return request

    def exchange(self, request: PreparedRequest, handshake: AuthBase | None) -> Reply:
        """Send, answer any challenge, and read the body."""
        attempt = self._attempt
        token = current_attempt.set(attempt)
        try:
            reply = self._answer(request, handshake) if handshake else self._send_afresh(request)
            _ = reply.content
        except SendError as error:
            error.delivered &= attempt.delivered
            raise
        except (OSError, HTTPError) as error:
            raise failures.translate(error, attempt, self._address.origin) from None
        finally:
            current_attempt.reset(token)
        return reply

    def _send_afresh(self, request: PreparedRequest) -> Reply:
        """A server may close a kept connection just as we use it; a safe request is repeated."""
        attempt = self._attempt
        while True:
            try:
                return self.send(request)
            except OSError:
                was_stale = attempt.reused and attempt.delivered and not attempt.answered
                if not was_stale or request.method not in SAFE_METHODS:
                    raise

    def _answer(self, request: PreparedRequest, handshake: AuthBase) -> Reply:
        request.prepare_cookies(RequestsCookieJar())
        first = self.send(handshake(request))
        try:
            reply: Reply = dispatch_hook("response", request.hooks, first)  # type: ignore[assignment]
        except (OSError, HTTPError, SendError):
            raise
        except Exception as error:
            # The handlers trust a challenge to be well formed, and fail in many ways on a bad one.
            raise SendError(
                "auth-challenge-invalid",
                f"The challenge from {self._address.origin} cannot be answered "
                f"({type(error).__name__}). Check which type of auth the service expects.",
            ) from None
        return reply

    def send(self, request: PreparedRequest, *_: Any, **__: Any) -> Reply:
        timeout = self.options.deadline.remaining()
        reply: Reply = super().send(request, timeout=timeout)  # type: ignore[assignment]
        return reply

    def get_connection_with_tls_context(self, *_: Any, **__: Any) -> HTTPConnectionPool:
        return self._pool

    def cert_verify(self, *_: Any, **__: Any) -> None:
        """The pool's SSL context already says whom to trust."""

    def request_url(self, *_: Any, **__: Any) -> str:
        """The connection takes the real target from the attempt, where nothing rewrites it.

        The pool needs only the scheme, without which it would ask a proxy for a tunnel.
        """
        return self._address.origin if self._is_forwarded else "/"

    def build_response(self, req: PreparedRequest, resp: BaseHTTPResponse) -> Reply:
        return Reply(self, req, resp)
