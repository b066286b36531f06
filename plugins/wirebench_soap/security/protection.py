"""One way to meet a WSDL's security policy, and how to tell a user of it."""

import shlex

from msgspec import Struct

from wirebench_soap.security.configurations import SAML_KINDS, Entry, SecuredPart

_WORDS = {
    "timestamp": "a Timestamp",
    "username-token": "a UsernameToken",
    "saml-token": "a SAML token",
    "issued-token": "a token from a WS-Trust service",
    "signature": "a signature",
    "encryption": "encryption",
}
_OPTIONS = {
    "username-token": "--username USER",
    "saml-token": "--saml ASSERTION.xml",
    "signature": "--sign --keystore YOURS.p12",
    "encryption": "--encrypt-for SERVICE.crt",
}


class Protection(Struct, frozen=True, kw_only=True, omit_defaults=True):
    entries: tuple[Entry, ...] = ()
    """The Security header's, with all but the user's names and keys."""
    timestamp_last: bool = False
    https: bool = False
    client_certificate: bool = False
    http_auth: str = ""
    reply_signed: tuple[SecuredPart, ...] = ()
    reply_encrypted: tuple[SecuredPart, ...] = ()
    confirms_signature: bool = False
    unsupported: tuple[str, ...] = ()
    """What it asks for that cannot be done. With any, the rest is left empty."""

    @property
    def needs(self) -> list[str]:
        """What a client must bring, for `diff-contract`."""
        needs = [entry.kind for entry in self.entries] + list(self.unsupported)
        needs += ["client-certificate"] * self.client_certificate
        return [*needs, *filter(None, [self.http_auth])]

    @property
    def signs_or_encrypts(self) -> bool:
        return any(entry.kind in ("signature", "encryption") for entry in self.entries)

    def describe(self, container: str) -> str:
        """What it asks for, and the commands that give what is the user's to give."""
        if self.unsupported:
            return f"{', '.join(self.unsupported)}, which is not supported."
        words = [_WORDS[entry.kind] for entry in self.entries]
        words += ["a signed response"] * bool(self.reply_signed)
        words += ["an encrypted response"] * bool(self.reply_encrypted)
        setups = [f"wss {options}"] if (options := self._options()) else []
        if self.client_certificate:
            words.append("a TLS client certificate")
            setups.append("tls --keystore YOURS.p12")
        if self.http_auth:
            words.append(f"HTTP {self.http_auth} auth")
            setups.append(self.http_auth + " --username USER" * (self.http_auth != "kerberos"))
        commands = "; ".join(f"wirebench auth set {shlex.quote(container)} {s}" for s in setups)
        advice = f"Set it up with: {commands}" if commands else "That is added to each request."
        return f"{', '.join(words)}. {advice}"

    def _options(self) -> str:
        kinds = {entry.kind: entry for entry in self.entries}
        options = [_OPTIONS[kind] for kind in kinds if kind in _OPTIONS]
        if "issued-token" in kinds:
            address = shlex.quote(kinds["issued-token"].sts_url or "URL")
            options += [f"--sts {address}", _OPTIONS["username-token"]]
        if self.reply_signed and "encryption" not in kinds:
            options.append("--verify SERVICE.crt")
        if self.reply_encrypted and "signature" not in kinds:
            options.append("--decrypt --keystore YOURS.p12")
        return " ".join(dict.fromkeys(options))


def family_of(entry: Entry) -> str:
    """A SAML token meets a policy wherever it came from."""
    return "saml-token" if entry.kind in SAML_KINDS else entry.kind
