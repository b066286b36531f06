"""The bytes of a saved request's body, with its placeholders filled."""

import mimetypes
from functools import partial
from pathlib import PureWindowsPath
from urllib.parse import urlencode

from wirebench_core.errors import UsageError
from wirebench_core.model.files import FileBytes
from wirebench_core.model.send import Place, Send, expand_headers, sibling_text
from wirebench_core.toolbox import jsontext, media
from wirebench_core.toolbox.jsoncomments import without_comments
from wirebench_graphql.envelope import request_of
from wirebench_rest.codecs import multipart
from wirebench_rest.codecs.encoding import OCTETS
from wirebench_rest.codecs.multipart import FormPart
from wirebench_rest.files import (
    BinaryBody,
    Body,
    FilePart,
    FormBody,
    GraphqlBody,
    MultipartBody,
    RawBody,
    TextPart,
)
from wirebench_rest.wire import kind_of

DEFAULT_TYPES = {
    "json": "application/json",
    "xml": "application/xml",
    "text": "text/plain",
    "html": "text/html",
    "javascript": "application/javascript",
}
_PLACES: dict[str, Place] = {"json": "json", "lines": "json", "xml": "xml", "html": "xml"}


Payload = tuple[bytes | None, str | None]
"""A body's bytes, and its Content-Type."""


def payload_of(send: Send, body: Body, typed: str | None) -> Payload:
    """`typed` is the request's own Content-Type header, which beats the body's."""
    content_type = typed or _declared_type(body)
    if send.body is not None:
        return _text(send.body, content_type or DEFAULT_TYPES[media.format_of(send.body)])
    match body:
        case RawBody():
            place = _PLACES.get(body.language) or _place(content_type)
            text = sibling_text(send, body.file)
            if body.language == "json" and not send.request.draft:
                text = without_comments(text)
            return _text(send.expand(text, place), content_type)
        case FormBody():
            rows = [row for row in body.fields if row.enabled]
            fields = [(send.expand(row.name), send.expand(row.value)) for row in rows]
            return urlencode(fields, errors="replace").encode(), content_type
        case MultipartBody():
            return _multipart(send, body, content_type or body.content_type)
        case BinaryBody():
            return send.content(body.source), content_type
        case GraphqlBody():
            return _graphql(send, body), content_type
    return None, typed


def _declared_type(body: Body) -> str:
    match body:
        case RawBody():
            return body.content_type or DEFAULT_TYPES[body.language]
        case BinaryBody():
            return body.content_type or OCTETS
    return {FormBody: media.FORM, GraphqlBody: DEFAULT_TYPES["json"]}.get(type(body), "")


def _place(content_type: str) -> Place:
    kind = kind_of(content_type)
    return "url-part" if kind == "form" else _PLACES.get(kind, "text")


def _text(text: str, content_type: str) -> Payload:
    encoding = media.encoding_of(text[:200].encode(errors="replace"), content_type)
    try:
        return text.removeprefix("\ufeff").encode(media.codec_of(encoding)), content_type
    except (UnicodeError, LookupError):
        raise UsageError(
            "invalid-input", f"The body cannot be written in {encoding}. Declare UTF-8 instead."
        ) from None


def _multipart(send: Send, body: MultipartBody, content_type: str) -> Payload:
    given = media.media_type(content_type).parameters.get("boundary")
    parts = [_part(send, part) for part in body.parts if part.enabled]
    content, boundary = multipart.join(parts, given)
    return content, content_type if given else f"{content_type}; boundary={boundary}"


def _part(send: Send, part: TextPart | FilePart) -> FormPart:
    name = send.expand(part.name)
    headers = expand_headers(send, part.headers, ())
    if isinstance(part, TextPart):
        text = send.expand(part.value, _place(part.content_type or ""))
        return FormPart(name, text.encode(errors="replace"), part.content_type, headers=headers)
    path = part.source.path if isinstance(part.source, FileBytes) else None
    file_name = send.expand(
        part.file_name or (name if path is None else PureWindowsPath(path).name)
    )
    content_type = part.content_type or mimetypes.guess_type(file_name)[0] or OCTETS
    return FormPart(name, send.content(part.source), content_type, file_name, headers)


def _graphql(send: Send, body: GraphqlBody) -> bytes:
    read = partial(sibling_text, send)
    request = request_of(send, read(body.file), body.variables, body.operation_name, read)
    return jsontext.encode(request)
