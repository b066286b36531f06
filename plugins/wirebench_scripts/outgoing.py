"""A request of a script or a collection, with its variables filled, and its bytes on the wire."""

import mimetypes
import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import PureWindowsPath
from typing import Self
from urllib.parse import quote

import msgspec

from wirebench_core.errors import RefusedError
from wirebench_core.model.base import Record
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.media import FORM

FileReader = Callable[[str], bytes | None]
"""The content of a file that a body names. None sends the body without it."""

_TYPES = {
    "html": "text/html",
    "json": "application/json",
    "javascript": "application/javascript",
    "xml": "application/xml",
}
_URL = re.compile(r"(?:([A-Za-z][A-Za-z0-9+.-]*):[/\\]{2})?([^/\\?#]*)([^?#]*)(\?[^#]*)?")
_VISIBLE = frozenset(map(chr, range(0x21, 0x7F)))
_in_path = partial(quote, safe="".join(_VISIBLE - set('"<>`{}')))
_in_query = partial(quote, safe="".join(_VISIBLE - set("\"'<>")))
_in_form = partial(quote, safe="")


class Field(Record, frozen=True, kw_only=True):
    """A header, or a field of a form."""

    key: str
    value: str = ""
    files: tuple[str, ...] | None = None
    content_type: str = ""
    file_name: str | None = None


class Content(Record, frozen=True, kw_only=True):
    mode: str
    """`raw`, `urlencoded`, `formdata`, `file` or `graphql`."""
    text: str = ""
    language: str = ""
    fields: tuple[Field, ...] = ()
    variables: str = ""
    operation_name: str = ""


class Login(Record, frozen=True, kw_only=True):
    """An auth block, in Postman's words."""

    type: str
    parameters: dict[str, str] = {}


class Outgoing(Record, frozen=True, kw_only=True):
    method: str
    url: str
    headers: tuple[Field, ...] = ()
    body: Content | None = None
    auth: Login | None = None

    @classmethod
    def of(cls, request: JsonObject) -> Self:
        try:
            return msgspec.convert(request, cls)
        except msgspec.ValidationError as error:
            raise RefusedError("script-error", f"The request cannot be sent: {error}.") from None


def encoded_url(url: str) -> str:
    """As a browser writes it, with `http` for a missing scheme."""
    parts = _URL.match(url.lstrip())
    assert parts  # Every part is optional.
    scheme, authority, path, query = parts.groups("")
    path = _in_path(path.replace("\\", "/"))
    return f"{scheme or 'http'}://{authority}{path or '/'}{_in_query(query)}"


def payload(body: Content, read: FileReader) -> tuple[bytes, str]:
    """A body's bytes, and the Content-Type for a request that names none."""
    if body.mode == "raw":
        return body.text.encode(), _TYPES.get(body.language, "text/plain")
    if body.mode == "urlencoded":
        fields = (f"{_in_form(field.key)}={_in_form(field.value)}" for field in body.fields)
        return "&".join(fields).encode(), FORM
    if body.mode == "formdata":
        return _multipart(body.fields, read)
    if body.mode == "file":
        return (body.text and read(body.text)) or b"", _type_of(body.text)
    # The variables go as they were typed, so that a test can send broken ones.
    keys = [f'"query":{jsontext.dump(body.text)}']
    keys += [f'"operationName":{jsontext.dump(body.operation_name)}'] * bool(body.operation_name)
    keys += [f'"variables":{body.variables}'] * bool(body.variables)
    return f"{{{','.join(keys)}}}".encode(), _TYPES["json"]


def _type_of(name: str) -> str:
    return mimetypes.guess_type(name)[0] or "application/octet-stream"


def _multipart(fields: tuple[Field, ...], read: FileReader) -> tuple[bytes, str]:
    boundary = "-" * 26 + os.urandom(12).hex()
    parts = []

    def add(field: Field, content: bytes, file_name: str | None = None) -> None:
        head = f'--{boundary}\r\nContent-Disposition: form-data; name="{_in_head(field.key)}"'
        content_type = field.content_type
        if file_name is not None:
            head += f'; filename="{_in_head(file_name)}"'
            content_type = content_type or _type_of(file_name)
        if content_type:
            head += f"\r\nContent-Type: {' '.join(content_type.splitlines())}"
        parts.append(f"{head}\r\n\r\n".encode() + content + b"\r\n")

    for field in fields:
        if field.files is None:
            add(field, field.value.encode())
        for path in field.files or ():
            if (content := read(path)) is not None:
                add(field, content, field.file_name or PureWindowsPath(path).name)
    content = b"".join(parts) + f"--{boundary}--\r\n".encode() if parts else b""
    return content, f"multipart/form-data; boundary={boundary}"


def _in_head(name: str) -> str:
    return re.sub(r'["\r\n]', lambda found: quote(found[0]), name)
