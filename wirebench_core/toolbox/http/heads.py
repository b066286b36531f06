"""The heads of requests and responses, each written or read in one piece.

http.client writes a head a header at a time, and reads one with the email package. That takes a
third of a send, and drops every header after a malformed line. It also takes `103 Early Hints`
for the response.
"""

import http.client
import re
from collections.abc import Iterable

from urllib3 import HTTPHeaderDict

from wirebench_core.model.exchange import Headers
from wirebench_core.toolbox.http.headers import to_wire

_FOLD = re.compile(r"\n[ \t]")
_WHOLE_FOLD = re.compile(r"\r?\n[ \t]+")
_FIELD = re.compile(r"^([!-9;-~]+):[ \t]*([^\r\n]*)", re.MULTILINE)
_LENGTH = re.compile(r"([0-9]{1,19})(?:[ \t]*,[ \t]*\1)*")
"""A proxy may have joined repeats of the header, as in `42, 42`."""

_SWITCHING_PROTOCOLS = 101
_WITHOUT_BODY = (_SWITCHING_PROTOCOLS, 204, 304)


def written(method: str, target: str, headers: Iterable[tuple[str, str]]) -> bytes:
    """Raises `ValueError` for a line break, which an auth handler may have let into a value."""
    lines = [f"{method} {target} HTTP/1.1", *map(": ".join, headers), "", ""]
    text = "".join(lines)
    if "\r" in text or "\n" in text:
        raise ValueError("A header holds a line break.")
    return "\r\n".join(lines).encode() if text.isascii() else b"\r\n".join(map(to_wire, lines))


class HeadReader(http.client.HTTPResponse):
    """Lines are still read by http.client, within its limits on their length and number."""

    _method: str | None
    lines: Headers
    """The headers in wire order."""
    fields: HTTPHeaderDict
    """The same, by name."""

    def begin(self) -> None:
        version, self.status, reason = self._read_final_head()
        if not version.startswith(("HTTP/1.", "HTTP/0.9")):
            raise http.client.UnknownProtocol(version)
        self.version = 10 if version in ("HTTP/1.0", "HTTP/0.9") else 11
        self.reason = reason.strip()
        self.fields = self.headers = self.msg = grouped(self.lines)  # type: ignore[assignment]
        self.chunked = self._first("transfer-encoding").lower() == "chunked"
        self.chunk_left = None
        self.length = self._body_length()
        ends_by_closing = self.length is None and not self.chunked
        self.will_close = ends_by_closing or self._check_close()  # type: ignore[attr-defined]

    def _read_final_head(self) -> tuple[str, int, str]:
        while True:
            version, status, reason = self._read_status()  # type: ignore[attr-defined]
            lines = http.client._read_headers(self.fp)  # type: ignore[attr-defined]
            if status >= 200 or status == _SWITCHING_PROTOCOLS:
                self.lines = _fields(b"".join(lines).decode("latin-1"))
                return version, status, reason

    def _first(self, name: str) -> str:
        return self.fields.getlist(name, [""])[0]

    def _body_length(self) -> int | None:
        if self.status in _WITHOUT_BODY or self._method == "HEAD":
            return 0
        declared = _LENGTH.fullmatch(self._first("content-length"))
        return int(declared[1]) if declared and not self.chunked else None


def grouped(headers: Headers) -> HTTPHeaderDict:
    by_name = HTTPHeaderDict()
    for name, value in headers:
        by_name.add(name, value)
    return by_name


def _fields(head: str) -> Headers:
    if _FOLD.search(head):
        head = _WHOLE_FOLD.sub(" ", head)
    return [(name, value.rstrip(" \t")) for name, value in _FIELD.findall(head)]
