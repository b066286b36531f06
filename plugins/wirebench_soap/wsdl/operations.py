"""Compile how each operation of a SOAP binding travels: which parts of a message go where."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from wirebench_core.toolbox.xmlnames import local_name, qualified
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap import names
from wirebench_soap.binding import PARTS, Binding, DeclaredFault, Demands, MimePart, Payload
from wirebench_soap.versions import VERSIONS, Number
from wirebench_soap.wsdl.definitions import Definitions, extension, extensions, name_of, named
from wirebench_soap.wsdl.demands import demands_of
from wirebench_soap.xsd import content
from wirebench_soap.xsd.builtins import ANY_TYPE
from wirebench_soap.xsd.compiler import Compiler
from wirebench_soap.xsd.library import Declaration, documentation
from wirebench_soap.xsd.model import ANY_ELEMENTS, ComplexType, Element, Group, Particle

_MIME = "{http://schemas.xmlsoap.org/wsdl/mime/}"
_SERVICE = qualified(names.WSDL, "service")

_Direction = tuple[Declaration | None, Declaration | None]
"""An input or an output, in the binding and in the port type."""

_Faults = list[tuple[Declaration, list[Element]]]


class Messages:
    def __init__(self, definitions: Definitions, compiler: Compiler) -> None:
        self.definitions = definitions
        self._compiler = compiler
        self._types: dict[Group | None, str] = {}
        self._details = cache(self._read_details)

    def payload(
        self,
        bound: Declaration | None,
        abstract: Declaration | None,
        wrapper: str | None,
        version: Number,
    ) -> Payload:
        """`bound` is the binding's input or output, and `abstract` is the port type's."""
        message = abstract and self.message(abstract)
        # A binding places parts in the message itself, or in the parts of a MIME package.
        holders = [bound.node] if bound else []
        if bound and extension(bound.node, "body") is None:
            holders += bound.node.iterfind(f"{_MIME}multipartRelated/{_MIME}part")
        body = next((child for node in holders for child in extensions(node, "body")), None)
        settings = {} if body is None else dict(body.items())
        encoded = settings.get("use") == "encoded"
        if wrapper and (namespace := settings.get("namespace", "").strip()):
            wrapper = qualified(namespace, local_name(wrapper))
        headers = dict(self._headers(holders, bound, "header")) if bound else {}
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
        styles = (
            uri for uri in names.ENCODINGS if uri in settings.get("encodingStyle", "").split()
        )
        return Payload(
            parts=self._type_of(parts),
            wrapper=wrapper,
            sole=None if wrapper else self._sole(parts),
            encoding=next(styles, VERSIONS[version].encoding) if encoded else None,
            headers=_distinct(headers.values()),
            attachments=tuple(attachments.values()),
        )

    def faults(self, operation: Declaration) -> _Faults:
        """The faults of a port type's operation, each with the elements of its detail."""
        faults = (Declaration(node, operation.origin) for node in named(operation.node, "fault"))
        return [(fault, self._details(self.message(fault))) for fault in faults]

    def _read_details(self, message: Declaration | None) -> list[Element]:
        if message is None:
            return []
        parts = (Declaration(node, message.origin) for node in named(message.node, "part"))
        return [element for part in parts for element in _elements(self._part(part, False, False))]

    def message(self, at: Declaration) -> Declaration | None:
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

    def header_faults(self, operation: Declaration) -> tuple[Element, ...]:
        """The elements of the `headerfault`s of a binding's operation."""
        holders = list(operation.node.iter("{*}header"))
        return _distinct(found for _, found in self._headers(holders, operation, "headerfault"))

    def _headers(
        self, holders: list[Node], bound: Declaration, local: str
    ) -> Iterator[tuple[Node, Element]]:
        for header in (child for node in holders for child in extensions(node, local)):
            at = Declaration(header, bound.origin)
            message = self.message(at)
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


class BoundOperation(Struct, frozen=True):
    name: str
    binding_name: str
    description: str
    abstract: Node
    """The same node for each binding of one operation."""
    binding: Binding


