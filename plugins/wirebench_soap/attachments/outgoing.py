"""A request's attachments, packed with its envelope.

Bytes that belong in an element are first put there as base64, which is what a signature covers.
MTOM moves them out again as the last step.
"""

import binascii
import re
from base64 import b64decode, b64encode
from collections.abc import Collection, Sequence

from lxml import etree
from msgspec import Struct

from wirebench_core.errors import RefusedError
from wirebench_core.model.contract import Contract
from wirebench_core.model.exchange import Message
from wirebench_core.model.files import FileBytes
from wirebench_core.model.send import Send
from wirebench_core.schemas.keywords import Subschema, name_of, subschemas
from wirebench_core.toolbox import media
from wirebench_core.toolbox.xmlnames import local_name
from wirebench_core.toolbox.xmltext import Element
from wirebench_soap import names
from wirebench_soap.attachments import mime
from wirebench_soap.attachments.mime import MimePart
from wirebench_soap.files import AttachmentRow, Properties, SoapRequest

_ROOT_ID = "envelope@wirebench"
_FILE_REFERENCE = re.compile(r">\s*(?:<!\[CDATA\[\s*)?(file:[^<]*?)(?:\]\]>\s*)?</")
_BYTES = "application/octet-stream"
_DECLARED_TYPE = "{http://www.w3.org/2005/05/xmlmime}contentType"


class Package(Struct):
    mtom: bool
    beside: list[MimePart] = []
    """Parts that travel beside the envelope."""
    within: dict[Element, MimePart] = {}
    """Parts that are the content of an element."""

    def fill(self, send: Send, root: Element, request: SoapRequest) -> None:
        self._add_rows(send, root, request.attachments)
        if request.properties.enable_inline_files:
            self._add_inline_files(send, root)
        if self.mtom:
            self._add_binary_elements(root, _binary_names(send))

    def _add_rows(self, send: Send, root: Element, rows: Sequence[AttachmentRow]) -> None:
        """An element takes an attachment by the text `cid:ID`, or by an `xop:Include`."""
        includes = list(root.iterdescendants(names.XOP_INCLUDE))
        self.mtom |= bool(includes)
        references = {node.getparent(): node.get("href", "") for node in includes}
        references |= {node: node.text or "" for node in _starting_with(root, "cid:")}
        for number, row in enumerate(rows, 1):
            part = _part(send, row, number)
            embeds = row.type in ("XOP", "CONTENT") or (row.type == "UNKNOWN" and self.mtom)
            holders = [
                element
                for element, reference in references.items()
                if element is not None
                and part.content_id in mime.content_ids(reference)
                and (embeds or len(element))
            ]
            for element in holders:
                self._embed(element, part)
            if not holders:
                self.beside.append(part)
        for include in root.iterdescendants(names.XOP_INCLUDE):
            raise RefusedError(
                "attachment-not-found",
                f"The envelope refers to {include.get('href')!r}, but no attachment has that "
                "contentId. Add it to the request's `attachments`.",
            )

    def _add_inline_files(self, send: Send, root: Element) -> None:
        """Only a `file:` that the saved envelope spells out is read, never one from a caller."""
        saved = send.sibling(f"{send.request.slug}.xml") if send.request.file else None
        spelled_out = {text.strip() for text in _FILE_REFERENCE.findall(saved or "")}
        for element in _starting_with(root, "file:"):
            reference = (element.text or "").strip()
            if send.body is None and reference in spelled_out:
                content = send.content(FileBytes(path=reference.removeprefix("file:")))
                self._embed(element, self._new_part(element, content))

    def _add_binary_elements(self, root: Element, binary: Collection[str]) -> None:
        """Take the elements that the contract types as base64Binary."""
        for element in root.iter(etree.Element):
            taken = element in self.within or len(element) or not element.text
            if not taken and local_name(str(element.tag)) in binary:
                text = (element.text or "").encode()
                try:
                    content = b64decode(text)
                except binascii.Error:
                    continue
                # The receiver rebuilds canonical base64, so any other text must stay as it is.
                if b64encode(content) == text:
                    self.within[element] = self._new_part(element, content)

    def take_out(self, root: Element) -> None:
        """Under MTOM, move out the content of each element that encryption has not replaced."""
        if not self.mtom:
            return
        moved: dict[str, MimePart] = {}
        for element, part in self.within.items():
            if root in element.iterancestors():
                mime.refer_to_part(element, part.content_id)
                moved[part.content_id] = part
        self.beside[:0] = moved.values()

    def pack(self, envelope: Message, properties: Properties) -> Message:
        if not self.beside and not properties.force_mtom:
            return envelope
        name, parameters = media.media_type(envelope.content_type)
        action = f"; action={_quoted(parameters['action'])}" if "action" in parameters else ""
        root_type, package_type = envelope.content_type, f'type="{name}"'
        if self.mtom:
            charset, inner = parameters.get("charset", "UTF-8"), _quoted(name + action)
            root_type = f"{mime.XOP_TYPE}; charset={charset}; type={inner}"
            package_type = f'type="{mime.XOP_TYPE}"; start-info={inner}'
        parts = [MimePart(_ROOT_ID, root_type, envelope.body), *self.beside]
        body, boundary = mime.join(parts, as_base64=properties.encode_attachments)
        framing = f'start="<{_ROOT_ID}>"; boundary="{boundary}"'
        return Message(body, content_type=f"multipart/related; {package_type}; {framing}{action}")

    def _embed(self, element: Element, part: MimePart) -> None:
        mime.inline_part(element, part.content)
        self.within[element] = part

    def _new_part(self, element: Element, content: bytes) -> MimePart:
        content_id = f"content-{len(self.within) + 1}@wirebench"
        return MimePart(content_id, element.get(_DECLARED_TYPE, _BYTES), content)


def _starting_with(root: Element, prefix: str) -> list[Element]:
    return [
        element
        for element in root.iter(etree.Element)
        if not len(element) and (element.text or "").lstrip().startswith(prefix)
    ]


def _part(send: Send, row: AttachmentRow, number: int) -> MimePart:
    """Without a contentId, a part of the WSDL's message is named as WS-I's profile says."""
    generated = f"{row.id or f'attachment-{number}'}@wirebench"
    content_id = row.content_id.strip("<>") or (
        f"{row.part}={generated}" if row.part else generated
    )
    return MimePart(content_id, row.content_type or _BYTES, send.content(row.source), row.name)


def _quoted(value: str) -> str:
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _binary_names(send: Send) -> set[str]:
    """The names of the elements of an operation's request that hold bytes."""
    contract, key = send.contract, send.request.operation_key or ""
    if contract is None or key not in contract.operations:
        return set()
    return contract.once(("binary names", key), lambda: _find_binary_names(contract, key))


def _find_binary_names(contract: Contract, operation_key: str) -> set[str]:
    found: set[str] = set()
    seen: set[tuple[str, str]] = set()
    pending: list[tuple[str, Subschema]] = [("", contract.operations[operation_key].input)]
    for name, schema in pending:
        if not isinstance(schema, dict):
            continue
        if schema.get("contentEncoding") == "base64":
            found.add(name)
        if (reference := schema.get("$ref")) and (name, reference) not in seen:
            seen.add((name, reference))
            pending.append((name, contract.definitions[name_of(reference)]))
        pending += [(name, inner) for inner in subschemas({**schema, "properties": {}})]
        members = schema.get("properties", {}).items()
        pending += [(name if key == "_value" else key, member) for key, member in members]
    return found
