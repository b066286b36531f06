"""Short declarations of the standard schemas, so that no contract needs a standards site."""

from importlib import resources
from urllib.parse import urlsplit

from wirebench_core.toolbox import xmltext
from wirebench_core.toolbox.xmlnames import XML
from wirebench_soap import names

_OASIS = "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-wssecurity-"
_SITES = ("w3.org", "xmlsoap.org", "ws-i.org", "oasis-open.org", "xml.apache.org")

# A file has no namespace of its own, so one serves every version of its standard.
_FILES = {
    XML: "xml",
    names.XSD: "schema",
    names.WSDL: "schema",
    names.ENCODING_11: "encoding",
    names.ENCODING_12: "encoding",
    names.ENVELOPE_11: "envelope",
    names.ENVELOPE_12: "envelope",
    "http://www.w3.org/2005/05/xmlmime": "attachments",
    "http://www.w3.org/2004/06/xmlmime": "attachments",
    "http://www.w3.org/2004/11/xmlmime": "attachments",
    names.XOP: "attachments",
    "http://ws-i.org/profiles/basic/1.1/xsd": "attachments",
    "http://www.w3.org/2005/08/addressing": "addressing",
    "http://schemas.xmlsoap.org/ws/2004/08/addressing": "addressing",
    "http://www.w3.org/1999/xlink": "xlink",
    "http://www.w3.org/2000/09/xmldsig#": "security",
    "http://www.w3.org/2001/04/xmlenc#": "security",
    _OASIS + "secext-1.0.xsd": "security",
    _OASIS + "utility-1.0.xsd": "security",
    names.APACHE: "apache",
}


def schema(namespace: str) -> xmltext.Element | None:
    """Our declarations of a namespace. They refer to each other without a prefix."""
    if namespace not in _FILES:
        return None
    content = resources.files(__name__).joinpath(f"{_FILES[namespace]}.xsd").read_bytes()
    opening = f'<xs:schema xmlns="{namespace}" targetNamespace="{namespace}"'
    if namespace == XML:
        opening = f'<xs:schema targetNamespace="{namespace}"'
    return xmltext.parse(content.replace(b"<xs:schema", opening.encode(), 1))


def replaces(namespace: str | None, location: str) -> bool:
    """Whether an import would fetch from a standards site what is declared here."""
    try:
        host = "." + (urlsplit(location).hostname or "")
    except ValueError:
        return False
    is_known = namespace in _FILES or location in _FILES
    return is_known and host.endswith(tuple(f".{site}" for site in _SITES))


def is_known(namespace: str | None) -> bool:
    return namespace in _FILES
