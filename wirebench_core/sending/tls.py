"""Whom one send trusts, and which client certificate it shows."""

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
    ref = transport.ssl_keystore_ref or usual.keystore_ref
    if not ref:
        return Tls(verify=verify, authorities=authorities)
    keys = find_keystore(send, ref).open(send)
    certificates = keys.certificates_pem()
    if keys.private_key is None:
        return Tls(verify=verify, authorities=authorities + certificates)
    keys.certificate()  # Refuses a key that has none.
    return Tls(
        verify=verify,
        authorities=authorities + certificates,
        certificate_chain=certificates,
        private_key=keys.private_key_pem(),
    )
