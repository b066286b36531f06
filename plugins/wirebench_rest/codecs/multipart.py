"""Multipart bodies, as lists of parts."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from wirebench_core.errors import RefusedError, UsageError
from wirebench_core.model.exchange import Headers, Message
from wirebench_core.toolbox.media import TOKEN, media_type

_FIRST_DELIMITER = re.compile(rb"^--([ -~]*[!-~])[ \t]*\r?$", re.MULTILINE)
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_GENERATED = ("content-disposition", "content-type", "content-location")
"""In the spelling that urllib3 gives them, they replace its own."""
_END_OF_HEADERS = re.compile(rb"(?:^|\r?\n)\r?\n")


class Part(NamedTuple):
    name: str
    content: bytes
    content_type: str | None = None
    file_name: str | None = None
    headers: Headers = ()


def join(parts: Iterable[Part], boundary: str | None = None) -> tuple[bytes, str]:
    """Return the body and its boundary, which is random unless one is given."""
    from urllib3.fields import RequestField
    from urllib3.filepost import choose_boundary, encode_multipart_formdata

    fields = []
    for part in parts:
        field = RequestField(part.name, part.content, part.file_name)
        field.make_multipart(content_type=" ".join((part.content_type or "").split()) or None)
        field.headers.update(_checked(name, value) for name, value in part.headers)
        fields.append(field)
    boundary = boundary or choose_boundary()
    return encode_multipart_formdata(fields, boundary)[0], boundary


def _checked(name: str, value: str) -> tuple[str, str]:
    if not TOKEN.fullmatch(name) or _CONTROL.search(value):
        raise RefusedError(
            "invalid-header",
            f"The header {name!r} of a part cannot be sent. Name it with letters, digits and "
            "hyphens, and remove line breaks and other control characters from its value.",
        )
    return name.title() if name.lower() in _GENERATED else name, value


def split(message: Message) -> list[Part]:
    """The body's first delimiter gives the boundary: a golden or a file may lack the header."""
    first = _FIRST_DELIMITER.search(message.body)
    if first is None:
        raise UsageError("invalid-multipart", "The multipart body has no boundary line.")
    delimiter = re.compile(rb"(?:^|\r?\n)--" + re.escape(first[1]) + rb"(?:--)?[ \t]*(?:\r?\n|$)")
    return [_part(each) for each in delimiter.split(message.body)[1:-1]]


def _part(text: bytes) -> Part:
    head, content, *_ = (*_END_OF_HEADERS.split(text, maxsplit=1), b"")
    lines = (line.partition(":") for line in head.decode(errors="replace").splitlines())
    headers = {name.lower(): value.strip() for name, _, value in lines}
    disposition = media_type(headers.get("content-disposition", "")).parameters
    name = disposition.get("name", "")
    return Part(name, content, headers.get("content-type"), disposition.get("filename"))
