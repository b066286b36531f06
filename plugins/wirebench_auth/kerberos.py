"""Kerberos over HTTP (RFC 4559), with the ticket that the system holds."""

import sys
import threading
from base64 import b64decode, b64encode
from concurrent.futures import Future, wait
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

import spnego
from requests import Response
from spnego.channel_bindings import GssChannelBindings

from wirebench_auth.challenges import ChallengeHandler, challenges, offered, resend
from wirebench_auth.channel_binding import channel_bindings
from wirebench_core.errors import SendError, WirebenchError
from wirebench_core.model.exchange import Headers
from wirebench_core.model.send import Send
from wirebench_core.toolbox.http import address_of

_POLL_SECONDS = 0.05


def is_available() -> bool:
    """pyspnego alone has only NTLM, except on Windows."""
    return sys.platform == "win32" or all(map(find_spec, ("gssapi", "krb5")))


class Negotiate(ChallengeHandler):
    """It never falls back to NTLM, and never lets the service act in the user's name."""

    def __init__(self, send: Send, spn: str, username: str | None, password: str | None) -> None:
        self._send = send
        self._username = username
        self._password = password
        if "/" in spn:
            service, _, host = spn.partition("@")[0].partition("/")
        else:
            service, _, host = spn.rpartition("@")
        self._service = service or "HTTP"
        self._host = host or address_of(send.origin or "").host

    def unasked(self) -> Headers:
        return (("Authorization", self._start(None)[1]),)

    def answer(self, response: Response, **_: Any) -> Response:
        if not challenges(response, "Negotiate") or "Authorization" in response.request.headers:
            return response
        client, header = self._start(channel_bindings(response.raw.certificate))
        response = resend(response, header)
        proof = next(filter(None, offered(response, "Negotiate")), None)
        try:
            if proof:
                client.step(b64decode(proof))
        except (spnego.exceptions.SpnegoError, ValueError) as error:
            if response.status_code != 401:
                raise SendError(
                    "kerberos-mutual-auth-failed",
                    f"{self._send.origin} did not prove that it is {self._spn}, so its response is "
                    "not used. It has seen the request. Check `spn`, and the address.",
                ) from None
            if "skew" in str(error).lower():
                raise self._failure(error) from None
            proof = None
        if response.status_code == 401 and not proof:
            raise SendError(
                "kerberos-rejected",
                f"{self._send.origin} turned down the ticket for {self._spn}. Check that the "
                "service runs under that name (`spn`), and that no proxy ends TLS before it.",
            )
        return response

    @property
    def _spn(self) -> str:
        return f"{self._service}/{self._host}"

    def _start(self, bindings: GssChannelBindings | None) -> tuple[spnego.ContextProxy, str]:
        """The system's call to the KDC takes no timeout, so another thread waits for it."""
        started: Future[tuple[spnego.ContextProxy, bytes]] = Future()

        def start() -> None:
            try:
                client = spnego.client(
                    self._username,
                    self._password,
                    hostname=self._host,
                    service=self._service,
                    channel_bindings=bindings,
                    context_req=spnego.ContextReq.mutual_auth,
                    protocol="kerberos",
                )
                started.set_result((client, client.step() or b""))
            except Exception as error:
                started.set_exception(self._failure(error))

        threading.Thread(target=start, daemon=True).start()
        while not wait([started], _POLL_SECONDS).done:
            if self._send.deadline.over:
                raise self._send.deadline.error(delivered=False)
        client, ticket = started.result()
        self._send.conceal(token := b64encode(ticket).decode())
        return client, f"Negotiate {token}"

    def _failure(self, error: Exception) -> WirebenchError:
        cause = str(getattr(error, "base_error", None) or error)
        with suppress(IndexError):
            cause = cause.rsplit("Minor", 1)[1].partition(": ")[2] or cause
        said = cause.lower()
        if "skew" in said or "time and/or date" in said:
            return SendError(
                "kerberos-clock-skew",
                "This computer's clock is too far from the realm's. Set the time.",
                delivered=False,
            )
        if ("server" in said and "not found" in said) or "target is unknown" in said:
            return SendError(
                "kerberos-unknown-spn",
                f"The realm knows no service {self._spn}. Set `spn` to the name that it runs "
                "under, or use its full host name in the address.",
                delivered=False,
            )
        if any(word in said for word in ("credential", "cache", "ticket expired")):
            return SendError(
                "kerberos-no-credentials",
                f"You have no valid Kerberos ticket ({cause}). Run kinit, or sign in again.",
                delivered=False,
            )
        return SendError(
            "kerberos-failed",
            f"Cannot get a ticket for {self._spn}: {cause}. Check krb5.conf and the KDC.",
            delivered=False,
        )
