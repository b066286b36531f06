"""Between the JSON of a request or a response, and its envelope."""

from msgspec import Struct

from wirebench_core.errors import UsageError
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.xmltext import Element as Node
from wirebench_soap.binding import Payload
from wirebench_soap.codec import markup
from wirebench_soap.codec.encoded import LiteralForm
from wirebench_soap.codec.envelope import Envelope
from wirebench_soap.codec.reader import Reader
from wirebench_soap.codec.writer import STEP, Writer
from wirebench_soap.versions import Version
from wirebench_soap.xsd.catalog import Catalog
from wirebench_soap.xsd.content import HEADERS
from wirebench_soap.xsd.model import VALUE, Element

NIL: JsonObject = {VALUE: None}
"""A body element that is nil, in the form that leaves room for headers beside it."""

OUTER = "\n" + STEP
INNER = OUTER + STEP


class Content(Struct, frozen=True):
    """What a contract describes in an envelope, in literal form."""

    parts: Node | None
    """The Body, or in rpc style its wrapper; None if there is no wrapper."""
    headers: list[tuple[Element, Node]]
    origins: dict[Node, Node] = {}
    """For an encoded message, the element of the envelope that each of these stands for."""

    @classmethod
    def of(cls, envelope: Envelope, payload: Payload, catalog: Catalog) -> "Content":
        holder = envelope.first if payload.wrapper else envelope.body
        known = {header.tag: header for header in payload.headers}
        headers = [(known[str(node.tag)], node) for node in envelope.headers if node.tag in known]
        if not payload.encoded:
            return cls(holder, headers)
        literal = LiteralForm(envelope.root, catalog)
        return cls(
            None if holder is None else literal.of_parts(holder, payload.parts),
            [(header, literal.of_element(node, header.type)) for header, node in headers],
            literal.origins,
        )


def read_message(content: Content, payload: Payload, reader: Reader) -> JsonObject:
    value = {} if content.parts is None else reader.parts(content.parts, payload.parts)
    if payload.sole and payload.sole.key in value:
        inner = value.pop(payload.sole.key)
        inner = NIL if inner is None else inner
        value = inner | value if isinstance(inner, dict) else {payload.sole.key: inner}
    if content.headers:
        value[HEADERS] = {
            header.key: reader.read(node, header.type) for header, node in content.headers
        }
    return value


def write_message(catalog: Catalog, version: Version, payload: Payload, value: JsonObject) -> str:
    writer = Writer(catalog, payload.encoding)
    writer.prefixes.prefix(version.namespace)  # The envelope's prefix is declared first.
    parts = dict(value)
    given = parts.pop(HEADERS, None)
    headers = _headers(writer, payload, given) if given else ""
    style = ""
    if payload.encoding:
        style = markup.attribute(writer.prefixes[version.tag("encodingStyle")], payload.encoding)
    if sole := payload.sole:
        content = writer.element(sole.tag, sole.type, parts, INNER)
    elif payload.wrapper:
        content = writer.element(payload.wrapper, payload.parts, parts, INNER)
    else:
        body = writer.element(version.tag("Body"), payload.parts, parts, OUTER)
        return enveloped(writer, version, headers, body)
    name = writer.prefixes[sole.tag if sole else payload.wrapper or ""]
    content = content.replace(f"<{name}", f"<{name}{style}", 1)
    return enveloped(writer, version, headers, section(writer, version, "Body", content))


def section(writer: Writer, version: Version, local: str, content: str) -> str:
    """The Header or the Body around some content; empty if there is none."""
    name = writer.prefixes[version.tag(local)]
    return content and f"{OUTER}<{name}>{content}{OUTER}</{name}>"


def enveloped(writer: Writer, version: Version, headers: str, body: str) -> str:
    """The whole document, with the prefixes that the writer has used."""
    envelope = writer.prefixes[version.tag("Envelope")]
    head = section(writer, version, "Header", headers)
    return f"<{envelope}{writer.prefixes.declarations()}>{head}{body}\n</{envelope}>\n"


def _headers(writer: Writer, payload: Payload, given: JsonObject) -> str:
    for key in given.keys() - {header.key for header in payload.headers}:
        raise UsageError("invalid-input", f"The operation has no header '{key}'. Leave it out.")
    return "".join(
        writer.element(header.tag, header.type, given[header.key], INNER, HEADERS, header.key)
        for header in payload.headers
        if header.key in given
    )
