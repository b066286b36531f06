"""xmlsec, which does all the cryptography, and the names of its algorithms."""

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

from wirebench_core.errors import missing_extra
from wirebench_core.toolbox.keys import Keys

try:
    import xmlsec
except ImportError:
    raise missing_extra("unsupported-feature", "Signing and encrypting SOAP", "wss") from None

__all__ = ["ALGORITHMS", "private_key", "public_key", "session_key", "xmlsec"]

_known = xmlsec.constants
ALGORITHMS = {
    name: str(transform.href)
    for name, transform in {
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
    }.items()
}


def private_key(keys: Keys) -> xmlsec.Key:
    return xmlsec.Key.from_memory(keys.private_key_pem(), _known.KeyDataFormatPem)


def public_key(certificate: x509.Certificate) -> xmlsec.Key:
    pem = certificate.public_bytes(Encoding.PEM)
    return xmlsec.Key.from_memory(pem, _known.KeyDataFormatCertPem)


def session_key(secret: bytes, algorithm: str) -> xmlsec.Key:
    kind = _known.KeyDataDes if "tripledes" in algorithm else _known.KeyDataAes
    return xmlsec.Key.from_binary_data(kind, secret)
