"""Schemes that sign in as a user: with a password, or with the system's ticket."""

import sys
from contextlib import suppress

from wirebench_core.errors import RefusedError, missing_extra
from wirebench_core.model.auth import Auth, Credentials
from wirebench_core.model.files import SecretVariable
from wirebench_core.model.send import Send
from wirebench_core.toolbox.http import basic


class Login(Auth, frozen=True, kw_only=True):
    """A file may keep the keys of one of these schemes while it uses another."""

    username: str | None = None
    password_ref: str | None = None
    password_env: SecretVariable | None = None
    domain: str | None = None
    """For NTLM."""
    workstation: str | None = None
    """It is not sent."""
    preemptive: bool | None = None
    """For Basic, `false` waits for the challenge."""

    def login(self, send: Send) -> tuple[str, str]:
        username = send.setting(self.username or "")
        # Some services take a key as the user name, and no password.
        if username and not (self.password_ref or self.password_env):
            return username, ""
        return username, send.secret(self.password_ref, self.password_env, "the password")

    def domain_login(self, send: Send) -> tuple[str, str]:
        username, password = self.login(send)
        if self.domain and "\\" not in username:
            username = f"{send.setting(self.domain)}\\{username}"
        return username, password


class Basic(Login, frozen=True, kw_only=True, tag="basic"):
    def credentials(self, send: Send) -> Credentials:
        username, password = self.login(send)
        if ":" in username:
            raise RefusedError(
                "auth-invalid",
                "Basic auth cannot carry a colon in the user name. Correct `username`.",
            )
        header = basic(f"{username}:{password}")
        send.conceal(header.removeprefix("Basic "))
        if self.preemptive is False:
            from wirebench_auth.challenges import BasicOnChallenge

            return Credentials(handshake=BasicOnChallenge(header))
        return Credentials(headers=(("Authorization", header),))


class Digest(Login, frozen=True, kw_only=True, tag="digest"):
    """MD5, SHA-256, SHA-512-256 and their `-sess` forms, with `auth` or `auth-int`."""

    def credentials(self, send: Send) -> Credentials:
        from wirebench_auth.digest import DigestOnChallenge

        return Credentials(handshake=DigestOnChallenge(*self.login(send)))


class Ntlm(Login, frozen=True, kw_only=True, tag="ntlm"):
    """Over TLS, the answer is bound to the server's certificate. It needs the `ntlm` extra."""

    def credentials(self, send: Send) -> Credentials:
        try:
            from wirebench_auth.ntlm import NtlmOnChallenge
        except ImportError:
            raise missing_extra("unsupported-feature", "NTLM", "ntlm") from None
        return Credentials(handshake=NtlmOnChallenge(*self.domain_login(send)))


class Kerberos(Login, frozen=True, kw_only=True, tag="kerberos"):
    """Your ticket, which is never delegated. Only Windows takes a user and a password."""

    gives_way = True

    spn: str | None = None
    """The service's name, if it is not `HTTP/` and the URL's host."""
    principal: str | None = None
    """Picks one of several tickets."""

    def credentials(self, send: Send) -> Credentials:
        has_password = self.password_ref or self.password_env
        if has_password and sys.platform != "win32":
            raise RefusedError(
                "kerberos-explicit-credentials-unsupported",
                "Only Windows takes a password for Kerberos. Remove it, and run kinit.",
            )
        with suppress(ImportError):
            from wirebench_auth import kerberos

            if kerberos.is_available():
                principal = send.setting(self.principal or self.username or "") or None
                login = self.domain_login(send) if has_password else (principal, None)
                handler = kerberos.Negotiate(send, send.setting(self.spn or ""), *login)
                return Credentials(handshake=handler, unasked=handler.unasked)
        raise missing_extra("kerberos-unavailable", "Kerberos", "kerberos")
