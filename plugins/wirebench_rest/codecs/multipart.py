"""The fields of a `multipart/form-data` body."""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from wirebench_core.errors import RefusedError, UsageError
from wirebench_core.model.exchange import Headers, Message
from wirebench_core.toolbox import multipart
from wirebench_core.toolbox.media import TOKEN, media_type

_FIRST_DELIMITER = re.compile(rb"^--([ -~]*[!-~])[ \t]*\r?$", re.MULTILINE)
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_GENERATED = ("content-disposition", "content-type", "content-location")
"""A part's own header of such a name replaces the generated one, in whatever case it is written."""
_ESCAPED_IN_NAME = str.maketrans({"\n": "%0A", "\r": "%0D", '"': "%22"})
"""As browsers escape them."""


class FormPart(NamedTuple):
    name: str
    content: bytes
    content_type: str | None = None
    file_name: str | None = None
    headers: Headers = ()


def join(parts: Iterable[FormPart], boundary: str | None = None) -> tuple[bytes, str]:
    """Return the body and its boundary, which is random unless one is given."""
    boundary = boundary or os.urandom(16).hex()
    return multipart.join(((_headers(part), part.content) for part in parts), boundary), boundary


def _headers(part: FormPart) -> dict[str, str]:
    disposition = f'form-data; name="{part.name.translate(_ESCAPED_IN_NAME)}"'
    if part.file_name is not None:
        disposition += f'; filename="{part.file_name.translate(_ESCAPED_IN_NAME)}"'
    return {
        "Content-Disposition": disposition,
        "Content-Type": " ".join((part.content_type or "").split()),
        "Content-Location": "",
        **dict(_checked(name, value) for name, value in part.headers),
    }


def _checked(name: str, value: str) -> tuple[str, str]:
    if not TOKEN.fullmatch(name) or _CONTROL.search(value):
        raise RefusedError(
            "invalid-header",
            f"The header {name!r} of a part cannot be sent. Name it with letters, digits and "
            "hyphens, and remove line breaks and other control characters from its value.",
        )
    return name.title() if name.lower() in _GENERATED else name, value


def split(message: Message) -> list[FormPart]:
    """Split a body at its own first delimiter, as a golden or a file may lack the Content-Type."""
    first = _FIRST_DELIMITER.search(message.body)
    if first is None:
        raise UsageError("invalid-multipart", "The multipart body has no boundary line.")
    parts = []
    try:
        for headers, content in multipart.split(message.body, first[1].decode()):
            named = media_type(headers.get("content-disposition", "")).parameters
            content_type = headers.get("content-type", "").strip() or None
            name, file_name = named.get("name", ""), named.get("filename")
            parts.append(FormPart(name, content, content_type, file_name))
    except multipart.MultipartError as error:
        raise UsageError("invalid-multipart", f"The parts cannot be read: {error}.") from None
    return parts
