"""Reading the body of a response, within the send's limits."""

from urllib3 import BaseHTTPResponse

from wirebench_core import limits
from wirebench_core.errors import SendError
from wirebench_core.toolbox.deadline import Deadline
from wirebench_core.toolbox.http.connections import current_attempt
from wirebench_core.toolbox.http.messages import Options

EVENT_STREAM_MS = 5_000
"""How long an event stream is listened to, unless the request sets its own timeout."""

_READ_BYTES = 256 * 1024


def read(response: BaseHTTPResponse, options: Options) -> tuple[bytes, tuple[str, ...]]:
    """The decompressed body, and notes on it."""
    if response.headers.get("content-type", "").lower().startswith("text/event-stream"):
        return _listen(response, options)
    length = response.length_remaining
    is_plain = "content-encoding" not in response.headers
    if is_plain and length is not None and length <= options.max_bytes:
        return response.read(decode_content=False), ()
    chunks: list[bytes] = []
    if not _collect(response, chunks, options.max_bytes):
        raise SendError(
            "response-too-large",
            f"The response is over the limit of {options.max_bytes:,} bytes, once decompressed. "
            "Ask the service for less, or raise the request's maxSizeBytes.",
        )
    return b"".join(chunks), ()


def _collect(response: BaseHTTPResponse, chunks: list[bytes], limit: int) -> bool:
    """Read to the end; false if the limit comes first."""
    size = 0
    while chunk := response.read1(_READ_BYTES, decode_content=True):
        chunks.append(chunk)
        size += len(chunk)
        if size > limit:
            return False
    return True


def _listen(response: BaseHTTPResponse, options: Options) -> tuple[bytes, tuple[str, ...]]:
    """An event stream need never end, so what has arrived within a bound is the response."""
    attempt = current_attempt.get()
    if options.transport.timeout_ms is None:
        left_ms = int(options.deadline.remaining() * 1000)
        attempt.deadline = Deadline(min(EVENT_STREAM_MS, left_ms))
    limit = min(options.max_bytes, limits.MESSAGE_BYTES)
    chunks: list[bytes] = []
    try:
        if _collect(response, chunks, limit):
            return b"".join(chunks), ()
        bound = f"{limit:,} bytes"
    except SendError as error:
        if error.code != "timeout":
            raise
        bound = f"{attempt.deadline.milliseconds} ms (the request's timeoutMs sets how long)"
    response.close()
    body = b"".join(chunks)
    whole_lines = body[: body.rfind(b"\n", 0, limit) + 1]
    return whole_lines, (f"The event stream was still open; this is what came in {bound}.",)
