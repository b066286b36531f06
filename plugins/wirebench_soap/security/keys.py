"""Keys and algorithms for xmlsec, which does all the cryptography, and how messages name a key."""

from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.serialization import Encoding

from wirebench_core.errors import RefusedError, missing_extra
from wirebench_core.toolbox.keys import Keys
from wirebench_core.toolbox.xmltext import Element
from wirebench_soap.security.configurations import KeyIdentifier
from wirebench_soap.security.markup import BASE64, DS, OASIS, WSSE, id_of

try:
    import xmlsec as xmlsec
except ImportError:
    raise missing_extra("unsupported-feature", "Signing and encrypting SOAP", "wss") from None


_known = xmlsec.constants
TRANSFORMS = {
    "exc-c14n": _known.TransformExclC14N,
    "rsa-sha1": _known.TransformRsaSha1,
    "rsa-sha256": _known.TransformRsaSha256,
    "rsa-sha512": _known.TransformRsaSha512,
    "sha1": _known.TransformSha1,
    "sha256": _known.TransformSha256,
    "sha512": _known.TransformSha512,
    "aes128-cbc": _known.TransformAes128Cbc,
    "aes192-cbc": _known.TransformAes192Cbc,
    "aes256-cbc": _known.TransformAes256Cbc,
    "aes128-gcm": _known.TransformAes128Gcm,
    "aes192-gcm": _known.TransformAes192Gcm,
    "aes256-gcm": _known.TransformAes256Gcm,
    "rsa-oaep": _known.TransformRsaOaep,
    "rsa-1_5": _known.TransformRsaPkcs1,
}
ALGORITHMS = {name: str(transform.href) for name, transform in TRANSFORMS.items()}
_PROFILE = f"{OASIS}x509-token-profile-1.0#"
_THUMBPRINT = "http://docs.oasis-open.org/wss/oasis-wss-soap-message-security-1.1#ThumbprintSHA1"
_CARRIERS = ("{*}BinarySecurityToken", "{*}X509Certificate", "{*}KeyIdentifier")
_MAX_CARRIED = 8


def private_key(keys: Keys) -> xmlsec.Key:
    return xmlsec.Key.from_memory(keys.private_key_pem(), _known.KeyDataFormatPem)


def public_key(certificate: x509.Certificate) -> xmlsec.Key:
    pem = certificate.public_bytes(Encoding.PEM)
    return xmlsec.Key.from_memory(pem, _known.KeyDataFormatCertPem)


def session_key(secret: bytes, algorithm: str) -> xmlsec.Key:
    kind = _known.KeyDataDes if "tripledes" in algorithm else _known.KeyDataAes
    return xmlsec.Key.from_binary_data(kind, secret)


def key_info(
    chain: Sequence[x509.Certificate], identifier: KeyIdentifier
) -> tuple[Element, list[Element]]:
    """The `KeyInfo` that names the first certificate, and any token that must come before it."""
    tokens = []
    if identifier == "BinarySecurityToken":
        tokens.append(token := _binary_token(chain))
        reference = WSSE.Reference(URI=f"#{id_of(token)}", ValueType=token.attrib["ValueType"])
    elif identifier == "IssuerSerial":
        issuer = DS.X509IssuerName(chain[0].issuer.rfc4514_string())
        serial = DS.X509SerialNumber(str(chain[0].serial_number))
        reference = DS.X509Data(DS.X509IssuerSerial(issuer, serial))
    elif identifier == "saml-token":
        raise RefusedError(
            "unsupported-feature",
            "Only a signature can name its key by a SAML token. Choose another keyIdentifierType.",
        )
    else:
        value_type, value = _identifier(chain[0], identifier)
        reference = WSSE.KeyIdentifier(
            b64encode(value).decode(), EncodingType=BASE64, ValueType=value_type
        )
    return DS.KeyInfo(WSSE.SecurityTokenReference(reference)), tokens


def carried(security: Element) -> Iterator[x509.Certificate]:
    """The certificates that a Security header holds. Nothing says that they can be trusted."""
    for element in islice(security.iter(*_CARRIERS), _MAX_CARRIED):
        with suppress(ValueError, x509.InvalidVersion):
            yield x509.load_der_x509_certificate(b64decode(element.text or ""))


def _binary_token(chain: Sequence[x509.Certificate]) -> Element:
    encoded = [certificate.public_bytes(Encoding.DER) for certificate in chain]
    value_type, value = "X509v3", encoded[0]
    if len(chain) > 1:
        # A PkiPath is a DER sequence of certificates, from the root down.
        path = b"".join(reversed(encoded))
        length = len(path).to_bytes((len(path).bit_length() + 7) // 8)
        value_type, value = "X509PKIPathv1", bytes([0x30, 0x80 + len(length)]) + length + path
    return WSSE.BinarySecurityToken(
        b64encode(value).decode(), EncodingType=BASE64, ValueType=_PROFILE + value_type
    )


def _identifier(certificate: x509.Certificate, identifier: KeyIdentifier) -> tuple[str, bytes]:
    if identifier == "Thumbprint":
        return _THUMBPRINT, certificate.fingerprint(hashes.SHA1())
    if identifier == "X509KeyIdentifier":
        return f"{_PROFILE}X509v3", certificate.public_bytes(Encoding.DER)
    try:
        subject = certificate.extensions.get_extension_for_class(x509.SubjectKeyIdentifier).value
    except x509.ExtensionNotFound:
        subject = x509.SubjectKeyIdentifier.from_public_key(certificate.public_key())
    return f"{_PROFILE}X509SubjectKeyIdentifier", subject.digest
