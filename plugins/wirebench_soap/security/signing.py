"""An X.509 signature over parts of a request."""

from wirebench_core.errors import RefusedError
from wirebench_core.toolbox.keys import Keys
from wirebench_core.toolbox.xmltext import Element
from wirebench_soap.security import certificates
from wirebench_soap.security.configurations import Entry, SecuredPart
from wirebench_soap.security.engine import ALGORITHMS, private_key, xmlsec
from wirebench_soap.security.markup import DS, PREFIXES, id_of, targets

_USUAL_PARTS = (SecuredPart(name="Body"), SecuredPart(name="Timestamp", namespace=PREFIXES["wsu"]))


def sign(root: Element, security: Element, entry: Entry, keys: Keys, alias: str | None) -> None:
    if keys.certificate(alias) is not keys.certificate():
        raise RefusedError(
            "keystore-invalid",
            f"{keys.name} holds no private key for '{alias}'. Remove the alias, or put that key "
            "in a keystore of its own.",
        )
    chain = keys.certificates[:1] if entry.use_single_certificate else keys.certificates
    info, tokens = certificates.key_info(chain, entry.key_identifier_type or "BinarySecurityToken")
    signature = DS.Signature()
    # A receiver works from the top, and must check this before it undoes an earlier encryption.
    encrypted_key = security.find("xenc:EncryptedKey", PREFIXES)
    for element in (*tokens, signature):
        if encrypted_key is None:
            security.append(element)
        else:
            encrypted_key.addprevious(element)
    signed = [each for part in entry.parts or _USUAL_PARTS for each in targets(root, part)]
    if not entry.parts:
        signed += _addressing_headers(security)
    signature.extend([_signed_info(signed, entry), DS.SignatureValue()])
    context = xmlsec.SignatureContext()
    context.key = private_key(keys)
    try:
        for element in signed:
            context.register_id(element, "Id", PREFIXES["wsu"])
        context.sign(signature)
    except xmlsec.Error:
        raise RefusedError(
            "wss-signing-failed",
            f"Cannot sign with {entry.signature_algorithm}. Check that {keys.name} holds an RSA "
            "key, and that no two elements of the envelope have the same wsu:Id.",
        ) from None
    signature.append(info)


def _addressing_headers(security: Element) -> list[Element]:
    """Unsigned, they would let a signed Body be replayed to another address or action."""
    siblings = (*security.itersiblings(preceding=True), *security.itersiblings())
    return [each for each in siblings if "/08/addressing}" in str(each.tag)]


def _signed_info(signed: list[Element], entry: Entry) -> Element:
    canonical = ALGORITHMS[entry.canonicalization]
    references = [
        DS.Reference(
            DS.Transforms(DS.Transform(Algorithm=canonical)),
            DS.DigestMethod(Algorithm=ALGORITHMS[entry.digest_algorithm]),
            DS.DigestValue(),
            URI=f"#{id_of(element)}",
        )
        for element in signed
    ]
    return DS.SignedInfo(
        DS.CanonicalizationMethod(Algorithm=canonical),
        DS.SignatureMethod(Algorithm=ALGORITHMS[entry.signature_algorithm]),
        *references,
    )
