"""Whom to trust and which certificate to show, for libcurl and for Python's own sockets."""

import os
import re
import sys
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct

from wirebench_core.errors import RefusedError

if TYPE_CHECKING:
    from ssl import SSLContext

_CA_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR")
_CERTIFICATE = re.compile(rb"-----BEGIN [A-Z0-9 ]*CERTIFICATE-----([A-Za-z0-9+/=\s]+)-----END")
_CIPHERS = "@SECLEVEL=2:ECDH+AESGCM:ECDH+CHACHA20:ECDH+AES:DHE+AES:!aNULL:!aDSS:!SHA1:!AESCCM"
_LEGACY_CIPHERS = "DEFAULT:@SECLEVEL=1"


class Tls(Struct, frozen=True, kw_only=True):
    """All of its bytes are PEM."""

    verify: bool = True
    authorities: bytes = b""
    """Certificates to trust besides the usual ones."""
    certificate_chain: bytes = b""
    private_key: bytes = b""
    legacy_ciphers: bool = False
    """Also offer the ciphers of old TLS 1.2 servers: RSA key exchange, SHA-1 and short keys."""
    http2: bool = True
    """Offer HTTP/2 in the handshake."""

    def __repr__(self) -> str:
        return f"Tls(verify={self.verify})"

    @property
    def ciphers(self) -> str:
        """Those for TLS 1.2, in OpenSSL's notation."""
        return _LEGACY_CIPHERS if self.legacy_ciphers else _CIPHERS

    def context(self) -> "SSLContext":
        """A shared context, which callers must not change."""
        return _context(self, usual_authorities() if self.verify else None)

    def trusted_pem(self) -> bytes:
        """Every certificate that is trusted, for a library that takes no folder and no store."""
        import ssl

        usual = usual_authorities()
        folders = usual.folder.split(os.pathsep) if usual.folder else []
        # OpenSSL finds a certificate in a folder only under the hash of its subject.
        hashed = (path for each in folders for path in Path(each).glob("????????.[0-9]*"))
        stored = self.context().get_ca_certs(binary_form=True) if usual.system_store else []
        return b"".join(
            (
                usual.pem,
                _certificates_in(*(str(path) for path in hashed if path.is_file())),
                "".join(map(ssl.DER_cert_to_PEM_cert, stored)).encode(),
                self.authorities,
            )
        )


class Authorities(NamedTuple):
    pem: bytes
    folder: str | None
    """Several are joined as in PATH, which is how OpenSSL takes them."""
    system_store: bool
    """The store of macOS or Windows counts too."""


def usual_authorities() -> Authorities:
    """The CAs that a variable names, or else the system's and certifi's."""
    variable = next((name for name in _CA_VARIABLES if os.environ.get(name)), None)
    if variable is None:
        return _system_authorities()
    named = os.environ[variable]
    if variable == "SSL_CERT_DIR":
        # As in OpenSSL, a folder of the list may be missing.
        folders = [os.path.abspath(each) for each in named.split(os.pathsep) if os.path.isdir(each)]
        if folders:
            return Authorities(b"", os.pathsep.join(folders), False)
    return _named_authorities(variable, os.path.abspath(named))


@lru_cache(maxsize=1)
def _system_authorities() -> Authorities:
    import ssl

    import certifi

    system = ssl.get_default_verify_paths()
    pem = _certificates_in(system.cafile, certifi.where())
    return Authorities(pem, system.capath, sys.platform in ("darwin", "win32"))


@lru_cache(maxsize=8)
def _named_authorities(variable: str, path: str) -> Authorities:
    if os.path.isdir(path):
        return Authorities(b"", path, False)
    if pem := _certificates_in(path):
        return Authorities(pem, None, False)
    raise RefusedError(
        "ca-unreadable",
        f"{variable} names {path}, which is no folder or readable file of PEM certificates. "
        "Correct the variable or unset it.",
    )


def _certificates_in(*paths: str | None) -> bytes:
    """Each certificate once, since libcurl parses them all for every new connection."""
    text = b"".join(Path(path).read_bytes() for path in paths if path and os.access(path, os.R_OK))
    unique = dict.fromkeys(b"\n".join(body.split()) for body in _CERTIFICATE.findall(text))
    return b"".join(
        b"-----BEGIN CERTIFICATE-----\n%b\n-----END CERTIFICATE-----\n" % body for body in unique
    )


@lru_cache(maxsize=32)
def _context(tls: Tls, usual: Authorities | None) -> "SSLContext":
    import ssl

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.set_ciphers(tls.ciphers)
    if usual:
        # Lets a user trust an intermediate CA, or the server's own certificate, without its root.
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        context.load_verify_locations(
            capath=usual.folder, cadata=(usual.pem + tls.authorities).decode() or None
        )
        if usual.system_store:
            context.load_default_certs()
    else:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    if tls.private_key:
        _show_certificate(context, tls)
    return context


def _show_certificate(context: "SSLContext", tls: Tls) -> None:
    """Python reads a key only from a file, so the key is there briefly, and encrypted."""
    import ssl
    import tempfile

    from cryptography.hazmat.primitives import serialization

    password = os.urandom(32).hex().encode()
    key = serialization.load_pem_private_key(tls.private_key, None).private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.PKCS8,
        serialization.BestAvailableEncryption(password),
    )
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "identity.pem")
        with open(path, "wb") as file:
            file.write(key + tls.certificate_chain)
        try:
            context.load_cert_chain(path, password=password)
        except ssl.SSLError as error:
            raise unusable_certificate(error.reason) from None
    context.post_handshake_auth = True


def unusable_certificate(reason: str) -> RefusedError:
    return RefusedError(
        "keystore-invalid", f"TLS cannot use the client certificate ({reason}). Ask for a new one."
    )
