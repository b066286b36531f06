"""What SOAP and REST requests share: the parts that a transfer can change, and attachments."""

import hashlib
import io
import zipfile
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PureWindowsPath

from wirebench_core import limits
from wirebench_core.toolbox import media
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.xmltext import Element
from wirebench_importers.soapui import config
from wirebench_importers.soapui.expansions import Expander


@dataclass
class Message:
    """Its texts still have SoapUI's expansions."""

    element: Element
    body: str
    endpoint: str
    parameters: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, request: Element) -> "Message":
        given = config.child(request, "parameters")
        values = dict(config.entries(given))
        for row in config.children(given, "parameter"):
            values[config.text(row, "name")] = config.text(row, "value")
        endpoint = config.text(request, "endpoint").strip()
        return cls(request, config.message(request, "request"), endpoint, values)

    def header_rows(self, expander: Expander) -> list[JsonObject]:
        return [row(expander, name, value) for name, value in config.headers(self.element)]


def row(expander: Expander, name: str, value: str) -> JsonObject:
    return {"name": expander.text(name), "value": expander.text(value, name, "row")}


def source_of(expander: Expander, attachment: Element, stored: dict[str, bytes]) -> JsonObject:
    """Only the bytes that the project holds are taken. An import reads no other file."""
    name = PureWindowsPath(config.text(attachment, "url") or config.text(attachment, "name")).name
    data = config.child(attachment, "data")
    content = None if data is None or not data.text else _unzipped(config.binary(data))
    if content is None:
        why = "is not in the SoapUI project"
    elif expander.report.vault.masked(text := media.text_of(content) or "") != text:
        why = "holds a credential"
    else:
        stored[digest := hashlib.sha256(content).hexdigest()] = content
        return {"kind": "cache", "sha256": digest}
    expander.report.lose(f"The attachment '{name}' {why}. Copy it into the project's folder.")
    return {"kind": "path", "path": name or "attachment"}


def _unzipped(data: bytes) -> bytes | None:
    """SoapUI keeps a cached attachment as a zip of one file."""
    errors = (zipfile.BadZipFile, zlib.error, IndexError, EOFError, RuntimeError)
    with suppress(*errors), zipfile.ZipFile(io.BytesIO(data)) as archive:
        first = archive.infolist()[0]
        return archive.read(first) if first.file_size <= limits.MESSAGE_BYTES else None
    return None
