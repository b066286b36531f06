"""`multipart/related` (RFC 2387), with each part's bytes kept exactly.

zeep's reader trims line ends from binary parts, and `email` walks them line by line.
"""

import base64
import binascii
import os
import quopri
import re
from collections.abc import Sequence
from email.message import Message as MimeHeaders
from email.parser import HeaderParser
from urllib.parse import quote

from msgspec import Struct

from wirebench_core.errors import RefusedError, SendError

MAX_PARTS = 10_000

_HEAD_BYTES = 64 * 1024
_END_OF_HEAD = re.compile(rb"\A\r?\n|\r?\n\r?\n")
_PRINTABLE = re.compile(r"[ -~]*")


class Part(Struct, frozen=True):
    content_id: str
    """Without angle brackets."""
    content_type: str
    content: bytes
    file_name: str = ""


def join(parts: Sequence[Part], *, as_base64: bool) -> tuple[bytes, str]:
    """The body and its boundary. The first part is the root, and is never encoded."""
    boundary = f"wirebench-{os.urandom(16).hex()}"
    pieces: list[bytes] = []
    for index, part in enumerate(parts):
        encoded = as_base64 and index > 0
        lines = [
            f"--{boundary}",
            f"Content-Type: {part.content_type}",
            f"Content-Transfer-Encoding: {'base64' if encoded else 'binary'}",
            f"Content-ID: <{part.content_id}>",
        ]
        if part.file_name:
            lines.append(f"Content-Disposition: attachment; {_file_name(part.file_name)}")
        if not _PRINTABLE.fullmatch("".join(lines)):
            raise RefusedError(
                "invalid-attachment",
                f"The contentType and contentId of the attachment {part.content_id!r} must be "
                "printable ASCII. Correct them in the request's file.",
            )
        content = (
            base64.encodebytes(part.content).replace(b"\n", b"\r\n") if encoded else part.content
        )
        pieces += ("\r\n".join([*lines, "", ""]).encode(), content, b"\r\n")
    return b"".join([*pieces, f"--{boundary}--\r\n".encode()]), boundary


def _file_name(name: str) -> str:
    if _PRINTABLE.fullmatch(name) and not {'"', "\\"} & set(name):
        return f'filename="{name}"'
    return f"filename*=UTF-8''{quote(name, safe='')}"


def split(body: bytes, boundary: str) -> list[Part]:
    delimiter = re.compile(re.escape(f"--{boundary}".encode()) + rb"(?:(--)|[ \t]*(\r?\n))")
    parts: list[Part] = []
    opening = None
    for found in delimiter.finditer(body):
        if found.start() and body[found.start() - 1] != ord("\n"):
            continue
        if opening:
            # The line end before a delimiter belongs to it. Where lines end in a bare LF, a CR
            # before that is content.
            line_end = b"\r\n" if body.endswith(opening[2], 0, found.start()) else b"\n"
            end = found.start() - min(len(line_end), len(opening[2]))
            parts.append(_part(body, opening.end(), end))
        if found[1] and parts:
            return parts
        if found[1]:
            break
        if len(parts) == MAX_PARTS:
            raise malformed(f"it has over {MAX_PARTS:,} parts")
        opening = found
    raise malformed("it is cut short, or does not use the boundary that its Content-Type names")


def _part(body: bytes, start: int, end: int) -> Part:
    head = body[start : min(end, start + _HEAD_BYTES)]
    blank = _END_OF_HEAD.search(head)
    if blank is None and len(head) == _HEAD_BYTES:
        raise malformed("the headers of a part do not end")
    headers = HeaderParser().parsestr(head[: blank and blank.start()].decode(errors="replace"))
    content = body[start + blank.end() : end] if blank else b""
    return Part(
        content_id=_unfolded(headers, "content-id").strip("<>")
        or _unfolded(headers, "content-location"),
        content_type=_unfolded(headers, "content-type"),
        content=_decoded(content, _unfolded(headers, "content-transfer-encoding").lower()),
        file_name=headers.get_filename(""),
    )


def _unfolded(headers: MimeHeaders, name: str) -> str:
    return " ".join(headers.get(name, "").split())


def _decoded(content: bytes, encoding: str) -> bytes:
    if encoding == "quoted-printable":
        return quopri.decodestring(content)
    try:
        return base64.b64decode(content) if encoding == "base64" else content
    except binascii.Error:
        raise malformed("a part is not the base64 that it claims to be") from None


def malformed(cause: str) -> SendError:
    return SendError(
        "invalid-multipart",
        f"The multipart response cannot be read: {cause}. Report it to the service's owner.",
    )
