"""The ways in which a send fails, worded once for libcurl and for Python's own sockets."""

import errno

from wirebench_core.errors import SendError
from wirebench_core.toolbox.deadline import Deadline

# OpenSSL's codes for a certificate that fails verification.
_EXPIRED_OR_EARLY = (9, 10)
_WRONG_NAME = (62, 64)

_NOT_TLS = ("wrong version number", "record layer failure", "unknown protocol")
_SET_A_CERTIFICATE = "`wirebench auth set CONTAINER tls --keystore FILE`"


def connect_error(error: OSError, deadline: Deadline, origin: str) -> SendError:
    """Name a failure to connect or to set up TLS, as an HTTP send would. Nothing was delivered."""
    import socket
    import ssl

    said = error.strerror or str(error)[:200]
    if deadline.over:
        return deadline.error(delivered=False)
    if isinstance(error, ssl.SSLCertVerificationError):
        is_misnamed = error.verify_code in _WRONG_NAME
        return untrusted(origin, error.verify_message, error.verify_code, is_misnamed=is_misnamed)
    if isinstance(error, ssl.SSLError):
        reason = getattr(error, "reason", None) or "the connection was closed"
        return tls_failed(origin, reason.lower().replace("_", " "))
    if isinstance(error, socket.gaierror):
        return host_not_found(origin, said)
    return unreached(origin, said, error.errno, is_bound=error.errno == errno.EADDRNOTAVAIL)


def host_not_found(origin: str, said: str) -> SendError:
    return SendError(
        "host-not-found",
        f"Cannot find the host of {origin}: {said}. Check its name, and your network or VPN.",
        delivered=False,
    )


def unreached(origin: str, said: str, error_number: int | None, *, is_bound: bool) -> SendError:
    if error_number == errno.ECONNREFUSED:
        return SendError(
            "connection-refused",
            f"{origin} refused the connection. Check that the service is up, and its port.",
            delivered=False,
        )
    check = "that bindAddress is an address of this machine" if is_bound else "your network or VPN"
    return SendError(
        "connection-failed", f"Cannot connect to {origin}: {said}. Check {check}.", delivered=False
    )


def proxy_failed(origin: str, said: str) -> SendError:
    return SendError(
        "proxy-failed",
        f"Cannot reach {origin} through the proxy: {said}. Check HTTP_PROXY and HTTPS_PROXY, "
        "or add the host to NO_PROXY.",
        delivered=False,
    )


def untrusted(origin: str, said: str, verify_code: int, *, is_misnamed: bool) -> SendError:
    if is_misnamed:
        step = "Use a host name that the certificate lists"
    elif verify_code in _EXPIRED_OR_EARLY:
        step = "Check this machine's clock, or have the certificate renewed"
    else:
        step = "Trust its CA with `wirebench auth set CONTAINER tls --ca FILE` or SSL_CERT_FILE"
    return SendError(
        "tls-untrusted",
        f"The certificate of {origin} is not trusted: {said.rstrip('.')}. {step}. "
        "For a test server, trustInvalid: true or `run --insecure` skips the check.",
        delivered=False,
    )


def tls_failed(origin: str, reason: str, *, delivered: bool = False) -> SendError:
    if "alert" in reason and ("certificate" in reason or "unknown ca" in reason):
        return SendError(
            "tls-client-certificate",
            f"{origin} wants a client certificate that it trusts ({reason}). "
            f"Set one with {_SET_A_CERTIFICATE}.",
            # Under TLS 1.3 this comes after the request is written, but the server never reads it.
            delivered=False,
        )
    if any(sign in reason for sign in _NOT_TLS):
        step = "The port seems not to speak TLS; try http://"
    else:
        step = (
            "The server must offer TLS 1.2 or later. If it has only old ciphers, set "
            "`tls: {legacyCiphers: true}` in the container's file. If it wants a client "
            f"certificate, set one with {_SET_A_CERTIFICATE}"
        )
    return SendError(
        "tls-failed", f"TLS with {origin} failed: {reason}. {step}.", delivered=delivered
    )


def closed(origin: str, *, answered: bool = False, is_large: bool = False) -> SendError:
    when = "in the middle of its response" if answered else "without a response"
    hint = " It may have found the body too large." if is_large else ""
    if not answered and origin.startswith("https:"):
        # Under TLS 1.3, the alert that asks for a certificate is often lost in the reset.
        hint += f" If it wants a client certificate, set one with {_SET_A_CERTIFICATE}."
    elif not answered:
        hint += " If the port expects TLS, use https://."
    return SendError(
        "connection-closed",
        f"{origin} closed the connection {when}. It may have acted on the request; "
        f"check the service's log.{hint}",
    )


def undecodable(origin: str, coding: str, said: str) -> SendError:
    named = f" as '{coding}'" if coding else ""
    cause = said or "more follows the end of the data"
    return SendError(
        "invalid-response",
        f"The body from {origin} cannot be decoded{named}: {cause}. "
        "To get it plain, send the header Accept-Encoding: identity.",
    )


def headers_too_large(origin: str) -> SendError:
    return SendError(
        "invalid-response",
        f"The headers from {origin} are over 300 KiB, or one is over 100 KiB. "
        "Have the service send less, such as fewer cookies.",
    )


def not_http(origin: str, said: str) -> SendError:
    return SendError(
        "invalid-response",
        f"The answer from {origin} is not valid HTTP ({said}). Check the scheme and the port.",
    )
