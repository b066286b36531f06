"""One request and its response through libcurl, within the send's deadline and size limit."""

import time
from http import HTTPStatus
from io import BytesIO

import pycurl

from wirebench_core import limits
from wirebench_core.errors import RefusedError, SendError, WirebenchError
from wirebench_core.toolbox.http import failures, headers
from wirebench_core.toolbox.http.messages import (
    SAFE_METHODS,
    HttpRequest,
    HttpResponse,
    Options,
    Timings,
)
from wirebench_core.toolbox.http.tls import unusable_certificate
from wirebench_core.toolbox.http.urls import Address, address_of

EVENT_STREAM_MS = 5_000
"""How long an event stream is listened to, unless the request sets its own timeout."""

POLL_MS = 50
"""The longest wait between two looks at the deadline."""

_ADDED_BY_LIBCURL = (
    "accept",
    "accept-encoding",
    "content-type",
    "expect",
    "proxy-connection",
    "user-agent",
)
_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_TIMES = (
    pycurl.NAMELOOKUP_TIME_T,
    pycurl.CONNECT_TIME_T,
    pycurl.APPCONNECT_TIME_T,
    pycurl.PRETRANSFER_TIME_T,
    pycurl.STARTTRANSFER_TIME_T,
)

# pycurl has no names for these codes of libcurl.
_E_WEIRD_SERVER_REPLY, _E_PROXY, _E_TOO_LARGE = 8, 97, 100
_TLS_FAILED = (pycurl.E_SSL_CONNECT_ERROR, pycurl.E_SSL_CACERT_BADFILE)
_LOST = (pycurl.E_SEND_ERROR, pycurl.E_RECV_ERROR)
_MALFORMED = (pycurl.E_UNSUPPORTED_PROTOCOL, _E_WEIRD_SERVER_REPLY)

_TLS_RECORD_BYTES = 16_384
"""libcurl looks for an early answer after each such piece of an upload."""

_ABORT = 0
"""What a header or write callback returns to end the transfer."""


