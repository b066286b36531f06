"""Reads SoapUI's file. Names are matched in any namespace, since its versions differ in those."""

import base64
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress

from wirebench_core.errors import UsageError
from wirebench_core.model.contract import Document
from wirebench_core.toolbox import xmltext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.xmlnames import local_name
from wirebench_core.toolbox.xmltext import Element

_MAX_UNPACKED_BYTES = 32 << 20
_COMMENT = re.compile(r"(?s)/\*.*?\*/|//[^\n]*")


def parse(document: Document, name: str) -> Element:
    try:
        root = xmltext.parse(document.content)
    except UsageError as error:
        advice = "Repair it, or save it again in SoapUI."
        raise UsageError(error.code, f"{name}: {error.message}. {advice}") from None
    if text(root, "encryptedContent"):
        raise UsageError(
            "unsupported-format",
            f"{name} is encrypted. In SoapUI, clear the project's password and save a copy.",
        )
    return root


def children(parent: Element | None, path: str) -> list[Element]:
    return [] if parent is None else parent.findall("/".join(f"{{*}}{n}" for n in path.split("/")))


def child(parent: Element | None, path: str) -> Element | None:
    return next(iter(children(parent, path)), None)


def text(parent: Element | None, path: str) -> str:
    found = child(parent, path)
    return "" if found is None else found.text or ""


def is_on(parent: Element | None, path: str) -> bool:
    return text(parent, path).strip() == "true"


def name_of(element: Element) -> str:
    return (
        element.get("name") or element.get("type") or local_name(str(element.tag))
    ).strip() or "Unnamed"


def is_enabled(element: Element) -> bool:
    return element.get("disabled") != "true"


def number(written: str | None) -> int | None:
    return int(written) if written and re.fullmatch(r"\s*[0-9]{1,9}\s*", written) else None


def setting(parent: Element, key: str) -> str:
    rows = children(parent, "settings/setting")
    return next((row.text or "" for row in rows if row.get("id", "").endswith(f"@{key}")), "")


def unpacked(packed: bytes) -> bytes | None:
    """What a gzip stream holds; None if it is cut off, too large or no such stream."""
    with suppress(zlib.error):
        stream = zlib.decompressobj(wbits=31)
        content = stream.decompress(packed, _MAX_UNPACKED_BYTES)
        return content if stream.eof else None
    return None


def binary(element: Element) -> bytes:
    try:
        return base64.b64decode(element.text or "")
    except ValueError:
        raise _damaged(element) from None


def message(parent: Element, path: str) -> str:
    """A body. SoapUI may compress it, and writes a carriage return as a backslash and an r."""
    found = child(parent, path)
    if found is None:
        return ""
    body = found.text or ""
    if found.get("compression"):
        if (content := unpacked(binary(found))) is None:
            raise _damaged(found)
        body = content.decode(errors="replace")
    return body.replace("\\r\n", "\n")


def entries(holder: Element | None) -> Iterator[tuple[str, str]]:
    """A map's rows, which may be elements, or markup kept as text."""
    if holder is not None and not len(holder) and (holder.text or "").strip():
        try:
            holder = xmltext.parse(re.sub(r"<(/?)con:", r"<\1", holder.text or ""))
        except UsageError:
            raise _damaged(holder) from None
    for row in () if holder is None else holder.iter("{*}entry"):
        yield row.get("key", ""), row.get("value", "")


def headers(request: Element) -> list[tuple[str, str]]:
    rows = children(request, "settings/setting")
    held = (row for row in rows if row.get("id", "").endswith("@request-headers"))
    return [(name, value) for row in held for name, value in entries(row) if name]


def script(parent: Element | None, path: str) -> str:
    """Its text, or nothing if it has only comments."""
    source = text(parent, path)
    return source if _COMMENT.sub("", source).strip() else ""


def present(**fields: object) -> JsonObject:
    return {key: value for key, value in fields.items() if value not in (None, "", [], {})}


def _damaged(element: Element) -> UsageError:
    name = local_name(str(element.tag))
    return UsageError(
        "invalid-xml",
        f"Line {element.sourceline}: the content of <{name}> cannot be read. "
        "Save the project again in SoapUI.",
    )
