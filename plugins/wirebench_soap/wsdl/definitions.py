"""The messages, port types, bindings, services and policies of all WSDL documents."""

from collections.abc import Iterator
from functools import cache

from wirebench_core.toolbox.xmlnames import local_name, qualified, split_name
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap import names
from wirebench_soap.binding import Port
from wirebench_soap.versions import Number
from wirebench_soap.wsdl.policies import Policies
from wirebench_soap.xsd.library import Declaration, Library

_VERSIONS: dict[str, Number] = {
    "http://schemas.xmlsoap.org/wsdl/soap/": "1.1",
    "http://schemas.xmlsoap.org/wsdl/soap12/": "1.2",
}
_KINDS = ("message", "portType", "binding", "service")


def extensions(node: Node, local: str) -> Iterator[Node]:
    """The children of that name from the SOAP binding's namespaces, such as `soap:body`."""
    return node.iterchildren(*_extension_tags(local))


@cache
def _extension_tags(local: str) -> list[str]:
    return [qualified(namespace, local) for namespace in _VERSIONS]


def extension(node: Node, local: str) -> Node | None:
    return next(extensions(node, local), None)


def version_of(binding: Node) -> Number | None:
    """None if it binds to something other than SOAP."""
    declared = extension(binding, "binding")
    return None if declared is None else _VERSIONS[split_name(str(declared.tag))[0]]


def named(node: Node, local: str) -> Iterator[Node]:
    """A WSDL element's children of one kind."""
    return node.iterchildren(qualified(names.WSDL, local))


def name_of(node: Node) -> str:
    return node.get("name", "").strip()


class Definitions:
    def __init__(
        self, wsdls: list[Declaration], library: Library, policy_roots: list[Node]
    ) -> None:
        self.declared: dict[str, dict[str, Declaration]] = {kind: {} for kind in _KINDS}
        self.ports: dict[Node, dict[Port, Node]] = {}
        """The SOAP ports of each binding."""
        self.library = library
        self._by_local: dict[tuple[str, str], Declaration] = {}
        self.policies = Policies([*policy_roots, *(wsdl.node for wsdl in wsdls)])
        for wsdl in wsdls:
            root, origin = wsdl.node, wsdl.origin
            for kind in _KINDS:
                for node in named(root, kind):
                    found = Declaration(node, origin)
                    name = qualified(origin.namespace, name_of(node))
                    self.declared[kind].setdefault(name, found)
                    self._by_local.setdefault((kind, name_of(node)), found)
        self.listed_ports = list(self._read_ports())
        self.all_ports = sorted(self.listed_ports, key=lambda port: bool(port.transport))
        """Those on HTTP come first, and the first is the default."""

    def find(self, kind: str, attribute: str, at: Declaration) -> Declaration | None:
        """What an attribute refers to. With a wrong prefix, the name alone decides."""
        name = at.origin.resolve(at.node.get(attribute, ""), at.node)
        local = local_name(name).rpartition(":")[2]
        found = self.declared[kind].get(name) or self._by_local.get((kind, local))
        if found is None:
            self.library.report(f"The {kind} {name} is not defined.", at, "undefined-reference")
        return found

    def _read_ports(self) -> Iterator[Port]:
        ids = set()
        for declared in self.declared["service"].values():
            service, origin = declared.node, declared.origin
            for node in named(service, "port"):
                address = extension(node, "address")
                url = "" if address is None else address.get("location", "").strip()
                port = Port(f"{name_of(service)}/{name_of(node)}", name_of(node), url)
                if not url or port.id in ids:
                    continue
                if binding := self.find("binding", "binding", Declaration(node, origin)):
                    ids.add(port.id)
                    self.ports.setdefault(binding.node, {})[port] = node
                    yield port
