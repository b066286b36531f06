"""The names of WS-Security, and the places of an envelope that it uses."""

import os
from base64 import b64encode
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from lxml import etree
from lxml.builder import ElementMaker

from wirebench_core.errors import RefusedError
from wirebench_core.toolbox.xmltext import Element
from wirebench_soap import names
from wirebench_soap.security.configurations import SecuredPart

if TYPE_CHECKING:
    from cryptography import x509

OASIS = "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-"
PREFIXES = {
    "wsse": f"{OASIS}wssecurity-secext-1.0.xsd",
    "wsu": f"{OASIS}wssecurity-utility-1.0.xsd",
    "ds": "http://www.w3.org/2000/09/xmldsig#",
    "xenc": "http://www.w3.org/2001/04/xmlenc#",
}
BASE64 = f"{OASIS}soap-message-security-1.0#Base64Binary"
WSSE_11 = "http://docs.oasis-open.org/wss/oasis-wss-wssecurity-secext-1.1.xsd"
SAML_1 = "urn:oasis:names:tc:SAML:1.0:assertion"
SAML_2 = "urn:oasis:names:tc:SAML:2.0:assertion"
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


def certificate_info(certificate: "x509.Certificate") -> Element:
    """A `KeyInfo` that holds the certificate itself."""
    from cryptography.hazmat.primitives.serialization import Encoding

    encoded = b64encode(certificate.public_bytes(Encoding.DER)).decode()
    return DS.KeyInfo(DS.X509Data(DS.X509Certificate(encoded)))


def instant(moment: datetime, precision: str = "seconds") -> str:
    return moment.isoformat(timespec=precision).replace("+00:00", "Z")


def moment_of(text: str) -> datetime:
    """Raises ValueError if it is no date and time. One without a zone is in UTC."""
    moment = datetime.fromisoformat(text.strip())
    return moment.replace(tzinfo=moment.tzinfo or UTC)


def targets(root: Element, target: SecuredPart) -> list[Element]:
    """The elements that a row of `parts` names. By name, only a Timestamp may be absent."""
    if target.path:
        return _at_path(root, target.path)
    if target.token:
        return [saml_token(root)]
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


def saml_token(root: Element) -> Element:
    token = root.find("{*}Header/wsse:Security/{*}Assertion", PREFIXES)
    if token is None:
        raise RefusedError(
            "wss-part-missing",
            "The signature refers to a SAML token, and the header has none that is unencrypted. "
            "Add a saml-token or an issued-token entry.",
        )
    return token


def _at_path(root: Element, path: str) -> list[Element]:
    """The Security header cannot protect itself, so "all headers" leaves it out."""
    try:
        found = root.findall(path)
    except (SyntaxError, KeyError, TypeError):
        raise RefusedError(
            "wss-part-missing", f"The path '{path}' in `parts` is no ElementPath. Correct it."
        ) from None
    return [each for each in found if each.tag != f"{{{PREFIXES['wsse']}}}Security"]
