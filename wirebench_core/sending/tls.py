"""Whom one send trusts, and which client certificate it shows."""

from msgspec.structs import replace

from wirebench_core.model.files import Transport
from wirebench_core.model.keystores import find_keystore, read_keys
from wirebench_core.model.send import Send
from wirebench_core.toolbox.http import Tls


def resolve(send: Send, transport: Transport) -> Tls:
    """The request's settings beat the container's. A keystore's certificates are trusted too."""
    usual = send.request.container.spec.trust
    verify = not (
        usual.trust_invalid if transport.trust_invalid is None else transport.trust_invalid
    )
    authorities = read_keys(send, usual.ca_file).certificates_pem() if usual.ca_file else b""
    tls = Tls(
        verify=verify,
        authorities=authorities,
        legacy_ciphers=usual.legacy_ciphers,
        http2=usual.http2,
    )
    ref = transport.ssl_keystore_ref or usual.keystore_ref
    if not ref:
        return tls
    keys = find_keystore(send, ref).open(send)
    certificates = keys.certificates_pem()
    tls = replace(tls, authorities=authorities + certificates)
    if keys.private_key is None:
        return tls
    keys.certificate()  # Refuses a key that has none.
    return replace(tls, certificate_chain=certificates, private_key=keys.private_key_pem())
