"""The files in `wss/outgoing` and `wss/incoming`."""

from typing import Annotated, ClassVar, Literal, TypeVar

from msgspec import Meta

from wirebench_core.errors import ProjectError, near_names
from wirebench_core.model.base import Record
from wirebench_core.model.files import Head, SecretVariable
from wirebench_core.model.send import Send

PasswordType = Literal["text", "digest", "none"]
KeyIdentifier = Literal[
    "BinarySecurityToken",
    "IssuerSerial",
    "SubjectKeyIdentifier",
    "X509KeyIdentifier",
    "Thumbprint",
    "saml-token",
]
SignatureAlgorithm = Literal["rsa-sha256", "rsa-sha1", "rsa-sha512"]
Seconds = Annotated[int, Meta(ge=0, le=10**9)]
Cipher = Literal["aes256-gcm", "aes192-gcm", "aes128-gcm", "aes128-cbc", "aes192-cbc", "aes256-cbc"]

SAML_KINDS = ("saml-token", "issued-token")


class SecuredPart(Record, frozen=True, kw_only=True):
    """The elements to sign or encrypt."""

    name: str = ""
    namespace: str = ""
    """Empty for any."""
    encode: Literal["Content", "Element"] = "Content"
    path: str = ""
    """In place of a name, an ElementPath from the Envelope. It need not match anything."""
    token: bool = False
    """The SAML token, which is signed through the STR transform."""

    def __post_init__(self) -> None:
        if not (self.name or self.path or self.token):
            raise ValueError("The key 'name' is missing")


BODY = SecuredPart(name="Body")


class SamlAttribute(Record, frozen=True, kw_only=True):
    name: str
    name_format: str | None = None
    values: tuple[str, ...] = ()


class SigningKey(Record, frozen=True, kw_only=True):
    keystore_ref: str = ""
    alias: str | None = None
    key_password_ref: str | None = None
    signature_algorithm: SignatureAlgorithm = "rsa-sha256"


class StsCredential(Record, frozen=True, kw_only=True):
    """How to sign in to a token service."""

    known_kinds: ClassVar = ("username", "certificate")

    kind: str
    """`username`, which needs HTTPS, or `certificate`."""
    username: str = ""
    password_ref: str | None = None
    password_env: SecretVariable | None = None
    keystore_ref: str = ""
    alias: str | None = None
    key_password_ref: str | None = None


class Entry(Record, frozen=True, kw_only=True):
    """One step. All kinds share one type, so that a file with a kind we lack still loads.

    An algorithm or a type that is left out is the policy's, or else the first of its list.
    """

    known_kinds: ClassVar = ("timestamp", "username-token", "signature", "encryption", *SAML_KINDS)

    kind: str
    """`timestamp`, `username-token`, `signature`, `encryption`, `saml-token` or `issued-token`."""

    # timestamp
    time_to_live_seconds: int = 300
    """For a `timestamp`. With 0, it never expires."""
    millisecond_precision: bool = False

    # username-token
    username: str = ""
    """For a `username-token`. A digest always has a nonce and a time."""
    password_ref: str | None = None
    password_env: SecretVariable | None = None
    password_type: PasswordType | None = None
    add_nonce: bool = False
    add_created: bool = False

    # signature and encryption
    keystore_ref: str = ""
    """For a `signature`, your key. For an `encryption`, the service's certificate."""
    alias: str | None = None
    key_identifier_type: KeyIdentifier | None = None
    """By default `BinarySecurityToken` in a signature, and `IssuerSerial` in an encryption."""
    parts: tuple[SecuredPart, ...] = ()
    """By default the Body, the Timestamp and the WS-Addressing headers are signed, and the Body's
    content is encrypted.
    """

    # signature
    key_password_ref: str | None = None
    signature_algorithm: SignatureAlgorithm | None = None
    digest_algorithm: Literal["sha256", "sha1", "sha512"] | None = None
    canonicalization: Literal["exc-c14n"] = "exc-c14n"
    use_single_certificate: bool = True

    # encryption
    symmetric_algorithm: Cipher | None = None
    key_transport_algorithm: Literal["rsa-oaep", "rsa-1_5"] | None = None

    # saml-token, as given
    source: Literal["form", "xml"] | None = None
    """For a `saml-token`: `xml` sends `xml` or `file`, and `form` builds one from the keys that
    follow them.
    """
    xml: str | None = None
    file: str | None = None
    expand_properties: bool = False
    """Fill placeholders in `xml`, so that `${secret:token}` keeps it out of the project."""

    # saml-token, as built
    version: Literal["2.0", "1.1"] | None = None
    issuer: str = ""
    subject: str = ""
    subject_format: str | None = None
    confirmation: Literal["bearer", "holder-of-key", "sender-vouches"] = "bearer"
    audience: str | None = None
    lifetime_seconds: Seconds = 300
    authn_context: str | None = None
    attributes: tuple[SamlAttribute, ...] = ()
    sign: SigningKey | None = None

    # saml-token and issued-token
    proof_keystore_ref: str | None = None
    """For `holder-of-key` and `public-key`.

    Sign with that key, and with `keyIdentifierType: saml-token`.
    """
    proof_alias: str | None = None

    # issued-token
    sts_url: str = ""
    """For an `issued-token`, as are the keys that follow.

    The token is kept in memory until shortly before it expires.
    """
    soap_version: Literal["1.1", "1.2"] = "1.2"
    trust_version: Literal["1.3", "2005-02"] | None = None
    applies_to: str | None = None
    """By default, the endpoint."""
    token_type: Literal["2.0", "1.1"] | None = None
    key_type: Literal["bearer", "public-key"] | None = None
    requested_lifetime_seconds: Seconds = 0
    claims: str | None = None
    tls_keystore_ref: str | None = None
    credential: StsCredential | None = None


class Outgoing(Head, frozen=True, kw_only=True):
    default_alias: str | None = None
    default_password_ref: str | None = None
    actor: str | None = None
    must_understand: bool = False
    entries: tuple[Entry, ...] = ()
    """Tokens are added first. Signatures and encryption follow in this order."""


class Incoming(Head, frozen=True, kw_only=True):
    signature_keystore_ref: str | None = None
    """The signer's certificate, or the CA that directly issued it.

    With it, a response must be signed.
    """
    decrypt_keystore_ref: str | None = None
    """Your private key."""
    decrypt_key_password_ref: str | None = None
    require_signature: bool | None = None
    """`false` accepts unsigned responses too. A bad signature still fails."""
    require_timestamp: bool = False
    """Require a signed Timestamp. One that is present is always checked."""
    timestamp_skew_seconds: int = 300

    def __post_init__(self) -> None:
        if self.require_signature and not self.signature_keystore_ref:
            raise ValueError("requireSignature needs a signatureKeystoreRef to check against")


_Configuration = TypeVar("_Configuration", Outgoing, Incoming)


def find(send: Send, file_type: type[_Configuration], ref: str) -> _Configuration:
    """By id, or else by name."""
    folder = "wss/outgoing" if file_type is Outgoing else "wss/incoming"
    loaded = send.load(folder, file_type)
    known = {file.name: file for file in loaded} | {file.id: file for file in loaded}
    if ref not in known:
        raise ProjectError(
            "wss-config-not-found",
            f"No file in {folder} has the id '{ref}'. Add one, or name another."
            + near_names(ref, known),
        )
    return known[ref]
