"""Ties an NTLM or Kerberos token to the TLS connection that carries it."""

import hashlib

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding
from spnego.channel_bindings import GssChannelBindings


def channel_bindings(pem: str | None) -> GssChannelBindings | None:
    """The hash of the server's certificate (RFC 5929), which Extended Protection asks for."""
    if pem is None:
        return None
    certificate = x509.load_pem_x509_certificate(pem.encode())
    signed_with = certificate.signature_hash_algorithm
    name = signed_with.name if signed_with and signed_with.name not in ("md5", "sha1") else "sha256"
    digest = hashlib.new(name, certificate.public_bytes(Encoding.DER)).digest()
    return GssChannelBindings(application_data=b"tls-server-end-point:" + digest)
