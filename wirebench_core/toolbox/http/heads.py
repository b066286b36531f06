"""The head of a response, and what it says of the body.

http.client reads headers with the email package. That takes a sixth of a send, and drops every
header after a malformed line. It also takes `103 Early Hints` for the response.
"""

import http.client
import re
from http import HTTPStatus

_FOLD = re.compile(r"\r?\n[ \t]+")
_FIELD = re.compile(r"^([!-9;-~]+):[ \t]*([^\r\n]*)", re.MULTILINE)
_LENGTH = re.compile(r"[0-9]{1,19}")
_WITHOUT_BODY = (HTTPStatus.SWITCHING_PROTOCOLS, HTTPStatus.NO_CONTENT, HTTPStatus.NOT_MODIFIED)


class HeadReader(http.client.HTTPResponse):
    """Lines are still read by http.client, within its limits on their length and number."""

    _method: str | None

    def begin(self) -> None:
        version, self.status, reason = self._read_final_head()
        if not version.startswith(("HTTP/1.", "HTTP/0.9")):
            raise http.client.UnknownProtocol(version)
        self.version = 10 if version in ("HTTP/1.0", "HTTP/0.9") else 11
        self.reason = reason.strip()
        self.chunked = self.headers.get("transfer-encoding", "").lower() == "chunked"
        self.chunk_left = None
        self.length = self._body_length()
        ends_by_closing = self.length is None and not self.chunked
        self.will_close = ends_by_closing or self._check_close()  # type: ignore[attr-defined]

    def _read_final_head(self) -> tuple[str, int, str]:
        while True:
            version, status, reason = self._read_status()  # type: ignore[attr-defined]
            lines = http.client._read_headers(self.fp)  # type: ignore[attr-defined]
            if status >= HTTPStatus.OK or status == HTTPStatus.SWITCHING_PROTOCOLS:
                self.headers = self.msg = _fields(b"".join(lines).decode("latin-1"))
                return version, status, reason

    def _body_length(self) -> int | None:
        if self.status in _WITHOUT_BODY or self._method == "HEAD":
            return 0
        declared = self.headers.get("content-length", "")
        return int(declared) if _LENGTH.fullmatch(declared) and not self.chunked else None


def _fields(head: str) -> http.client.HTTPMessage:
    message = http.client.HTTPMessage()
    for name, value in _FIELD.findall(_FOLD.sub(" ", head)):
        message.set_raw(name, value.rstrip(" \t"))
    return message
