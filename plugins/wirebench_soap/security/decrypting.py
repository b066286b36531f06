"""Decryption of a response."""

import os
import re
from functools import cache

from lxml import etree

from wirebench_core.errors import SendError, UsageError
from wirebench_core.toolbox import xmltext
from wirebench_core.toolbox.keys import Keys
from wirebench_core.toolbox.xmltext import Element
from wirebench_soap.security.engine import private_key, session_key, xmlsec
from wirebench_soap.security.markup import PREFIXES, XENC

MAX_KEYS = 16

_DATA = f"{{{PREFIXES['xenc']}}}EncryptedData"
_KEY = f"{{{PREFIXES['xenc']}}}EncryptedKey"


def decrypt(root: Element, keys: Keys) -> Element:
    """A new envelope with the plaintext in place of each EncryptedData. `root` is spoilt.

    The plaintext is spliced in as text: lxml would rename its prefixes, and break a signature.
    """
    wrapped_keys = list(root.iter(_KEY))
    if not 0 < len(wrapped_keys) <= MAX_KEYS:
        raise _failed(f"it has {len(wrapped_keys)} EncryptedKey elements, not 1 to {MAX_KEYS}")
    by_uri = {f"#{key.get('Id')}": key for key in wrapped_keys}
    for key in wrapped_keys:
        listed = key.iterfind("xenc:ReferenceList/xenc:DataReference", PREFIXES)
        by_uri |= {each.get("URI", ""): key for each in listed}
    ours = private_key(keys)
    unwrap = cache(lambda wrapped: _opened(wrapped, ours))
    marker = os.urandom(16).hex()
    plaintexts: list[bytes] = []
    try:
        for data in list(root.iter(_DATA)):
            secret = unwrap(_key_of(data, by_uri, wrapped_keys[0]))
            plaintexts.append(_opened(data, session_key(secret, _algorithm(data))))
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
    pointers = [each.get("URI", "") for each in data.iterfind("ds:KeyInfo//*[@URI]", PREFIXES)]
    return next((by_uri[uri] for uri in (*pointers, f"#{data.get('Id')}") if uri in by_uri), first)


def _algorithm(sealed: Element) -> str:
    method = sealed.find("xenc:EncryptionMethod", PREFIXES)
    return "" if method is None else method.get("Algorithm", "")


def _opened(sealed: Element, key: xmlsec.Key) -> bytes:
    """xmlsec sees only the method and the value, so it can follow no reference to a file or URL."""
    value = sealed.findtext("xenc:CipherData/xenc:CipherValue", "", PREFIXES)
    methods = sealed.findall("xenc:EncryptionMethod", PREFIXES)
    bare = XENC.EncryptedData(*methods, XENC.CipherData(XENC.CipherValue(value)))
    context = xmlsec.EncryptionContext()
    context.key = key
    content: bytes = context.decrypt(bare)  # type: ignore[assignment]
    return content


def _require_balanced(plaintext: bytes, place: Element) -> None:
    """Anyone can encrypt for us, and markup that left its place could displace a signed Body."""
    holder = etree.Element("holder", nsmap=place.nsmap)
    holder.text = "content"
    xmltext.parse(etree.tostring(holder).replace(b">content<", b">%b<" % plaintext))


def _mark(data: Element, marker: str) -> None:
    """WS-Security 1.1 wraps an encrypted header in one more element, which goes too."""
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
