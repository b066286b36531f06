"""The parts of a `multipart/related` body (RFC 2387), and the XOP references to them."""

import base64
import binascii
import os
import re
from base64 import b64encode
from collections.abc import Sequence
from email.message import Message as MimeHeaders
from itertools import islice, starmap
from urllib.parse import quote, unquote

from lxml import etree
from msgspec import Struct

from wirebench_core.errors import RefusedError, SendError
from wirebench_core.toolbox import multipart
from wirebench_core.toolbox.xmltext import Element
from wirebench_soap import names

MAX_PARTS = 10_000

_PRINTABLE = re.compile(r"[ -~]*")
XOP_TYPE = "application/xop+xml"


class MimePart(Struct, frozen=True):
    content_id: str
    """Without angle brackets."""
    content_type: str
    content: bytes
    file_name: str = ""


def join(parts: Sequence[MimePart], *, as_base64: bool) -> tuple[bytes, str]:
    """The body and its boundary. The first part is the root, and is never encoded."""
    boundary = f"wirebench-{os.urandom(16).hex()}"
    encoded = (_encoded(part, as_base64 and index > 0) for index, part in enumerate(parts))
    return multipart.join(encoded, boundary), boundary


def _encoded(part: MimePart, as_base64: bool) -> tuple[dict[str, str], bytes]:
    headers = {
        "Content-Type": part.content_type,
        "Content-Transfer-Encoding": "base64" if as_base64 else "binary",
        "Content-ID": f"<{part.content_id}>",
        "Content-Disposition": part.file_name and f"attachment; {_file_name(part.file_name)}",
    }
    if not _PRINTABLE.fullmatch("".join(headers.values())):
        raise RefusedError(
            "invalid-attachment",
            f"The contentType and contentId of the attachment {part.content_id!r} must be "
            "printable ASCII. Correct them in the request's file.",
        )
    if as_base64:
        return headers, base64.encodebytes(part.content).replace(b"\n", b"\r\n")
    return headers, part.content


def _file_name(name: str) -> str:
    if _PRINTABLE.fullmatch(name) and not {'"', "\\"} & set(name):
        return f'filename="{name}"'
    return f"filename*=UTF-8''{quote(name, safe='')}"


def split(body: bytes, boundary: str) -> list[MimePart]:
    try:
        parts = list(islice(starmap(_part, multipart.split(body, boundary)), MAX_PARTS + 1))
    except multipart.MultipartError as error:
        raise malformed(str(error)) from None
    except binascii.Error:
        raise malformed("a part is not the base64 that it claims to be") from None
    if len(parts) > MAX_PARTS:
        raise malformed(f"it has over {MAX_PARTS:,} parts")
    return parts


def _part(headers: MimeHeaders, content: bytes) -> MimePart:
    encoding = _unfolded(headers, "content-transfer-encoding").lower()
    if encoding in ("base64", "quoted-printable"):
        content = base64.b64decode(content) if encoding == "base64" else binascii.a2b_qp(content)
    content_id = _unfolded(headers, "content-id").strip("<>")
    return MimePart(
        content_id=content_id or _unfolded(headers, "content-location"),
        content_type=_unfolded(headers, "content-type"),
        content=content,
        file_name=headers.get_filename(""),
    )


def _unfolded(headers: MimeHeaders, name: str) -> str:
    return " ".join(headers.get(name, "").split())


def malformed(cause: str) -> SendError:
    return SendError(
        "invalid-multipart",
        f"The multipart response cannot be read: {cause}. Report it to the service's owner.",
    )


def content_ids(reference: str) -> tuple[str, ...]:
    """The content ids that a `cid:` URL may mean. Some senders do not percent-encode it."""
    scheme, _, written = reference.strip().partition(":")
    return (unquote(written), written) if scheme.lower() == "cid" else ()


def refer_to_part(element: Element, content_id: str) -> None:
    element.text = None
    href = f"cid:{quote(content_id, safe='@')}"
    etree.SubElement(element, names.XOP_INCLUDE, href=href, nsmap={"xop": names.XOP})


def inline_part(element: Element, content: bytes) -> None:
    del element[:]
    element.text = b64encode(content).decode()
