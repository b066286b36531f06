"""SOAP faults as data: `code`, `reason`, and whatever else the fault has."""

from lxml import etree

from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.toolbox.xmlnames import local_name
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap.binding import Binding
from wirebench_soap.codec import markup
from wirebench_soap.codec.encoded import LiteralForm
from wirebench_soap.codec.messages import INNER, enveloped, section
from wirebench_soap.codec.reader import Reader, add_runs
from wirebench_soap.codec.writer import STEP, Writer
from wirebench_soap.versions import VERSIONS
from wirebench_soap.xsd.builtins import ANY_TYPE
from wirebench_soap.xsd.catalog import Catalog

_OPTIONAL = {"actor": "{*}faultactor", "node": "{*}Node", "role": "{*}Role"}


def summary(fault: Node) -> JsonObject:
    """All but the detail. Servers mix up the versions' names and namespaces, so both are read."""
    codes = [(node.text or "").strip() for node in fault.iterfind("{*}Code//{*}Value")]
    if own := fault.findtext("{*}Code", "").strip():
        codes.insert(0, own)  # Some servers leave out the `Value` around it.
    optional = {key: _text(fault, path) for key, path in _OPTIONAL.items()}
    return {
        "code": codes[0] if codes else _text(fault, "{*}faultcode"),
        "reason": _text(fault, "{*}faultstring", "{*}Reason/{*}Text", "{*}Reason"),
        **({"subcodes": codes[1:]} if codes[1:] else {}),
        **{key: text for key, text in optional.items() if text},
    }


def _text(fault: Node, *paths: str) -> str:
    """The text at the first path that has any."""
    nodes = (node for path in paths for node in fault.findall(path)[:1])
    return next(filter(None, ("".join(node.itertext()).strip() for node in nodes)), "")


def detail_of(fault: Node) -> Node | None:
    return next(fault.iterchildren("{*}detail", "{*}Detail"), None)


def read_detail(detail: Node, binding: Binding | None, catalog: Catalog) -> Json:
    """An object with a key for each entry, typed where the operation declares it; or just text."""
    is_encoded = binding is not None and binding.request.encoded
    reader = Reader(catalog, encoded=is_encoded)
    literal = LiteralForm(detail.getroottree().getroot(), catalog) if is_encoded else None
    entries = list(detail.iterchildren(etree.Element))
    if not entries:
        return "".join(detail.itertext()).strip()
    declared = {local_name(element.tag): element for element in (binding.faults if binding else ())}
    by_key: dict[str, list[Json]] = {}
    for node in entries:
        key = local_name(str(node.tag))
        element = declared.get(key) or catalog.element(str(node.tag))
        if literal:
            node = literal.of_element(node, element.type if element else ANY_TYPE)
        by_key.setdefault(key, []).append(reader.read(node, element.type if element else ""))
    read = {key: found if len(found) > 1 else found[0] for key, found in by_key.items()}
    add_runs(detail, read)
    return read


def write_fault(
    catalog: Catalog, binding: Binding, reason: str, detail: JsonObject, *, blames_sender: bool
) -> str:
    """The envelope of a fault. `detail` holds values for the operation's declared faults."""
    version = VERSIONS[binding.version]
    writer = Writer(catalog, binding.request.encoding)
    soap = writer.prefixes.prefix(version.namespace)
    indent = INNER + STEP
    entries = "".join(
        writer.element(fault.tag, fault.type, detail[fault.key], indent + STEP, fault.key)
        for fault in binding.faults
        if fault.key in detail
    )
    if version.number == "1.1":
        holder = "detail"
        lines = [
            f"<faultcode>{soap}:{'Client' if blames_sender else 'Server'}</faultcode>",
            f"<faultstring>{markup.text(reason)}</faultstring>",
        ]
    else:
        holder = f"{soap}:Detail"
        code = f"{soap}:{'Sender' if blames_sender else 'Receiver'}"
        text = f'<{soap}:Text xml:lang="en">{markup.text(reason)}</{soap}:Text>'
        lines = [
            f"<{soap}:Code><{soap}:Value>{code}</{soap}:Value></{soap}:Code>",
            f"<{soap}:Reason>{text}</{soap}:Reason>",
        ]
    if entries:
        lines.append(f"<{holder}>{entries}{indent}</{holder}>")
    fault = f"{INNER}<{soap}:Fault>{indent}{indent.join(lines)}{INNER}</{soap}:Fault>"
    return enveloped(writer, version, "", section(writer, version, "Body", fault))
