"""The kernel's TLS settings, in the form that grpcio takes."""

import socket
import ssl
from urllib.parse import urlsplit

import grpc

from wirebench_core.toolbox.deadline import Deadline
from wirebench_core.toolbox.http import Tls, connect_error


def channel_security(
    origin: str, tls: Tls, deadline: Deadline
) -> tuple[grpc.ChannelCredentials, list[tuple[str, str]]]:
    """The credentials of a channel, and the options that go with them."""
    options = []
    if tls.verify:
        trusted = tls.context().get_ca_certs(binary_form=True)
    else:
        # grpcio cannot skip the check, so it is told to trust what the server shows.
        shown = _certificate_of(origin, tls, deadline)
        trusted = [shown]
        options.append(("grpc.ssl_target_name_override", _name_in(shown)))
    authorities = "".join(map(ssl.DER_cert_to_PEM_cert, trusted)).encode() + tls.authorities
    credentials = grpc.ssl_channel_credentials(
        authorities, tls.private_key or None, tls.certificate_chain or None
    )
    return credentials, options


def _certificate_of(origin: str, tls: Tls, deadline: Deadline) -> bytes:
    url = urlsplit(origin)
    try:
        with (
            socket.create_connection((url.hostname, url.port or 0), deadline.remaining()) as plain,
            tls.context().wrap_socket(plain, server_hostname=url.hostname) as secured,
        ):
            return secured.getpeercert(binary_form=True) or b""
    except OSError as error:
        raise connect_error(error, deadline, origin) from None


def _name_in(content: bytes) -> str:
    """A host name that a certificate is good for."""
    from cryptography import x509

    certificate = x509.load_der_x509_certificate(content)
    names = [
        str(name.value)
        for extension in certificate.extensions
        if isinstance(extension.value, x509.SubjectAlternativeName)
        for name in extension.value
        if isinstance(name, x509.DNSName | x509.IPAddress)
    ]
    common = certificate.subject.get_attributes_for_oid(x509.NameOID.COMMON_NAME)
    names += [str(each.value) for each in common]
    return next(iter(names), "").replace("*", "any")
