"""Opens a channel with the proxy and the trust that HTTP would use, and not grpcio's own."""

import ssl
from contextlib import closing
from http.client import HTTPException, HTTPSConnection
from urllib.parse import quote, urlsplit

import grpc

from wirebench_core.errors import RefusedError
from wirebench_core.toolbox.deadline import Deadline
from wirebench_core.toolbox.http import Address, Tls, basic, connect_error, proxy_for

Options = list[tuple[str, str | int]]


def open_channel(
    authority: str, tls: Tls | None, options: Options, deadline: Deadline
) -> grpc.Channel:
    """Without `tls`, the channel is in plain text."""
    target = f"dns:///{authority}"
    proxy = _proxy_to(authority, "https" if tls else "http")
    options = [*options, *_proxy_options(proxy)]
    if tls is None:
        return grpc.insecure_channel(target, options)
    if tls.verify:
        trusted = tls.trusted_pem()
    else:
        # grpcio cannot skip the check, so it is told to trust what the server shows.
        shown = _certificate_of(authority, tls, proxy, deadline)
        trusted = ssl.DER_cert_to_PEM_cert(shown).encode() + tls.authorities
        options.append(("grpc.ssl_target_name_override", _name_in(shown)))
    if not trusted:  # Given none, grpcio would trust its own list.
        raise RefusedError(
            "ca-unreadable",
            "The folder of CAs holds no certificate under its hash. Run `openssl rehash` on it.",
        )
    credentials = grpc.ssl_channel_credentials(
        trusted, tls.private_key or None, tls.certificate_chain or None
    )
    return grpc.secure_channel(target, credentials, options)


def _proxy_to(authority: str, scheme: str) -> Address | None:
    """grpcio would pass over a proxy that it cannot use, and connect directly."""
    proxy = proxy_for(f"{scheme}://{authority}")
    if proxy and (not proxy.origin.startswith("http:") or "@" in (proxy.login or "")):
        raise RefusedError(
            "proxy-invalid",
            f"gRPC can reach {authority} only through an http:// proxy, with no @ in its user or "
            "password. Name such a proxy, or add the host to NO_PROXY.",
        )
    return proxy


def _proxy_options(proxy: Address | None) -> Options:
    if proxy is None:
        return [("grpc.enable_http_proxy", 0)]
    login = f"{quote(proxy.login, safe=':')}@" if proxy.login else ""
    return [("grpc.http_proxy", f"http://{login}{_authority_of(proxy)}")]


def _authority_of(proxy: Address) -> str:
    parts = urlsplit(proxy.origin)
    return parts.netloc if parts.port else f"{parts.netloc}:80"


def _certificate_of(authority: str, tls: Tls, proxy: Address | None, deadline: Deadline) -> bytes:
    first = _authority_of(proxy) if proxy else authority
    connection = HTTPSConnection(first, timeout=deadline.remaining(), context=tls.context())
    if proxy:
        login = {"Proxy-Authorization": basic(proxy.login)} if proxy.login else {}
        connection.set_tunnel(authority, headers=login)
    try:
        with closing(connection):
            connection.connect()
            return connection.sock.getpeercert(binary_form=True) or b""
    except (OSError, HTTPException) as error:
        cause = error if isinstance(error, OSError) else OSError("the proxy does not speak HTTP")
        raise connect_error(cause, deadline, f"grpcs://{authority}") from None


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
    names += [str(attribute.value) for attribute in common]
    return next(iter(names), "").replace("*", "any")
