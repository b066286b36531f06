"""Checks what is signed in a response, and by whom."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from lxml import etree
from msgspec import Struct

from wirebench_core.errors import SendError
from wirebench_core.toolbox.keys import Keys
from wirebench_core.toolbox.xmltext import Element
from wirebench_soap.security.keys import (
    carried,
    public_key,
    xmlsec,
)
from wirebench_soap.security.markup import PREFIXES, WSU_ID

MAX_REFERENCES = 64

_ID_ATTRIBUTES = (WSU_ID, "Id", "ID", "{http://www.w3.org/XML/1998/namespace}id")

# Any other transform, such as XPath or XSLT, could leave part of an element unsigned.
_WHOLE_ELEMENT_TRANSFORMS = {
    transform.href
    for transform in (
        xmlsec.constants.TransformExclC14N,
        xmlsec.constants.TransformExclC14NWithComments,
        xmlsec.constants.TransformInclC14N,
        xmlsec.constants.TransformInclC14NWithComments,
        xmlsec.constants.TransformInclC14N11,
        xmlsec.constants.TransformEnveloped,
    )
}

_Ids = dict[str, list[tuple[Element, str]]]


class Proof(Struct, frozen=True):
    signer: str
    covered: list[Element]

    def covers(self, element: Element) -> bool:
        return any(holder in self.covered for holder in (element, *element.iterancestors()))


def verify(root: Element, security: Element, trusted: Keys) -> Proof | None:
    """Check every signature in the header, and return what they cover; None if there is none."""
    signatures = security.findall("ds:Signature", PREFIXES)
    if not signatures:
        return None
    if len(signatures) + len(security.findall(".//ds:Reference", PREFIXES)) > MAX_REFERENCES:
        raise invalid(f"it has over {MAX_REFERENCES} references")
    ids = _ids(root)
    candidates = [*trusted.certificates, *_issued_by_trusted(security, trusted)]
    covered: list[Element] = []
    for signature in signatures:
        covered += _referred_to(root, signature, ids)
        signer = next((cert for cert in candidates if _verifies(signature, cert, ids)), None)
        if signer is None:
            raise invalid(
                f"the message was changed, or no certificate in {trusted.name} is its signer's"
            )
        subject = signer.subject.rfc4514_string()
    return Proof(subject, covered)


def _ids(root: Element) -> _Ids:
    ids: _Ids = defaultdict(list)
    for element in root.iter(etree.Element):
        for attribute, value in element.items():
            if attribute in _ID_ATTRIBUTES:
                ids[f"#{value}"].append((element, attribute))
    return ids


def _references(signature: Element) -> list[str]:
    references = signature.iterfind("ds:SignedInfo/ds:Reference", PREFIXES)
    return [reference.get("URI", "none") for reference in references]


def _referred_to(root: Element, signature: Element, ids: _Ids) -> Iterator[Element]:
    """The elements that a signature covers. Any reference that could mean another is refused."""
    if signature.find("ds:Object", PREFIXES) is not None:
        raise invalid("it holds an Object, which is not supported")
    for transform in signature.iterfind("ds:SignedInfo//ds:Transform", PREFIXES):
        if transform.get("Algorithm") not in _WHOLE_ELEMENT_TRANSFORMS:
            raise invalid(f"the transform {transform.get('Algorithm')} is not supported")
    for uri in _references(signature):
        holders = {element for element, _ in ids.get(uri, ())} if uri else {root}
        if len(holders) != 1 or not set(uri).isdisjoint("()'\"% \t\r\n"):
            raise invalid(f"its reference {uri!r} does not name exactly one element")
        yield from holders


def _verifies(signature: Element, certificate: x509.Certificate, ids: _Ids) -> bool:
    """Whether a certificate verifies a signature. The key that the message names is ignored."""
    context = xmlsec.SignatureContext()
    try:
        context.key = public_key(certificate)
        for uri in filter(None, _references(signature)):
            element, attribute = ids[uri][0]
            name = etree.QName(attribute)
            context.register_id(element, name.localname, *filter(None, [name.namespace]))
        context.verify(signature)
    except xmlsec.Error:
        return False
    return True


def _issued_by_trusted(security: Element, trusted: Keys) -> Iterator[x509.Certificate]:
    """The message's own certificates that are in date, and that a trusted CA issued."""
    now = datetime.now(UTC)
    for certificate in carried(security):
        in_date = certificate.not_valid_before_utc <= now <= certificate.not_valid_after_utc
        if in_date and any(_issued(certificate, issuer) for issuer in trusted.certificates):
            yield certificate


def _issued(certificate: x509.Certificate, issuer: x509.Certificate) -> bool:
    try:
        certificate.verify_directly_issued_by(issuer)
        return issuer.extensions.get_extension_for_class(x509.BasicConstraints).value.ca
    except (ValueError, TypeError, InvalidSignature, UnsupportedAlgorithm, x509.ExtensionNotFound):
        return False


def invalid(cause: str) -> SendError:
    return SendError(
        "wss-signature-invalid",
        f"The response's signature is not accepted: {cause}. Do not rely on this response; "
        "check signatureKeystoreRef against the service's certificate.",
    )
