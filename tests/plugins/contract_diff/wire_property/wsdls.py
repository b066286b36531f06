"""Edits to a WSDL, judged by the SOAP codec and by libxml2's XSD validation."""

from copy import deepcopy
from functools import cached_property

from lxml import etree

from tests.plugins.contract_diff.wire_property.messages import values
from tests.plugins.contract_diff.wire_property.trials import adds, harmless
from wirebench_core.errors import WirebenchError
from wirebench_core.model.exchange import Message
from wirebench_soap.binding import Binding
from wirebench_soap.checking.validation import validate
from wirebench_soap.codec.envelope import Envelope
from wirebench_soap.codec.messages import Content, read_message, write_message
from wirebench_soap.codec.reader import Reader
from wirebench_soap.versions import VERSIONS
from wirebench_soap.xsd.catalog import Catalog

CONTRACTS = (
    *("blz-service", "calculator-asmx", "cxf-doc-literal-bare", "cxf-rpc-literal", "eu-vies"),
    *("acton", "afip-wsfe", "country-info", "iws", "ratp-wsiv", "taxcloud", "tradetracker"),
)
OPERATIONS = 4
W, XS = "{http://schemas.xmlsoap.org/wsdl/}", "{http://www.w3.org/2001/XMLSchema}"
REFERENCES = ("type", "ref", "base", "element", "message", "itemType")
BUILTINS = ("string", "int", "long", "short", "boolean", "decimal", "date", "dateTime", "token")


def _local(node, key):
    return node.get(key, "").rpartition(":")[2]


def _elements(root):
    return [
        node
        for node in root.iter(f"{XS}element")
        if node.get("name") and node.getparent().tag != f"{XS}schema"
    ]


def _plain(root):
    """The local elements of a built-in type."""
    return [node for node in _elements(root) if _local(node, "type") in BUILTINS]


def _builtin(node, name):
    prefix = next(key for key, uri in node.nsmap.items() if f"{{{uri}}}" == XS)
    return f"{prefix}:{name}" if prefix else name


def _sequence(root, chance, least=2):
    return chance.choice([node for node in root.iter(f"{XS}sequence") if len(node) >= least])


def rename(root, chance):
    chance.choice(_elements(root)).set("name", "renamed")


def remove(root, chance):
    node = chance.choice(_elements(root))
    node.getparent().remove(node)


def swap(root, chance):
    sequence = _sequence(root, chance)
    sequence.insert(0, chance.choice(sequence[1:]))


def flip_form(root, chance):
    node = chance.choice(_elements(root))
    usual = next(node.iterancestors(f"{XS}schema")).get("elementFormDefault")
    node.set("form", "unqualified" if node.get("form", usual) == "qualified" else "qualified")


def flip_default_form(root, chance):
    schema = chance.choice(list(root.iter(f"{XS}schema")))
    is_qualified = schema.get("elementFormDefault") == "qualified"
    schema.set("elementFormDefault", "unqualified" if is_qualified else "qualified")


def move_namespace(root, chance):
    uri = chance.choice(list(root.iter(f"{XS}schema"))).get("targetNamespace", "")
    return etree.tostring(root).replace(f'"{uri}"'.encode(), f'"{uri}/2"'.encode())


def to_attribute(root, chance):
    node = chance.choice(_plain(root))
    group = node.getparent()
    etree.SubElement(
        group.getparent(),
        f"{XS}attribute",
        name=node.get("name"),
        type=_builtin(group, _local(node, "type")),
    )
    group.remove(node)


def recount(root, chance):
    node = chance.choice(_elements(root))
    least, most = chance.choice(
        [("0", "1"), ("1", "1"), ("0", "2"), ("2", "3"), ("1", "unbounded")]
    )
    node.attrib.update({"minOccurs": least, "maxOccurs": most})


def retype(root, chance):
    node = chance.choice(_plain(root))
    node.set(
        "type", _builtin(node, chance.choice([n for n in BUILTINS if n != _local(node, "type")]))
    )


def restrict(root, chance):
    node = chance.choice([node for node in _plain(root) if _local(node, "type") == "string"])
    facet, value = chance.choice([("maxLength", "5"), ("pattern", "[a-z]+"), ("enumeration", "a")])
    etree.SubElement(_inline(node), XS + facet, value=value)


def _inline(node):
    base = node.attrib.pop("type")
    return etree.SubElement(
        etree.SubElement(node, f"{XS}simpleType"), f"{XS}restriction", base=base
    )


def flip_nillable(root, chance):
    node = chance.choice(_elements(root))
    node.set("nillable", str(node.get("nillable") != "true").lower())


def regroup(root, chance):
    _sequence(root, chance).tag = f"{XS}choice"


def remove_value(root, chance):
    node = chance.choice(
        [node for node in root.iter(f"{XS}enumeration") if node.getnext() is not None]
    )
    node.getparent().remove(node)


@adds
def add_required(root, chance):
    sequence = _sequence(root, chance, 0)
    etree.SubElement(sequence, f"{XS}element", name="added", type=_builtin(sequence, "int"))


