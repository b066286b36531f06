"""Writes a JSON value as the body of a message, in a declared media type."""

import base64
import os
import re
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias
from urllib.parse import quote_plus, unquote, urlencode

from wirebench_core.errors import UsageError
from wirebench_core.toolbox import jsontext, yamltext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.toolbox.media import codec_of, encoding_of
from wirebench_core.verbs.local_files import is_file_url, path_for_bytes
from wirebench_rest.codecs import multipart, streams, styles
from wirebench_rest.codecs.multipart import FormPart
from wirebench_rest.codecs.shapes import Shape, scalar_text
from wirebench_rest.urls import escape_but_reserved
from wirebench_rest.wire import OTHER_PARTS, Media, Style, kind_of

OCTETS = "application/octet-stream"

_DATA_URL = re.compile(r"data:([\w.+-]+/[\w.+-]+)?((?:;[\w-]+=[^;,]*)*);base64,", re.ASCII)
_BARE_NAME = re.compile(r"\w[\w/-]{,254}")
"""A file's name that is valid base64 too, such as `Makefile`."""
_FILE_NAME = re.compile(r";(?:file)?name=([^;]*)")
_STANDARD_ALPHABET = str.maketrans("-_", "+/", " \t\r\n")


def _upload(argument: str, where: str) -> FormPart:
    """Bytes as an argument: base64, or a `data:` URL that also gives a type and a file name."""
    if _BARE_NAME.fullmatch(argument) and os.path.isfile(argument):
        raise path_for_bytes(where)
    head = _DATA_URL.match(argument)
    encoded = argument[head.end() if head else 0 :].translate(_STANDARD_ALPHABET)
    try:
        content = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except ValueError:
        raise UsageError(
            "invalid-input",
            f"{where} is a file, so give a file: URL, or its bytes as base64, "
            "or as data:TYPE;name=FILE;base64,BYTES to set its type and name too.",
        ) from None
    if head is None:
        return FormPart("", content)
    name = _FILE_NAME.search(head[2])
    return FormPart("", content, head[1], unquote(name[1]) if name else None)


class Text(NamedTuple):
    content_type: str
    text: str


class Bytes(NamedTuple):
    content_type: str
    content: bytes


class Form(NamedTuple):
    content_type: str
    fields: list[tuple[str, str]]


class Parts(NamedTuple):
    content_type: str
    parts: list[FormPart]


Encoded: TypeAlias = Text | Bytes | Form | Parts


def encode(value: Json, media: Media, shape: Shape) -> Encoded:
    kind, declared = media.kind, media.content_type
    if kind != "json" and _is_file(value, shape, may_be=kind == "binary"):
        given = _upload(value, "/body")
        return Bytes(_concrete(declared, given.content_type or OCTETS), given.content)
    if kind == "form" and isinstance(value, dict):
        if any(media.encodings[name].allow_reserved for name in value.keys() & media.encodings):
            return Text(declared, _form_with_reserved(value, media.encodings))
        return Form(declared, form_fields(value, media.encodings))
    if kind == "multipart" and isinstance(value, dict | list):
        return Parts(_concrete(declared, "multipart/form-data"), [*_parts(value, media, shape)])
    is_text = isinstance(value, str) and kind != "json"
    content_type = _concrete(declared, "text/plain" if is_text else "application/json")
    return Text(content_type, _text(value, content_type, shape, media.xml_name))


def as_bytes(body: Encoded) -> Bytes:
    """The body as it goes on the wire."""
    match body:
        case Text(content_type, text):
            codec = codec_of(encoding_of(b"", content_type))
            return Bytes(content_type, text.encode(codec, "replace"))
        case Form(content_type, fields):
            return Bytes(content_type, urlencode(fields).encode())
        case Parts(content_type, parts):
            content, boundary = multipart.join(parts)
            return Bytes(f"{content_type}; boundary={boundary}", content)
    return body


def form_fields(value: JsonObject, encodings: dict[str, Style]) -> list[tuple[str, str]]:
    fields = []
    for name, member in value.items():
        style = encodings.get(name)
        if style is None or style.content_type:
            style = style or Style(content_type="text/plain")
            is_whole = kind_of(style.content_type or "") == "json"
            for item in [member] if is_whole else styles.as_list(member):
                fields += styles.pairs(name, item, style, str)
        else:
            fields += styles.pairs(name, member, style, str)
    return fields


