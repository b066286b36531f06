"""The errors of requests, urllib3, ssl and the system, translated once."""

import errno
import http.client
import socket
import ssl
from collections.abc import Iterator

from urllib3 import exceptions

from wirebench_core.errors import SendError
from wirebench_core.toolbox.http.connections import Attempt

_EXPIRED_OR_EARLY = (9, 10)
_WRONG_NAME = (62, 64)
_NOT_TLS = ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE", "UNKNOWN_PROTOCOL")
_SET_A_CERTIFICATE = "`wirebench auth set CONTAINER tls --keystore FILE`"


def translate(error: Exception, attempt: Attempt, origin: str) -> SendError:
    """Only the innermost cause is ever quoted: the outer ones repeat the URL with its query."""
    delivered = attempt.delivered
    if attempt.deadline.over:
        return attempt.deadline.error(delivered=delivered)
    causes = list(_causes(error))
    cause = causes[-1]
    said = getattr(cause, "strerror", None) or str(cause)[:200]
    if any(isinstance(each, exceptions.ProxyError) for each in causes) or "Tunnel" in said:
        return SendError(
            "proxy-failed",
            f"Cannot reach {origin} through the proxy: {said}. Check HTTP_PROXY and HTTPS_PROXY, "
            "or add the host to NO_PROXY.",
            delivered=delivered,
        )
    if isinstance(cause, ssl.SSLCertVerificationError):
        return _untrusted(cause, origin)
    if isinstance(cause, ssl.SSLError) and not (delivered and isinstance(cause, ssl.SSLEOFError)):
        return _tls_failure(cause, origin, delivered)
    if not delivered:
        return _unreached(cause, origin, said)
    if any(isinstance(each, exceptions.DecodeError) for each in causes):
        return SendError(
            "invalid-response",
            f"The body from {origin} is not compressed as its Content-Encoding says. "
            "To get it plain, send the header Accept-Encoding: identity.",
        )
    if isinstance(cause, OSError | http.client.IncompleteRead):
        return _closed(origin, attempt.answered)
    # What a server of another protocol says may echo the request, and a cut could split a secret.
    detail = "" if isinstance(cause, http.client.BadStatusLine | ValueError) else f" ({said})"
    return SendError(
        "invalid-response",
        f"The answer from {origin} is not valid HTTP{detail}. Check the scheme and the port.",
    )


def _causes(error: BaseException) -> Iterator[BaseException]:
    yield error
    held = (getattr(error, "reason", None), *error.args, error.__cause__)
    if inner := next((each for each in held if isinstance(each, BaseException)), None):
        yield from _causes(inner)


def _closed(origin: str, answered: bool) -> SendError:
    if answered:
        when, hint = "in the middle of its response", ""
    elif origin.startswith("https:"):
        # Under TLS 1.3, the alert that asks for a certificate is often lost in the reset.
        when = "without a response"
        hint = f" If it wants a client certificate, set one with {_SET_A_CERTIFICATE}."
    else:
        when, hint = "without a response", " If the port expects TLS, use https://."
    return SendError(
        "connection-closed",
        f"{origin} closed the connection {when}. It may have acted on the request; "
        f"check the service's log.{hint}",
    )


def _unreached(cause: BaseException, origin: str, said: str) -> SendError:
    if isinstance(cause, ConnectionRefusedError):
        return SendError(
            "connection-refused",
            f"{origin} refused the connection. Check that the service is up, and its port.",
            delivered=False,
        )
    if isinstance(cause, socket.gaierror):
        return SendError(
            "host-not-found",
            f"Cannot find the host of {origin}: {said}. Check its name, and your network or VPN.",
            delivered=False,
        )
    unbound = getattr(cause, "errno", None) == errno.EADDRNOTAVAIL
    check = "that bindAddress is an address of this machine" if unbound else "your network or VPN"
    return SendError(
        "connection-failed", f"Cannot connect to {origin}: {said}. Check {check}.", delivered=False
    )


def _untrusted(cause: ssl.SSLCertVerificationError, origin: str) -> SendError:
    if cause.verify_code in _WRONG_NAME:
        step = "Use a host name that the certificate lists"
    elif cause.verify_code in _EXPIRED_OR_EARLY:
        step = "Check this machine's clock, or have the certificate renewed"
    else:
        step = "Trust its CA with `wirebench auth set CONTAINER tls --ca FILE` or SSL_CERT_FILE"
    return SendError(
        "tls-untrusted",
        f"The certificate of {origin} is not trusted: {cause.verify_message.rstrip('.')}. {step}. "
        "For a test server, trustInvalid: true or `run --insecure` skips the check.",
        delivered=False,
    )


def _tls_failure(cause: ssl.SSLError, origin: str, delivered: bool) -> SendError:
    reason = getattr(cause, "reason", None) or "the connection was closed"
    if "ALERT" in reason and ("CERTIFICATE" in reason or "UNKNOWN_CA" in reason):
        # Under TLS 1.3 this arrives after the request is written, but the server never reads that.
        return SendError(
            "tls-client-certificate",
            f"{origin} wants a client certificate that it trusts ({reason}). "
            f"Set one with {_SET_A_CERTIFICATE}.",
            delivered=False,
        )
    if reason in _NOT_TLS:
        step = "The port seems not to speak TLS; try http://"
    else:
        step = (
            "The server must offer TLS 1.2 or later. If it wants a client certificate, "
            f"set one with {_SET_A_CERTIFICATE}"
        )
    return SendError(
        "tls-failed", f"TLS with {origin} failed: {reason}. {step}.", delivered=delivered
    )
