"""Whom to trust and which certificate to show, and the SSL context that says so."""

import os
from functools import lru_cache
from typing import TYPE_CHECKING

from msgspec import Struct

from wirebench_core.errors import RefusedError

if TYPE_CHECKING:
    from ssl import SSLContext

_CA_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR")


class Tls(Struct, frozen=True, kw_only=True):
    """All of its bytes are PEM."""

    verify: bool = True
    authorities: bytes = b""
    """Certificates to trust besides the usual ones."""
    certificate_chain: bytes = b""
    private_key: bytes = b""

    def __repr__(self) -> str:
        return f"Tls(verify={self.verify})"

    def context(self) -> "SSLContext":
        """A shared context, which callers must not change."""
        variable = next((name for name in _CA_VARIABLES if os.environ.get(name)), None)
        return _context(self, (variable, os.environ[variable]) if variable else None)


@lru_cache(maxsize=32)
def _context(tls: Tls, bundle: tuple[str, str] | None) -> "SSLContext":
    import ssl

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if tls.verify:
        # Lets a user trust an intermediate CA, or the server's own certificate, without its root.
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        _trust_usual_authorities(context, bundle)
        if tls.authorities:
            context.load_verify_locations(cadata=tls.authorities.decode())
    else:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    if tls.private_key:
        _show_certificate(context, tls)
    return context


def _trust_usual_authorities(context: "SSLContext", bundle: tuple[str, str] | None) -> None:
    if bundle is None:
        import certifi

        context.load_default_certs()
        context.load_verify_locations(certifi.where())
        return
    variable, path = bundle
    try:
        if os.path.isdir(path):
            context.load_verify_locations(capath=path)
        else:
            context.load_verify_locations(cafile=path)
    except OSError:
        raise RefusedError(
            "ca-unreadable",
            f"{variable} names {path}, which is not a readable file of PEM certificates. "
            "Correct the variable or unset it.",
        ) from None


def _show_certificate(context: "SSLContext", tls: Tls) -> None:
    """OpenSSL reads a key only from a file, so the key is there briefly, and encrypted."""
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
            raise RefusedError(
                "keystore-invalid",
                f"TLS cannot use the client certificate ({error.reason}). Ask for a new one.",
            ) from None
    context.post_handshake_auth = True
