"""Compile what a binding says of one message: which parts go where."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from wirebench_core.toolbox.xmlnames import local_name, qualified
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap import names
from wirebench_soap.binding import PARTS, MimePart, Payload
from wirebench_soap.versions import VERSIONS, Number
from wirebench_soap.wsdl.definitions import Definitions, extension, extensions, name_of, named
from wirebench_soap.xsd import content
from wirebench_soap.xsd.builtins import ANY_TYPE
from wirebench_soap.xsd.compiler import Compiler
from wirebench_soap.xsd.library import Declaration
from wirebench_soap.xsd.model import ANY_ELEMENTS, ComplexType, Element, Group, Particle

_MIME = "{http://schemas.xmlsoap.org/wsdl/mime/}"


class Messages:
    def __init__(self, definitions: Definitions, compiler: Compiler) -> None:
        self.definitions = definitions
        self._compiler = compiler
        self._types: dict[Group | None, str] = {}

    def payload(
        self,
        bound: Declaration | None,
        abstract: Declaration | None,
        wrapper: str | None,
        version: Number,
    ) -> Payload:
        """`bound` is the binding's input or output, and `abstract` is the port type's."""
        message = abstract and self._message(abstract)
        holders = list(_holders(bound.node)) if bound else []
        body = next((child for node in holders for child in extensions(node, "body")), None)
        settings = {} if body is None else dict(body.items())
        encoded = settings.get("use") == "encoded"
        if wrapper and (namespace := settings.get("namespace", "").strip()):
            wrapper = qualified(namespace, local_name(wrapper))
        headers = dict(self._headers(holders, bound)) if bound else {}
        attachments = _attachments(holders)
        parts: list[Particle] = [ANY_ELEMENTS]
        if message:
            chosen = [
                node
                for node in named(message.node, "part")
                if node not in headers and name_of(node) not in attachments
            ]
            if "parts" in settings:
                chosen = [node for node in chosen if name_of(node) in settings["parts"].split()]
            by_part = wrapper is not None or len(chosen) > 1
            parts = [
                self._part(Declaration(node, message.origin), by_part, encoded) for node in chosen
            ]
        return Payload(
            parts=self._type_of(parts),
            wrapper=wrapper,
            sole=None if wrapper else self._sole(parts),
            encoding=_encoding(settings.get("encodingStyle", ""), version) if encoded else None,
            headers=_distinct(headers.values()),
            attachments=tuple(attachments.values()),
        )

    def fault_details(self, operation: Declaration) -> tuple[Element, ...]:
        """The elements that the details of a port type's operation's faults may hold."""
        parts = [
            self._part(Declaration(node, message.origin), False, False)
            for fault in named(operation.node, "fault")
            if (message := self._message(Declaration(fault, operation.origin)))
            for node in named(message.node, "part")
        ]
        return tuple({found.tag: found for part in parts for found in _elements(part)}.values())

    def _message(self, at: Declaration) -> Declaration | None:
        return self.definitions.find("message", "message", at)

    def _part(self, at: Declaration, by_part: bool, encoded: bool) -> Particle:
        name = name_of(at.node)
        if reference := at.node.get("element"):
            found = self._compiler.declarations.element_reference(reference, at)
            return replace(found, key=name) if by_part and isinstance(found, Element) else found
        reference = at.node.get("type")
        with self._compiler.library.collecting_dropped() as dropped:
            type_name = reference and self._compiler.library.find("type", reference, at)
        return Element(
            name, name, type_name or ANY_TYPE, nillable=encoded, unchecked=tuple(dropped)
        )

    def _headers(self, holders: list[Node], bound: Declaration) -> Iterator[tuple[Node, Element]]:
        for header in (child for node in holders for child in extensions(node, "header")):
            at = Declaration(header, bound.origin)
            message = self._message(at)
            if message is None:
                continue
            wanted = header.get("part", header.get("parts", "")).strip()
            nodes = [node for node in named(message.node, "part") if wanted in ("", name_of(node))]
            if not nodes:
                text = f"The message {name_of(message.node)} has no part '{wanted}' for a header."
                self._compiler.library.report(text, at, "undefined-reference")
            for node in nodes:
                part = self._part(Declaration(node, message.origin), True, False)
                for element in _elements(part)[:1]:
                    if node.get("element") is None:
                        tag = qualified(header.get("namespace"), element.tag)
                        element = replace(element, tag=tag)
                    yield node, element

    def _type_of(self, parts: list[Particle]) -> str:
        group, _ = content.keyed(content.grouped("sequence", parts))
        if group not in self._types:
            self._types[group] = f"{PARTS}{len(self._types)}"
            self._compiler.types[self._types[group]] = ComplexType(group)
        return self._types[group]

    def _sole(self, parts: list[Particle]) -> Element | None:
        if len(parts) != 1 or not isinstance(parts[0], Element) or parts[0].type == ANY_TYPE:
            return None
        found = self._compiler.type(parts[0].type)
        if not isinstance(found, ComplexType) or found.item or found.is_bare_text:
            return None
        return parts[0]


def _encoding(styles: str, version: Number) -> str:
    named_here = (encoding for encoding in names.ENCODINGS if encoding in styles.split())
    return next(named_here, VERSIONS[version].encoding)


def _holders(bound: Node) -> Iterator[Node]:
    """Where a binding places parts: in the message itself, or in the parts of a MIME package."""
    yield bound
    if extension(bound, "body") is None:
        yield from bound.iterfind(f"{_MIME}multipartRelated/{_MIME}part")


def _attachments(holders: list[Node]) -> dict[str, MimePart]:
    found: dict[str, MimePart] = {}
    for node in (child for part in holders[1:] for child in part.iterchildren(f"{_MIME}content")):
        media_type = node.get("type", "*")
        if name := node.get("part"):
            usable = "application/octet-stream" if "*" in media_type else media_type
            found.setdefault(name, MimePart(name, usable))
    return found


def _elements(part: Particle) -> list[Element]:
    members = part.members if isinstance(part, Group) else (part,)
    return [member for member in members if isinstance(member, Element)]


def _distinct(given: Iterable[Element]) -> tuple[Element, ...]:
    """Parts of different messages may share a name; those go by their elements' names."""
    headers = {header.tag: header for header in given}.values()
    keys = [header.key for header in headers]
    return tuple(
        header if keys.count(header.key) == 1 else replace(header, key=local_name(header.tag))
        for header in headers
    )
