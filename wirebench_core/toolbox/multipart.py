"""Joins and splits multipart bodies (RFC 2046), with each part's bytes kept exactly.

zeep's reader trims line ends from binary parts, and `email` walks them line by line.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from email.message import Message

__all__ = ["MultipartError", "join", "split"]

_CUT_SHORT = "it is cut short, or does not use the boundary that its Content-Type names"
_HEAD_BYTES = 64 * 1024
_END_OF_HEAD = re.compile(rb"\A\r?\n|\r?\n\r?\n")


class MultipartError(Exception):
    """A body cannot be split. The text is a clause that says why."""


def join(parts: Iterable[tuple[Mapping[str, str], bytes]], boundary: str) -> bytes:
    """Join parts, each given as its headers and its content. An empty header is left out."""
    delimiter = f"--{boundary}".encode("latin-1")
    pieces: list[bytes] = []
    for headers, content in parts:
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items() if value)
        pieces += (delimiter, f"\r\n{head}\r\n".encode(), content, b"\r\n")
    return b"".join([*pieces, delimiter, b"--\r\n"])


def split(body: bytes, boundary: str) -> Iterator[tuple["Message", bytes]]:
    """Yield each part's headers and content. A body that is cut short raises after its last."""
    delimiter = re.compile(re.escape(f"--{boundary}".encode()) + rb"(?:(--)|[ \t]*(\r?\n|\Z))")
    opening = None
    for found in delimiter.finditer(body):
        if found.start() and body[found.start() - 1] != ord("\n"):
            continue
        if opening:
            # The line end before a delimiter belongs to it. Where lines end in a bare LF, a CR
            # before that is content.
            line_end = b"\r\n" if body.endswith(opening[2], 0, found.start()) else b"\n"
            yield _part(body, opening.end(), found.start() - min(len(line_end), len(opening[2])))
        if found[1] and opening:
            return
        if found[1]:
            break
        opening = found
    raise MultipartError(_CUT_SHORT)


def _part(body: bytes, start: int, end: int) -> tuple["Message", bytes]:
    from email.parser import HeaderParser

    head = body[start : min(end, start + _HEAD_BYTES)]
    blank = _END_OF_HEAD.search(head)
    if blank is None and len(head) == _HEAD_BYTES:
        raise MultipartError("the headers of a part do not end")
    headers = HeaderParser().parsestr(head[: blank and blank.start()].decode(errors="replace"))
    return headers, body[start + blank.end() : end] if blank else b""
