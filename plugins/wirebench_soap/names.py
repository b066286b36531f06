"""Namespaces, and names in the `{namespace}local` notation that the whole plugin uses."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wirebench_core.toolbox.xmltext import Element

XML = "http://www.w3.org/XML/1998/namespace"
XSD = "http://www.w3.org/2001/XMLSchema"
XSD_DRAFTS = ("http://www.w3.org/1999/XMLSchema", "http://www.w3.org/2000/10/XMLSchema")
XSI = "http://www.w3.org/2001/XMLSchema-instance"
WSDL = "http://schemas.xmlsoap.org/wsdl/"
ENVELOPE_11 = "http://schemas.xmlsoap.org/soap/envelope/"
ENVELOPE_12 = "http://www.w3.org/2003/05/soap-envelope"
ENCODING_11 = "http://schemas.xmlsoap.org/soap/encoding/"
ENCODING_12 = "http://www.w3.org/2003/05/soap-encoding"
APACHE = "http://xml.apache.org/xml-soap"
XOP = "http://www.w3.org/2004/08/xop/include"
ENCODINGS = (ENCODING_11, ENCODING_12)

XOP_INCLUDE = f"{{{XOP}}}Include"
XSI_NIL = f"{{{XSI}}}nil"
XSI_TYPE = f"{{{XSI}}}type"


def qualified(namespace: str | None, local: str) -> str:
    return f"{{{namespace}}}{local}" if namespace else local


def split(name: str) -> tuple[str, str]:
    """The namespace, empty if there is none, and the local name."""
    namespace, _, local = name.rpartition("}")
    return namespace[1:], local


def local_part(name: str) -> str:
    return name.rpartition("}")[2]


def resolve(text: str, node: "Element") -> str:
    """The name that `prefix:local` means at a node. With an unbound prefix, it stays as it is."""
    prefix, _, local = text.strip().rpartition(":")
    namespace = node.nsmap.get(prefix or None)
    if prefix and namespace is None:
        return qualified(XML, local) if prefix == "xml" else text.strip()
    return qualified(namespace, local)