def _form_with_reserved(value: JsonObject, encodings: dict[str, Style]) -> str:
    """As text, since the rows of a form are all encoded alike."""
    pairs = []
    for name, member in value.items():
        is_reserved = name in encodings and encodings[name].allow_reserved
        escape = escape_but_reserved if is_reserved else quote_plus
        pairs += [
            f"{quote_plus(key)}={escape(text)}"
            for key, text in form_fields({name: member}, encodings)
        ]
    return "&".join(pairs)


def unread_file(value: Json, media: Media, shape: Shape) -> str | None:
    """The first `file:` URL that stands where a `data:` URL would be taken for a file."""
    if media.kind == "multipart" and isinstance(value, dict | list):
        places = (
            [(item, shape.item(at)) for at, item in enumerate(value)]
            if isinstance(value, list)
            else [
                (item, shape.member(name).items if isinstance(member, list) else shape.member(name))
                for name, member in value.items()
                for item in styles.as_list(member)
            ]
        )
        urls = (item for item, inner in places if is_file_url(item) and _may_be_file(inner))
        return next(urls, None)
    return value if media.kind == "binary" and is_file_url(value) else None


def has_upload(value: Json, shape: Shape) -> bool:
    """Whether a member that takes a file is given a `data:` URL, which JSON cannot carry."""
    return isinstance(value, dict) and any(
        isinstance(item, str) and _DATA_URL.match(item)
        for name, member in value.items()
        if shape.member(name).is_bytes or shape.member(name).items.is_bytes
        for item in styles.as_list(member)
    )


def _may_be_file(part: Shape) -> bool:
    return part.is_bytes or not part.types or part.keyword("contentMediaType") is not None


def _is_file(value: Json, shape: Shape, *, may_be: bool) -> bool:
    """Where the contract leaves it open, a `data:` URL says that the caller means a file."""
    return isinstance(value, str) and (shape.is_bytes or (may_be and bool(_DATA_URL.match(value))))


def _concrete(declared: str, otherwise: str) -> str:
    """A range such as `image/*` cannot be sent."""
    return otherwise if "*" in declared else declared


def _text(value: Json, content_type: str, shape: Shape, xml_name: str) -> str:
    kind = kind_of(content_type)
    if kind == "json":
        return jsontext.pretty(value)
    if isinstance(value, str):
        return value
    if kind == "xml":
        from wirebench_rest.codecs import markup

        return markup.write(value, shape, xml_name)
    if kind == "lines":
        return streams.write_lines(styles.as_list(value), content_type)
    if kind == "events":
        return streams.write_events(styles.as_list(value))
    return yamltext.dump(value, sort_keys=False) if "yaml" in content_type else scalar_text(value)


def _parts(value: Json, media: Media, shape: Shape) -> Iterator[FormPart]:
    if isinstance(value, list):
        for at, item in enumerate(value):
            style = media.encodings.get(str(at)) or media.encodings.get(OTHER_PARTS, Style())
            yield _part(str(at), item, shape.item(at), style.content_type or "*/*")
        return
    for name, member in value.items():
        style, inner = media.encodings.get(name, Style(content_type="*/*")), shape.member(name)
        has_bytes = inner.is_bytes or inner.items.is_bytes
        declared = style.content_type or "*/*"
        if style.content_type is None and not has_bytes:
            for key, text in styles.pairs(name, member, style, str):
                yield FormPart(key, text.encode())
        elif isinstance(member, list):
            yield from (_part(name, item, inner.items, declared) for item in member)
        elif member is not None:
            yield _part(name, member, inner, declared)


def _part(name: str, value: Json, shape: Shape, declared: str) -> FormPart:
    if _is_file(value, shape, may_be=_may_be_file(shape)):
        given = _upload(value, f"/body/{name}")
        otherwise = _concrete(shape.keyword("contentMediaType") or "*/*", OCTETS)
        content_type = given.content_type or _concrete(declared, otherwise)
        return FormPart(name, given.content, content_type, given.file_name or name)
    content_type = _concrete(declared, "application/json" * isinstance(value, dict | list))
    return FormPart(name, _text(value, content_type, shape, name).encode(), content_type or None)
