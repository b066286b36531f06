"""Pair each operation of a SOAP binding with its port type's, and compile how it travels."""

from collections.abc import Iterator

from msgspec import Struct

from wirebench_core.toolbox.xmlnames import local_name, qualified
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap.binding import Binding, Demands
from wirebench_soap.versions import Number
from wirebench_soap.wsdl.definitions import extension, name_of, named
from wirebench_soap.wsdl.messages import Messages
from wirebench_soap.xsd.library import Declaration, documentation


class BoundOperation(Struct, frozen=True):
    name: str
    binding_name: str
    description: str
    abstract: Node
    """The same node for each binding of one operation."""
    binding: Binding


class BindingReader:
    def __init__(self, name: str, version: Number, demands: Demands, messages: Messages) -> None:
        definitions = messages.definitions
        self._name = name
        self._version = version
        self._demands = demands
        self._messages = messages
        self._library = definitions.library
        self._at = definitions.declared["binding"][name]
        self._port_type = definitions.find("portType", "type", self._at)
        self._ports = tuple(definitions.ports.get(self._at.node, ()))
        self._uses_default_port = not self._ports or self._ports[0] == definitions.all_ports[0]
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
        wanted = _input_name(bound)
        chosen = max(candidates, key=lambda candidate: _input_name(candidate) == wanted)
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
        faults = self._messages.fault_details(abstract) if abstract else ()
        return Binding(
            version=self._version,
            action=action,
            demands=self._demands,
            addressing_action=self._addressing_action(bound, inputs[1], action),
            request=self._messages.payload(*inputs, wrapper, self._version),
            response=response,
            faults=faults,
            ports=self._ports,
            uses_default_port=self._uses_default_port,
        )

    def _addressing_action(self, bound: Declaration, given: Declaration | None, action: str) -> str:
        """As WS-Addressing's WSDL binding has it: declared, else the SOAP action, else by names."""
        if given is None or self._port_type is None:
            return action
        for attribute, value in given.node.items():
            if local_name(attribute) == "Action" and value.strip():
                return value.strip()
        suffix = "Request" if _child(bound, "output") else ""
        namespace = self._port_type.origin.namespace
        separator = ":" if namespace.startswith("urn:") else "/"
        last = name_of(given.node) or name_of(bound.node) + suffix
        steps = (namespace.removesuffix("/"), name_of(self._port_type.node), last)
        return action or separator.join(steps)


def _attribute(node: Node | None, name: str) -> str:
    return "" if node is None else node.get(name, "").strip()


def _child(parent: Declaration | None, local: str) -> Declaration | None:
    node = None if parent is None else next(named(parent.node, local), None)
    return None if parent is None or node is None else Declaration(node, parent.origin)


def _input_name(operation: Declaration) -> str:
    return _attribute(next(named(operation.node, "input"), None), "name")
