"""Signs parts of a request, or a SAML assertion, with an X.509 key."""

import hashlib
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager

from lxml import etree

from wirebench_core.errors import RefusedError
from wirebench_core.toolbox import xmltext
from wirebench_core.toolbox.keys import Keys
from wirebench_core.toolbox.xmltext import Element
from wirebench_soap.security.configurations import BODY, Entry, SecuredPart, SigningKey
from wirebench_soap.security.keys import ALGORITHMS, TRANSFORMS, key_info, private_key, xmlsec
from wirebench_soap.security.markup import (
    DS,
    OASIS,
    PREFIXES,
    WSSE,
    WSSE_11,
    certificate_info,
    id_of,
    saml_token,
    targets,
)

_USUAL_PARTS = (BODY, SecuredPart(name="Timestamp", namespace=PREFIXES["wsu"]))
_CANONICAL = ALGORITHMS["exc-c14n"]
_SAML_PROFILE = "http://docs.oasis-open.org/wss/oasis-wss-saml-token-profile-"


def sign(root: Element, security: Element, entry: Entry, keys: Keys, alias: str | None) -> str:
    """Add a Signature to the header, and return its value."""
    algorithm, digest = (
        entry.signature_algorithm or "rsa-sha256",
        entry.digest_algorithm or "sha256",
    )
    info, ahead = _key_info(root, entry, keys)
    parts = entry.parts or _USUAL_PARTS
    pointers = [_pointer_to(saml_token(root))] if any(part.token for part in parts) else []
    signature = DS.Signature()
    # A receiver works from the top, and must check this before it undoes an earlier encryption.
    encrypted_key = security.find("xenc:EncryptedKey", PREFIXES)
    for element in (*ahead, *pointers, signature):
        if encrypted_key is None:
            security.append(element)
        else:
            encrypted_key.addprevious(element)
    signed = [target for part in parts if not part.token for target in targets(root, part)]
    if not entry.parts:
        signed += _addressing_headers(security)
    signed = list(dict.fromkeys(signed))
    references = [
        _reference(id_of(each), digest, DS.Transform(Algorithm=_CANONICAL)) for each in signed
    ]
    signed_info, value = _signed_info(algorithm, *references), DS.SignatureValue()
    signature.extend([signed_info, value])
    with _signing(keys, alias, algorithm) as context:
        for element in signed:
            context.register_id(element, "Id", PREFIXES["wsu"])
        if signed or not pointers:
            context.sign(signature)
    for pointer in pointers:
        # xmlsec lacks the STR transform, so this reference is added later, and all is signed anew.
        signed_info.append(_token_reference(pointer, saml_token(root), digest))
        with _signing(keys, alias, algorithm) as context:
            made = context.sign_binary(_canonical(signed_info), TRANSFORMS[algorithm])
        value.text = b64encode(made).decode()
    signature.append(info)
    return value.text or ""


def sign_assertion(assertion: Element, key: SigningKey, keys: Keys, alias: str | None) -> None:
    """Add an enveloped signature, at the place that the version's schema gives it."""
    attribute = "ID" if assertion.get("ID") else "AssertionID"
    transforms = (xmlsec.constants.TransformEnveloped.href, _CANONICAL)
    reference = _reference(
        assertion.attrib[attribute],
        key.signature_algorithm.removeprefix("rsa-"),
        *(DS.Transform(Algorithm=str(each)) for each in transforms),
    )
    signature = DS.Signature(_signed_info(key.signature_algorithm, reference), DS.SignatureValue())
    assertion.insert(1 if attribute == "ID" else len(assertion), signature)
    with _signing(keys, key.alias or alias, key.signature_algorithm) as context:
        context.register_id(assertion, attribute)
        context.sign(signature)
    signature.append(certificate_info(keys.certificate()))


@contextmanager
def _signing(keys: Keys, alias: str | None, algorithm: str) -> Iterator[xmlsec.SignatureContext]:
    if keys.certificate(alias) is not keys.certificate():
        raise RefusedError(
            "keystore-invalid",
            f"{keys.name} holds no private key for '{alias}'. Remove the alias, or put that key "
            "in a keystore of its own.",
        )
    context = xmlsec.SignatureContext()
    context.key = private_key(keys)
    try:
        yield context
    except xmlsec.Error:
        raise RefusedError(
            "wss-signing-failed",
            f"Cannot sign with {algorithm}. Check that {keys.name} holds an RSA "
            "key, and that no two elements of the envelope have the same wsu:Id.",
        ) from None


def _key_info(root: Element, entry: Entry, keys: Keys) -> tuple[Element, list[Element]]:
    if entry.key_identifier_type == "saml-token":
        return DS.KeyInfo(_pointer_to(saml_token(root))), []
    chain = (keys.certificate(),) if entry.use_single_certificate else keys.certificates
    return key_info(
        chain or (keys.certificate(),), entry.key_identifier_type or "BinarySecurityToken"
    )


def _addressing_headers(security: Element) -> list[Element]:
    """The WS-Addressing headers. If unsigned, a Body could be replayed to another address."""
    siblings = (*security.itersiblings(preceding=True), *security.itersiblings())
    return [sibling for sibling in siblings if "/08/addressing}" in str(sibling.tag)]


def _signed_info(algorithm: str, *references: Element) -> Element:
    return DS.SignedInfo(
        DS.CanonicalizationMethod(Algorithm=_CANONICAL),
        DS.SignatureMethod(Algorithm=ALGORITHMS[algorithm]),
        *references,
    )


def _reference(target_id: str, digest: str, *transforms: Element) -> Element:
    return DS.Reference(
        DS.Transforms(*transforms),
        DS.DigestMethod(Algorithm=ALGORITHMS[digest]),
        DS.DigestValue(),
        URI=f"#{target_id}",
    )


def _pointer_to(assertion: Element) -> Element:
    """An assertion takes no `wsu:Id`, so the SAML token profile names it by its own id."""
    if own := assertion.get("ID"):
        value_type, token_type = "1.1#SAMLID", "1.1#SAMLV2.0"
    else:
        own = assertion.get("AssertionID", "")
        value_type, token_type = "1.0#SAMLAssertionID", "1.1#SAMLV1.1"
    pointer = WSSE.SecurityTokenReference(
        WSSE.KeyIdentifier(own, ValueType=_SAML_PROFILE + value_type)
    )
    pointer.set(f"{{{WSSE_11}}}TokenType", _SAML_PROFILE + token_type)
    return pointer


def _token_reference(pointer: Element, token: Element, digest: str) -> Element:
    """The STR transform digests the token itself, with its default namespace always declared."""
    transform = DS.Transform(
        WSSE.TransformationParameters(DS.CanonicalizationMethod(Algorithm=_CANONICAL)),
        Algorithm=f"{OASIS}soap-message-security-1.0#STR-Transform",
    )
    name, _, rest = _canonical(token).partition(b" ")
    if not rest.startswith(b"xmlns="):
        rest = b'xmlns="%b" %b' % (token.nsmap.get(None, "").encode(), rest)
    reference = _reference(id_of(pointer), digest, transform)
    reference[-1].text = b64encode(hashlib.new(digest, b"%b %b" % (name, rest)).digest()).decode()
    return reference


def _canonical(element: Element) -> bytes:
    """It is parsed anew, since lxml can misplace `xmlns=""` in a part of a document."""
    alone = xmltext.parse(xmltext.dump(element))
    return etree.tostring(alone, method="c14n", exclusive=True, with_comments=False)
