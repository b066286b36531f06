"""Encryption of parts of a request, under a new key that only the service can unwrap."""

import html
import os

from cryptography import x509
from lxml import etree

from wirebench_core.errors import RefusedError
from wirebench_core.toolbox.xmltext import Element
from wirebench_soap.security import certificates
from wirebench_soap.security.configurations import Entry, SecuredPart
from wirebench_soap.security.engine import ALGORITHMS, public_key, session_key, xmlsec
from wirebench_soap.security.markup import DS, PREFIXES, WSSE, XENC, new_id, targets

_WSSE_11 = "http://docs.oasis-open.org/wss/oasis-wss-wssecurity-secext-1.1.xsd"
_KEY_TOKEN = "http://docs.oasis-open.org/wss/oasis-wss-soap-message-security-1.1#EncryptedKey"


def encrypt(root: Element, security: Element, entry: Entry, recipient: x509.Certificate) -> None:
    cipher = entry.symmetric_algorithm
    secret = os.urandom(int(cipher.removeprefix("aes").partition("-")[0]) // 8)
    try:
        wrapped = _sealed(secret, entry.key_transport_algorithm, public_key(recipient))
    except xmlsec.Error:
        raise RefusedError(
            "wss-encryption-failed",
            f"Cannot encrypt for {recipient.subject.rfc4514_string()}. "
            "Use a certificate with an RSA key.",
        ) from None
    wrapped.tag = f"{{{PREFIXES['xenc']}}}EncryptedKey"
    references = XENC.ReferenceList()
    for part in entry.parts or (SecuredPart(name="Body"),):
        # Innermost first, so that an outer element is encrypted as it finally stands.
        for element in reversed(targets(root, part)):
            whole = part.encode == "Element" and element.getparent() is not root
            data = _sealed(_plaintext(element, whole), cipher, session_key(secret, cipher))
            data.set("Type", PREFIXES["xenc"] + ("Element" if whole else "Content"))
            data.insert(1, _pointer_to(wrapped))
            _put(data, element, whole)
            references.insert(0, XENC.DataReference(URI=f"#{data.get('Id')}"))
    info, tokens = certificates.key_info([recipient], entry.key_identifier_type or "IssuerSerial")
    wrapped.insert(1, info)
    wrapped.append(references)
    # A receiver works from the top, so it decrypts first; only the Timestamp stays ahead.
    place = len(security.findall("wsu:Timestamp", PREFIXES))
    security[place:place] = [*tokens, wrapped]


def _sealed(content: bytes, algorithm: str, key: xmlsec.Key) -> Element:
    template = XENC.EncryptedData(
        XENC.EncryptionMethod(Algorithm=ALGORITHMS[algorithm]),
        XENC.CipherData(XENC.CipherValue()),
        Id=new_id(),
    )
    context = xmlsec.EncryptionContext()
    context.key = key
    return context.encrypt_binary(template, content)


def _plaintext(element: Element, whole: bool) -> bytes:
    if whole:
        return etree.tostring(element, encoding="utf-8", with_tail=False)
    text = html.escape(element.text or "", quote=False).replace("\r", "&#13;").encode()
    return text + b"".join(etree.tostring(child, encoding="utf-8") for child in element)


def _pointer_to(wrapped: Element) -> Element:
    reference = WSSE.SecurityTokenReference(WSSE.Reference(URI=f"#{wrapped.get('Id')}"))
    reference.set(f"{{{_WSSE_11}}}TokenType", _KEY_TOKEN)
    return DS.KeyInfo(reference)


def _put(data: Element, element: Element, whole: bool) -> None:
    parent = element.getparent()
    if whole and parent is not None:
        data.tail = element.tail
        parent.replace(element, data)
    else:
        element.text = None
        element[:] = [data]