@harmless
@adds
def add_optional(root, chance):
    sequence = _sequence(root, chance, 0)
    node = etree.SubElement(
        sequence, f"{XS}element", name="added", type=_builtin(sequence, "int"), minOccurs="0"
    )
    sequence.insert(chance.randrange(len(sequence)), node)


@harmless
@adds
def add_attribute(root, chance):
    holder = chance.choice(
        [
            node.getparent()
            for node in root.iter(f"{XS}sequence")
            if node.getparent().tag == f"{XS}complexType"
        ]
    )
    etree.SubElement(holder, f"{XS}attribute", name="added", type=_builtin(holder, "int"))


@harmless
def inline_type(root, chance):
    _inline(chance.choice(_plain(root)))


@harmless
def nest(root, chance):
    sequence = _sequence(root, chance)
    inner = etree.SubElement(sequence, f"{XS}sequence")
    inner.extend(sequence[chance.randrange(len(sequence) - 1) : -1])


@harmless
def rename_type(root, chance):
    """Only where no message names it: in literal use, and if no type derives from another."""
    if root.xpath("//*[@use='encoded'] | //*[local-name()='complexContent']"):
        raise IndexError
    declared = chance.choice(root.findall(f".//{XS}schema/{XS}complexType"))
    name = declared.get("name")
    for node in root.iter(f"{XS}*", f"{W}part"):
        for key in ("type", "base"):
            if _local(node, key) == name:
                node.set(key, node.get(key) + "2")
    for namesake in root.findall(f".//{XS}schema/*[@name='{name}']"):
        if namesake.tag != f"{XS}element":
            namesake.set("name", name + "2")


@harmless
def reorder_declarations(root, chance):
    schema = chance.choice(list(root.iter(f"{XS}schema")))
    schema.extend(reversed([node for node in schema if node.get("name")]))


class SoapOperation:
    edits = (
        *(rename, remove, swap, flip_form, flip_default_form, move_namespace, to_attribute),
        *(recount, retype, restrict, flip_nillable, regroup, remove_value, add_required),
        *(add_optional, add_attribute, inline_type, nest, rename_type, reorder_declarations),
    )

    def __init__(self, bench, scratch, root, name):
        self.name, self._bench, self._file, self._whole = name, bench, scratch / "a.wsdl", root

    @cached_property
    def _root(self):
        """The document with one operation, and only the declarations that it uses."""
        root = deepcopy(self._whole)
        for node in list(root.iter(f"{W}operation")):
            if node.get("name") != self.name:
                node.getparent().remove(node)
        unused = [*root.iterfind(f"{W}message"), *root.iterfind(f".//{XS}schema/*[@name]")]
        used = [*root.iterfind(f"{W}portType"), *root.iterfind(f"{W}binding")]
        for node in used:
            texts = (
                text
                for inner in node.iter("*")
                for key, text in inner.items()
                if key in REFERENCES or key.endswith("}arrayType")
            )
            names = {text.rpartition(":")[2].removesuffix("[]") for text in texts}
            used += [each for each in unused if each.get("name") in names]
            unused = [each for each in unused if each.get("name") not in names]
        for node in unused:
            node.getparent().remove(node)
        return root

    @cached_property
    def original(self):
        return self._compiled(etree.tostring(self._root))

    def mutated(self, edit, chance):
        root = deepcopy(self._root)
        try:
            text = edit(root, chance) or etree.tostring(root)
        except IndexError:
            return None
        return None if text == etree.tostring(self._root) else self._compiled(text)

    def _compiled(self, text):
        self._file.write_bytes(text)
        return self._bench.read_contract(str(self._file))[1]

    def write(self, contract, direction, chance, count):
        operation, binding, payload = self._bound(contract, direction)
        schema = operation.input if direction == "request" else operation.outputs.get("result")
        for value in values(schema, contract.definitions, chance, count) if payload else ():
            try:
                text = write_message(
                    Catalog.of(contract), VERSIONS[binding.version], payload, value or {}
                )
            except WirebenchError:
                continue
            yield Message.of_text(text, "text/xml")

    def read(self, contract, direction, message):
        operation, _, payload = self._bound(contract, direction)
        problems = validate(contract, operation, message, direction).problems
        if any(problem.severity == "error" for problem in problems):
            return None
        catalog = Catalog.of(contract)
        content = Content.of(Envelope.of(message), payload, catalog)
        return read_message(content, payload, Reader(catalog, encoded=payload.encoded))

    def _bound(self, contract, direction):
        operation = next(iter(contract.operations.values()))
        binding = Binding.of(contract, operation)
        return operation, binding, binding.request if direction == "request" else binding.response


def subjects(bench, corpus, scratch):
    found = []
    for name in CONTRACTS:
        (file,) = (
            path for path in (corpus / "wsdl" / name).rglob("*") if path.suffix in (".wsdl", ".xml")
        )
        root = etree.parse(file, etree.XMLParser(remove_comments=True)).getroot()
        names = sorted({node.get("name") for node in root.iterfind(f"{W}portType/{W}operation")})
        step = -(-len(names) // OPERATIONS)
        found += [SoapOperation(bench, scratch, root, name) for name in names[::step]]
    return found
