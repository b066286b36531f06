"""The names that messages use, and schema documents that libxml2 compiles to check them."""

from typing import Any, NamedTuple

from lxml import etree

from wirebench_core.toolbox.xmlnames import qualified, resolve_name
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap import names
from wirebench_soap.codec.markup import Prefixes, attribute

_BASE_URL = "subset:/"


class Vocabulary(NamedTuple):
    tags: set[Any]
    attributes: set[str]
    types: set[str]
    """Those that an `xsi:type` names."""


def vocabulary_of(root: Node) -> tuple[Vocabulary, int]:
    """The names in an element, and the number of elements that it has."""
    used, count = Vocabulary(set(), set(), set()), 0
    for node in root.iter(etree.Element):  # In a list, their proxies would take much memory.
        used.tags.add(node.tag)
        count += 1
        if attributes := node.keys():
            used.attributes.update(attributes)
            if (written := node.get(names.XSI_TYPE)) is not None:
                used.types.add(resolve_name(written, node))
    return used, count


class SchemaSet(etree.Resolver):
    """One document for each namespace, and one line for each top-level declaration."""

    def __init__(self) -> None:
        self.prefixes = Prefixes()
        self.prefixes.prefix(names.XSD)
        self.owner = ""
        """The name of what is being written, which is blamed if libxml2 refuses it."""
        self._lines: dict[str, list[tuple[str, str]]] = {}

    def add(self, namespace: str, markup: str) -> None:
        self._lines.setdefault(namespace, []).append((self.owner, markup))

    def add_unnamed(self, namespace: str, kind: str, inner: str) -> str:
        """Declare a helper, and return how to refer to it."""
        local = f"{kind}.{len(self._lines.get(namespace, ()))}"
        self.add(namespace, f'<xsd:{kind} name="{local}">{inner}</xsd:{kind}>')
        return self.prefixes[qualified(namespace, local)]

    def compiled(self) -> etree.XMLSchema:
        # Recovery admits a namespace name that is no URI, as some contracts have.
        parser = etree.XMLParser(recover=True, huge_tree=True)
        parser.resolvers.add(self)
        root = etree.fromstring(self._document(0), parser, base_url=f"{_BASE_URL}0")
        return etree.XMLSchema(root)

    def blamed(self, error: etree.XMLSchemaParseError) -> set[str]:
        owners = {
            (f"{_BASE_URL}{index}", line): owner
            for index, lines in enumerate(self._lines.values())
            for line, (owner, _) in enumerate(lines, 2)
        }
        places = [(entry.filename, entry.line) for entry in error.error_log.filter_from_errors()]
        return {owners[place] for place in places if place in owners}

    def resolve(self, url: str | None, _id: str | None, context: object, /) -> Any:
        document = self._document(int(str(url).removeprefix(_BASE_URL)))
        return self.resolve_string(document, context, base_url=url)

    def _document(self, index: int) -> str:
        """A document is named by its index. Its declarations start on line 2."""
        namespace = list(self._lines)[index]
        imports = [
            f'<xsd:import{optional("namespace", other)} schemaLocation="{number}"/>'
            for number, other in enumerate(self._lines)
            if other != namespace
        ]
        return (
            f"<xsd:schema{self.prefixes.declarations()}{optional('targetNamespace', namespace)}>"
            + "".join(imports)
            + "".join(f"\n{markup}" for _, markup in self._lines[namespace])
            + "</xsd:schema>"
        )


def optional(name: str, value: str) -> str:
    """An attribute's markup, unless its value is empty."""
    return attribute(name, value) if value else ""