class BindingReader:
    def __init__(self, name: str, version: Number, messages: Messages) -> None:
        definitions = messages.definitions
        self._name = name
        self._version = version
        self._messages = messages
        self._library = definitions.library
        self._at = definitions.declared["binding"][name]
        self._policies = definitions.policies
        self._port_type = definitions.find("portType", "type", self._at)
        self._port_nodes = definitions.ports.get(self._at.node, {})
        self._ports = tuple(sorted(self._port_nodes, key=lambda port: bool(port.transport)))
        # A project may have either as its default.
        firsts = {*definitions.all_ports[:1], *definitions.listed_ports[:1]}
        self._uses_default_port = not self._ports or firsts == {self._ports[0]}
        self._style = _attribute(extension(self._at.node, "binding"), "style") or "document"
        self._abstracts: dict[str, list[Declaration]] = {}
        if self._port_type:
            for node in named(self._port_type.node, "operation"):
                found = Declaration(node, self._port_type.origin)
                self._abstracts.setdefault(name_of(node), []).append(found)

    def operations(self) -> Iterator[BoundOperation]:
        for node in named(self._at.node, "operation"):
            bound = Declaration(node, self._at.origin)
            abstract = self._abstract(bound)
            described = (abstract or bound).node
            description = documentation(described) or documentation(node)
            binding = self._binding(bound, abstract)
            yield BoundOperation(name_of(node), self._name, description, described, binding)

    def _abstract(self, bound: Declaration) -> Declaration | None:
        """Overloads are told apart by the names of their inputs, or else by their order."""
        candidates = self._abstracts.get(name_of(bound.node))
        if not candidates:
            if self._port_type:
                message = f"The port type has no operation {name_of(bound.node)}."
                self._library.report(message, bound, "undefined-reference")
            return None
        wanted, *offered = (
            _attribute(next(named(at.node, "input"), None), "name") for at in (bound, *candidates)
        )
        chosen = candidates[offered.index(wanted) if wanted in offered else 0]
        candidates.remove(chosen)
        candidates.append(chosen)
        return chosen

    def _binding(self, bound: Declaration, abstract: Declaration | None) -> Binding:
        settings = extension(bound.node, "operation")
        action = _attribute(settings, "soapAction")
        wrapper = None
        if (_attribute(settings, "style") or self._style) == "rpc":
            wrapper = qualified((abstract or bound).origin.namespace, name_of(bound.node))
        inputs = (_child(bound, "input"), _child(abstract, "input"))
        outputs = (_child(bound, "output"), _child(abstract, "output"))
        response = None
        if outputs[1] or (outputs[0] and not abstract):
            response = self._messages.payload(
                *outputs, wrapper and f"{wrapper}Response", self._version
            )
        faults = self._messages.faults(abstract) if abstract else []
        name = name_of(bound.node)
        asked = _message_name(inputs[1], f"{name}Request" if outputs[0] else name)
        demands = self._demands(bound, abstract, inputs, outputs)
        usual = next(iter(demands.values()))
        return Binding(
            version=self._version,
            action=action,
            demands=usual,
            port_demands={port: own for port, own in demands.items() if own != usual},
            transport=self._transport(),
            addressing_action=self._action(inputs[1], asked, stated=action),
            reply_action=self._action(outputs[1], _message_name(outputs[1], f"{name}Response")),
            declared_faults=tuple(self._declared_faults(abstract, faults)) if abstract else (),
            request=self._messages.payload(*inputs, wrapper, self._version),
            response=response,
            faults=tuple({each.tag: each for _, detail in faults for each in detail}.values()),
            header_faults=self._messages.header_faults(bound),
            ports=self._ports,
            uses_default_port=self._uses_default_port,
        )

    def _demands(
        self, bound: Declaration, abstract: Declaration | None, *directions: _Direction
    ) -> dict[str, Demands]:
        """By the id of each port. A policy may be attached at any of these levels."""
        shared = [each.node for each in (self._at, self._port_type, bound, abstract) if each]
        request, response = (
            [each.node for each in (own, stated, stated and self._messages.message(stated)) if each]
            for own, stated in directions
        )
        ports = {port.id: self._port_nodes[port] for port in self._ports}
        endpoints = {key: [node, *node.iterancestors(_SERVICE)] for key, node in ports.items()}
        return {
            key: demands_of(self._policies, [*nodes, *shared], request, response)
            for key, nodes in (endpoints or {"": []}).items()
        }

    def _transport(self) -> str:
        """Its first port's scheme decides, since generators are loose with `transport`."""
        if self._ports and ":" in self._ports[0].url:
            return self._ports[0].transport
        declared = _attribute(extension(self._at.node, "binding"), "transport")
        other = re.search(r"(?i)jms|tcp|udp|msmq|named-pipe|smtp", declared)
        return other[0] if other else ""

    def _action(self, given: Declaration | None, *last: str, stated: str = "") -> str:
        """As WS-Addressing's WSDL binding has it: declared, else the SOAP action, else by names."""
        if given is None or self._port_type is None:
            return stated
        for attribute, value in given.node.items():
            if local_name(attribute) == "Action" and value.strip():
                return value.strip()
        namespace = self._port_type.origin.namespace
        separator = ":" if namespace.startswith("urn:") else "/"
        steps = (namespace.removesuffix("/"), name_of(self._port_type.node), *last)
        return stated or separator.join(steps)

    def _declared_faults(self, abstract: Declaration, faults: _Faults) -> Iterator[DeclaredFault]:
        for fault, detail in faults:
            name = name_of(fault.node)
            action = self._action(fault, name_of(abstract.node), "Fault", name)
            yield DeclaredFault(name, detail[0].tag if detail else "", action)


def _message_name(given: Declaration | None, default: str) -> str:
    return (name_of(given.node) if given else "") or default


def _attribute(node: Node | None, name: str) -> str:
    return "" if node is None else node.get(name, "").strip()


def _child(parent: Declaration | None, local: str) -> Declaration | None:
    node = None if parent is None else next(named(parent.node, local), None)
    return None if parent is None or node is None else Declaration(node, parent.origin)
