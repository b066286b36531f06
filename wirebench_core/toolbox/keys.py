"""Certificates and private keys, read from PEM, DER and PKCS#12 with `cryptography`."""

import warnings
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.types import PrivateKeyTypes
from cryptography.hazmat.primitives.serialization import pkcs12
from msgspec import Struct

from wirebench_core.errors import RefusedError, near_names
from wirebench_core.toolbox import files, media

__all__ = ["Keys", "read"]

_DER_SEQUENCE = b"\x30"


class Keys(Struct, frozen=True):
    """What one file holds."""

    name: str
    certificates: tuple[x509.Certificate, ...]
    """The private key's own comes first."""
    private_key: PrivateKeyTypes | None = None
    aliases: dict[str, x509.Certificate] = {}

    def certificate(self, alias: str | None = None) -> x509.Certificate:
        """An alias is a PKCS#12 friendly name, or a subject's common name."""
        if not self.certificates:
            raise RefusedError(
                "keystore-invalid", f"{self.name} holds no certificate. Add it to that file."
            )
        if not alias or len(self.certificates) == 1:
            return self.certificates[0]
        if alias.casefold() not in self.aliases:
            raise RefusedError(
                "keystore-invalid",
                f"{self.name} holds no certificate named '{alias}'. Use one of: "
                f"{', '.join(self.aliases)}.{near_names(alias, self.aliases)}",
            )
        return self.aliases[alias.casefold()]

    def certificates_pem(self) -> bytes:
        return b"".join(each.public_bytes(serialization.Encoding.PEM) for each in self.certificates)

    def private_key_pem(self) -> bytes:
        if self.private_key is None:
            raise RefusedError(
                "keystore-invalid",
                f"{self.name} holds no private key. Put the key and its certificate in one "
                "PEM or PKCS#12 file.",
            )
        return self.private_key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )


def read(paths: Sequence[Path], password: str | None = None) -> Keys:
    """One file, or several PEM files that together hold a key and its certificates."""
    return _parsed(tuple(map(files.read_bytes, paths)), password, paths[0].name)


@lru_cache(maxsize=16)
def _parsed(contents: tuple[bytes, ...], password: str | None, name: str) -> Keys:
    """Cached, because unlocking a key is slow by design."""
    secret = password.encode(errors="surrogateescape") if password else None
    pem = "\n".join(media.text_of(content) or "" for content in contents).encode()
    is_binary = media.text_of(contents[0]) is None
    try:
        if is_binary:
            return _from_der(contents[0], secret, name)
        return _from_pem(pem, secret, name)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        if b"ENCRYPTED" in pem or (is_binary and contents[0].startswith(_DER_SEQUENCE)):
            cause = "The password is wrong" if password else "It needs a password"
            raise RefusedError(
                "keystore-locked",
                f"Cannot open {name}. {cause}: check the keystore's passwordEnv and its variable.",
            ) from None
        raise RefusedError(
            "keystore-invalid",
            f"{name} holds no certificate or key in PEM, DER or PKCS#12. "
            "Convert a Java keystore with `keytool -importkeystore -deststoretype pkcs12`.",
        ) from None


def _from_pem(pem: bytes, password: bytes | None, name: str) -> Keys:
    if b"PRIVATE KEY-----" not in pem:
        return _keys(name, None, x509.load_pem_x509_certificates(pem), {})
    key = serialization.load_pem_private_key(pem, password if b"ENCRYPTED" in pem else None)
    certificates = x509.load_pem_x509_certificates(pem) if b"CERTIFICATE-----" in pem else []
    return _keys(name, key, certificates, {})


def _from_der(content: bytes, password: bytes | None, name: str) -> Keys:
    try:
        return _keys(name, None, [x509.load_der_x509_certificate(content)], {})
    except ValueError:
        # Windows and Java export BER, which is read well, but with a warning.
        with warnings.catch_warnings(action="ignore"):
            store = pkcs12.load_pkcs12(content, password)
    entries = [entry for entry in (store.cert, *store.additional_certs) if entry]
    aliases = {
        entry.friendly_name.decode(errors="replace").casefold(): entry.certificate
        for entry in entries
        if entry.friendly_name
    }
    return _keys(name, store.key, [entry.certificate for entry in entries], aliases)


def _keys(
    name: str,
    key: PrivateKeyTypes | None,
    certificates: list[x509.Certificate],
    aliases: dict[str, x509.Certificate],
) -> Keys:
    if key and certificates:
        certificates.sort(key=lambda each: each.public_key() != key.public_key())
        if certificates[0].public_key() != key.public_key():
            raise RefusedError(
                "keystore-invalid",
                f"The private key in {name} belongs to none of its certificates. "
                "Add the certificate that was issued for this key.",
            )
    for certificate in certificates:
        for common in certificate.subject.get_attributes_for_oid(x509.NameOID.COMMON_NAME):
            aliases.setdefault(str(common.value).casefold(), certificate)
    return Keys(name, tuple(certificates), key, aliases)