class Transfer:
    def __init__(
        self, curl: pycurl.Curl, request: HttpRequest, options: Options, proxy: Address | None
    ) -> None:
        self._curl = curl
        self._request = request
        self._address = address_of(request.url)
        self._options = options
        self._proxy = proxy
        self._deadline = options.deadline
        self._max_bytes = options.max_bytes
        self._decodes = True
        self._attempts = 0
        self._refusal: RefusedError | None = None
        self._status_line = ""
        self._headers: list[tuple[str, str]] = []
        self._has_head = False
        self._ends_with_head = False
        self._is_event_stream = False
        self._body = BytesIO()

    def run(self, multi: pycurl.CurlMulti) -> HttpResponse:
        if self._deadline.over:
            raise self._deadline.error(delivered=False)
        if self._request.reach:
            self._request.reach.approach(self._address, by_proxy=self._proxy is not None)
        self._set_request()
        multi.add_handle(self._curl)
        try:
            # libcurl's own blocking call would notice a cancellation only once a second.
            while (running := multi.perform()[1]) and not self._deadline.over:
                due_ms = multi.timeout()
                wait_ms = POLL_MS if due_ms < 0 else min(due_ms, POLL_MS)
                if multi.select(wait_ms / 1000) <= 0 and wait_ms:
                    time.sleep(0.001)  # With no socket to watch, `select` returns at once.
            failed = multi.info_read()[2]
        finally:
            multi.remove_handle(self._curl)
        if self._refusal:
            raise self._refusal
        if self._body.closed:
            raise MemoryError
        if running or self._body.tell() > self._max_bytes:
            return self._cut_short()
        if failed and not self._ends_with_head:
            _, code, said = failed[0]
            if not self._attempts:
                raise self._failure_to_connect(code, said)
            if not (code == pycurl.E_SEND_ERROR and self._is_whole()):
                raise self._failure_after_delivery(code, said)
        if not self._has_head:
            raise failures.closed(self._address.origin, answered=True)
        return self._response(self._body.getvalue())

    def _is_whole(self) -> bool:
        """A server that refuses an upload may answer in full, and then reset the connection."""
        size = self._curl.getinfo(pycurl.SIZE_DOWNLOAD_T)
        return self._has_head and self._header("content-length") == str(size)

    def _set_request(self) -> None:
        curl, request, address = self._curl, self._request, self._address
        has_http_proxy = self._proxy is not None and self._proxy.origin.startswith("http")
        is_forwarded = has_http_proxy and address.origin.startswith("http:")
        # libcurl would normalise a path that came as part of the URL.
        curl.setopt(pycurl.REQUEST_TARGET, address.url if is_forwarded else address.target)
        if request.body:
            curl.setopt(pycurl.POSTFIELDS, request.body)
            curl.setopt(pycurl.UPLOAD_BUFFERSIZE, _TLS_RECORD_BYTES)
        elif request.method == "HEAD":
            curl.setopt(pycurl.NOBODY, True)
        curl.setopt(pycurl.CUSTOMREQUEST, request.method)
        # To libcurl, `Name;` is an empty header, and `Name:` leaves out one of its own.
        lines = [f"{name}: {value}" if value else f"{name};" for name, value in request.headers]
        given = {name.lower(): value for name, value in request.headers}
        lines += [f"{name}:" for name in _ADDED_BY_LIBCURL if name not in given]
        curl.setopt(pycurl.HTTPHEADER, [headers.to_wire(line) for line in lines])
        # Whoever asks for no coding gets the bytes as they are, whatever the server calls them.
        self._decodes = given.get("accept-encoding", "").lower() != "identity"
        if self._decodes:
            curl.setopt(pycurl.ACCEPT_ENCODING, "")  # Every coding that libcurl knows.
        curl.setopt(pycurl.PREREQFUNCTION, self._on_attempt)
        curl.setopt(pycurl.HEADERFUNCTION, self._on_header)
        curl.setopt(pycurl.WRITEFUNCTION, self._on_body)

    def _on_attempt(self, peer: str, *_: object) -> int:
        """Called when a connection is ready and the request is about to be written.

        If a kept connection closes without an answer, libcurl sends the request again on a new
        one, whatever its method. The server may have acted on the first, so a write stops here.
        """
        if self._request.reach and not self._proxy:
            try:
                self._request.reach.arrive(self._address, peer)
            except RefusedError as refusal:
                self._refusal = refusal
                return pycurl.PREREQFUNC_ABORT
        self._attempts += 1
        if self._has_head:  # libcurl would also answer a 417 by sending again.
            self._ends_with_head = True
            return pycurl.PREREQFUNC_ABORT
        if self._attempts > 1 and self._request.method not in SAFE_METHODS:
            return pycurl.PREREQFUNC_ABORT
        return pycurl.PREREQFUNC_OK

    def _on_header(self, raw: bytes) -> int | None:
        if not self._attempts or self._has_head:
            return None  # A proxy's answer to CONNECT, or a trailer.
        line = headers.from_wire(raw).strip(" \t\r\n")
        if not self._status_line:
            self._status_line = line
        elif line:
            name, _, value = line.partition(":")
            self._headers.append((name.rstrip(" \t"), value.lstrip(" \t")))
        else:
            return self._on_end_of_head()
        return None

    def _on_end_of_head(self) -> int | None:
        status = self._status_line.split()[1]
        if status.startswith("1") and status != "101":
            self._status_line, self._headers = "", []
            return None
        self._has_head = True
        # libcurl would wait for a body after these two, though neither has one.
        if status == "101" or (self._request.method == "HEAD" and self._request.body):
            self._ends_with_head = True
            return _ABORT
        if self._header("content-type").lower().startswith("text/event-stream"):
            self._is_event_stream = True
            self._max_bytes = min(self._max_bytes, limits.MESSAGE_BYTES)
            listen_ms = self._options.listen_ms or EVENT_STREAM_MS
            self._deadline = self._deadline.within(listen_ms)
        return None

    def _on_body(self, decoded: bytes) -> int | None:
        try:
            self._body.write(decoded)
        except MemoryError:  # pycurl would print it and go on, and the buffer is now lost.
            return _ABORT
        return _ABORT if self._body.tell() > self._max_bytes else None

    def _header(self, lower_name: str) -> str:
        return ", ".join(headers.values(self._headers, lower_name))

    def _cut_short(self) -> HttpResponse:
        """An event stream need never end, so what has arrived within the limits is the response."""
        is_full = self._body.tell() > self._max_bytes
        if self._is_event_stream and not self._deadline.cancelled:
            waited = f"{self._deadline.milliseconds} ms (the request's timeoutMs sets how long)"
            bound = f"{self._max_bytes:,} bytes" if is_full else waited
            body = self._body.getvalue()
            whole_lines = body[: body.rfind(b"\n", 0, self._max_bytes) + 1]
            note = f"The event stream was still open; this is what came in {bound}."
            return self._response(whole_lines, note)
        if not is_full:
            raise self._deadline.error(delivered=self._attempts > 0)
        raise SendError(
            "response-too-large",
            f"The response is over the limit of {self._max_bytes:,} bytes, once decompressed. "
            "Ask the service for less, or raise the request's maxSizeBytes.",
        )

    def _response(self, body: bytes, *notes: str) -> HttpResponse:
        version, code, *reason = self._status_line.split(None, 2)
        if len(code) != 3:
            raise failures.not_http(self._address.origin, "its status is not three digits")
        status = int(code)
        if version == "HTTP/2":
            reason = [_PHRASES.get(status, "")]  # HTTP/2 sends none.
        coding = self._header("content-encoding")
        if not self._decodes and coding not in ("", "identity"):
            notes += (f"The body is left as it came, with the Content-Encoding '{coding}'.",)
        return HttpResponse(
            status,
            "".join(reason),
            self._headers,
            body,
            self._address.url,
            self._request.headers,
            notes=notes,
            version=version,
            timings=self._timings(),
        )

    def _timings(self) -> Timings:
        """libcurl counts each time from the start, in microseconds; a skipped phase has zero."""
        looked_up, connected, secured, ready, answered = map(self._curl.getinfo, _TIMES)
        first_byte_ms = max(answered - ready, 0) / 1000
        if not connected:
            return Timings(first_byte_ms=first_byte_ms)
        tls = secured - connected if secured else 0
        return Timings(looked_up / 1000, (connected - looked_up) / 1000, tls / 1000, first_byte_ms)

    def _failure_to_connect(self, code: int, said: str) -> WirebenchError:
        """libcurl's messages name the host, but never the path or a login."""
        origin = self._address.origin
        if self._proxy and self._is_proxy_failure(self._proxy, code):
            return failures.proxy_failed(origin, said)
        if code == pycurl.E_COULDNT_RESOLVE_HOST:
            return failures.host_not_found(origin, said)
        if code == pycurl.E_PEER_FAILED_VERIFICATION:
            verify_code = self._curl.getinfo(pycurl.SSL_VERIFYRESULT)
            return failures.untrusted(origin, said, verify_code, is_misnamed="subject name" in said)
        if code == pycurl.E_SSL_CERTPROBLEM or "private key" in said:
            return unusable_certificate(said)
        if code in _TLS_FAILED or " alert " in said:
            return failures.tls_failed(origin, said)
        error_number = self._curl.getinfo(pycurl.OS_ERRNO)
        return failures.unreached(
            origin, said, error_number, is_bound=bool(self._options.bind_address)
        )

    def _is_proxy_failure(self, proxy: Address, code: int) -> bool:
        """Until a tunnel stands, libcurl has spoken to nobody but the proxy."""
        if proxy.origin.startswith("socks"):
            return code in (pycurl.E_COULDNT_RESOLVE_PROXY, pycurl.E_COULDNT_CONNECT, _E_PROXY)
        return not 200 <= self._curl.getinfo(pycurl.HTTP_CONNECTCODE) < 300

    def _failure_after_delivery(self, code: int, said: str) -> SendError:
        origin, answered = self._address.origin, bool(self._status_line)
        if code in (pycurl.E_BAD_CONTENT_ENCODING, pycurl.E_WRITE_ERROR):
            return failures.undecodable(origin, self._header("content-encoding"), said)
        if code == _E_TOO_LARGE or "Too large response headers" in said:
            return failures.headers_too_large(origin)
        if code in _MALFORMED or (code == pycurl.E_RECV_ERROR and "chunk" in said):
            return failures.not_http(origin, said)
        if code in _LOST and self._attempts == 1 and not answered and " alert " in said:
            return failures.tls_failed(origin, said, delivered=True)
        is_large = len(self._request.body or b"") > _TLS_RECORD_BYTES
        return failures.closed(origin, answered=answered, is_large=is_large)
