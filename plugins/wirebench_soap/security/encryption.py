"""Encrypts parts of a request, and decrypts a response."""

import html
import os
import re
from functools import cache

from cryptography import x509
from lxml import etree

from wirebench_core.errors import RefusedError, SendError, UsageError
from wirebench_core.toolbox import xmltext
from wirebench_core.toolbox.keys import Keys
from wirebench_core.toolbox.xmltext import Element
from wirebench_soap.security.configurations import BODY, Entry
from wirebench_soap.security.keys import (
    ALGORITHMS,
    key_info,
    private_key,
    public_key,
    session_key,
    xmlsec,
)
from wirebench_soap.security.markup import DS, PREFIXES, WSSE, WSSE_11, XENC, new_id, targets

_KEY_TOKEN = "http://docs.oasis-open.org/wss/oasis-wss-soap-message-security-1.1#EncryptedKey"
MAX_KEYS = 16

_DATA = f"{{{PREFIXES['xenc']}}}EncryptedData"
_KEY = f"{{{PREFIXES['xenc']}}}EncryptedKey"


def encrypt(root: Element, security: Element, entry: Entry, recipient: x509.Certificate) -> None:
    """Encrypt parts of a request, under a new key that only the service can unwrap."""
    cipher = entry.symmetric_algorithm or "aes256-gcm"
    secret = os.urandom(int(cipher.removeprefix("aes").partition("-")[0]) // 8)
    try:
        wrapped = _encrypted(
            secret, entry.key_transport_algorithm or "rsa-oaep", public_key(recipient)
        )
    except xmlsec.Error:
        raise RefusedError(
            "wss-encryption-failed",
            f"Cannot encrypt for {recipient.subject.rfc4514_string()}. "
            "Use a certificate with an RSA key.",
        ) from None
    wrapped.tag = _KEY
    references = XENC.ReferenceList()
    for part in entry.parts or (BODY,):
        # Innermost first, so that an outer element is encrypted as it finally stands.
        for element in reversed(targets(root, part)):
            whole = part.encode == "Element" and element.getparent() is not root
            data = _encrypted(_plaintext(element, whole), cipher, session_key(secret, cipher))
            data.set("Type", PREFIXES["xenc"] + ("Element" if whole else "Content"))
            data.insert(1, _pointer_to(wrapped))
            is_header = whole and part.path and element.getparent() is security.getparent()
            _put(_encrypted_header(data, element, root) if is_header else data, element, whole)
            references.insert(0, XENC.DataReference(URI=f"#{data.get('Id')}"))
    if not len(references):
        return
    info, tokens = key_info([recipient], entry.key_identifier_type or "IssuerSerial")
    wrapped.insert(1, info)
    wrapped.append(references)
    # A receiver works from the top, so it decrypts first; only plain tokens stay ahead.
    later = next(security.iterchildren(_DATA, _KEY, "{*}Signature", "{*}BinarySecurityToken"), None)
    place = len(security) if later is None else security.index(later)
    security[place:place] = [*tokens, wrapped]


def _encrypted(content: bytes, algorithm: str, key: xmlsec.Key) -> Element:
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
    reference.set(f"{{{WSSE_11}}}TokenType", _KEY_TOKEN)
    return DS.KeyInfo(reference)


def _encrypted_header(data: Element, header: Element, root: Element) -> Element:
    """WS-Security 1.1's wrapper, which keeps what SOAP itself must know of a header."""
    soap = f"{{{etree.QName(root).namespace}}}"
    kept = {name: value for name, value in header.items() if name.startswith(soap)}
    wrapper = etree.Element(f"{{{WSSE_11}}}EncryptedHeader", kept, nsmap={"wsse11": WSSE_11})
    wrapper.append(data)
    return wrapper


def _put(data: Element, element: Element, whole: bool) -> None:
    parent = element.getparent()
    if whole and parent is not None:
        data.tail = element.tail
        parent.replace(element, data)
    else:
        element.text = None
        element[:] = [data]


def decrypt(root: Element, keys: Keys) -> Element:
    """Return a new envelope with the plaintext in place of each EncryptedData. It damages `root`.

    The plaintext is spliced in as text: lxml would rename its prefixes, and break a signature.
    """
    wrapped_keys = list(root.iter(_KEY))
    if not 0 < len(wrapped_keys) <= MAX_KEYS:
        raise _failed(f"it has {len(wrapped_keys)} EncryptedKey elements, not 1 to {MAX_KEYS}")
    by_uri = {f"#{key.get('Id')}": key for key in wrapped_keys}
    for key in wrapped_keys:
        listed = key.iterfind("xenc:ReferenceList/xenc:DataReference", PREFIXES)
        by_uri |= {reference.get("URI", ""): key for reference in listed}
    ours = private_key(keys)
    unwrap = cache(lambda wrapped: _decrypted(wrapped, ours))
    marker = os.urandom(16).hex()
    plaintexts: list[bytes] = []
    try:
        for data in list(root.iter(_DATA)):
            secret = unwrap(_key_of(data, by_uri, wrapped_keys[0]))
            algorithm = data.xpath("string(xenc:EncryptionMethod/@Algorithm)", namespaces=PREFIXES)
            plaintexts.append(_decrypted(data, session_key(secret, algorithm)))
            _require_balanced(plaintexts[-1], data)
            _mark(data, f"{marker}:{len(plaintexts) - 1}")
        marked = etree.tostring(root, encoding="utf-8")
        places = re.compile(rf"<!--{marker}:(\d+)-->".encode())
        return xmltext.parse(places.sub(lambda place: plaintexts[int(place[1])], marked))
    except (xmlsec.Error, UsageError, ValueError):
        raise _failed(f"it was changed, or is not encrypted for the key in {keys.name}") from None


def _key_of(data: Element, by_uri: dict[str, Element], first: Element) -> Element:
    inner = next(data.iter(_KEY), None)
    if inner is not None:
        return inner
    pointers = [link.get("URI", "") for link in data.iterfind("ds:KeyInfo//*[@URI]", PREFIXES)]
    return next((by_uri[uri] for uri in (*pointers, f"#{data.get('Id')}") if uri in by_uri), first)


def _decrypted(sealed: Element, key: xmlsec.Key) -> bytes:
    """Decrypt an element. xmlsec gets only its method and value, so it can follow no reference."""
    value = sealed.findtext("xenc:CipherData/xenc:CipherValue", "", PREFIXES)
    methods = sealed.findall("xenc:EncryptionMethod", PREFIXES)
    bare = XENC.EncryptedData(*methods, XENC.CipherData(XENC.CipherValue(value)))
    context = xmlsec.EncryptionContext()
    context.key = key
    content: bytes = context.decrypt(bare)  # type: ignore[assignment]
    return content


def _require_balanced(plaintext: bytes, place: Element) -> None:
    """Refuse a plaintext whose markup closes its parent, as that could displace a signed Body."""
    holder = etree.Element("holder", nsmap=place.nsmap)
    holder.text = "content"
    xmltext.parse(etree.tostring(holder).replace(b">content<", b">%b<" % plaintext))


def _mark(data: Element, marker: str) -> None:
    """Replace an EncryptedData with a comment, along with any EncryptedHeader around it."""
    parent = data.getparent()
    if parent is not None and str(parent.tag).endswith("}EncryptedHeader"):
        data, parent = parent, parent.getparent()
    comment = etree.Comment(marker)
    comment.tail = data.tail
    if parent is not None:
        parent.replace(data, comment)


def _failed(cause: str) -> SendError:
    return SendError(
        "wss-decryption-failed",
        f"The response cannot be decrypted: {cause}. Check decryptKeystoreRef, and which "
        "certificate the service encrypts for.",
    )
