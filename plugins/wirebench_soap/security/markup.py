"""The names of WS-Security, and the places of an envelope that it uses."""

import os

from lxml import etree
from lxml.builder import ElementMaker

from wirebench_core.errors import RefusedError
from wirebench_core.toolbox.xmltext import Element
from wirebench_soap import names
from wirebench_soap.security.configurations import SecuredPart

OASIS = "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-"
PREFIXES = {
    "wsse": f"{OASIS}wssecurity-secext-1.0.xsd",
    "wsu": f"{OASIS}wssecurity-utility-1.0.xsd",
    "ds": "http://www.w3.org/2000/09/xmldsig#",
    "xenc": "http://www.w3.org/2001/04/xmlenc#",
}
BASE64 = f"{OASIS}soap-message-security-1.0#Base64Binary"
WSU_ID = f"{{{PREFIXES['wsu']}}}Id"

WSSE, WSU, DS, XENC = (
    ElementMaker(namespace=uri, nsmap={prefix: uri}) for prefix, uri in PREFIXES.items()
)

# Otherwise an id on the Body would get the prefix `ns0`.
etree.register_namespace("wsu", PREFIXES["wsu"])


def soap_name(root: Element, name: str) -> str:
    """A name in the envelope's own namespace."""
    return etree.QName(etree.QName(root).namespace, name).text


def header_of(root: Element) -> Element:
    """The envelope's Header, which is added if there is none."""
    header = root.find(soap_name(root, "Header"))
    if header is None:
        header = etree.SubElement(root, soap_name(root, "Header"))
        root.insert(0, header)
    return header


def actor_attribute(root: Element) -> str:
    return soap_name(root, "actor" if etree.QName(root).namespace == names.ENVELOPE_11 else "role")


def id_of(element: Element) -> str:
    """Its `wsu:Id`, which is added if it has none."""
    if not element.get(WSU_ID):
        element.set(WSU_ID, new_id())
    return element.attrib[WSU_ID]


def new_id() -> str:
    return f"id-{os.urandom(12).hex()}"


def targets(root: Element, target: SecuredPart) -> list[Element]:
    """The elements that a row of `parts` names. Only a Timestamp may be absent."""
    if target.name == "Body" and ("soap" in target.namespace or not target.namespace):
        found = root.findall(soap_name(root, "Body"))
    else:
        found = list(root.iterdescendants(f"{{{target.namespace or '*'}}}{target.name}"))
    if not found and target.name != "Timestamp":
        raise RefusedError(
            "wss-part-missing",
            f"The envelope has no element {target.name} to sign or encrypt. Check the name and "
            "the namespace in the entry's `parts`.",
        )
    return found
