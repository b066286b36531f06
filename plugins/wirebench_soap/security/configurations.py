"""The files in `wss/outgoing` and `wss/incoming`."""

from typing import ClassVar, Literal, TypeVar

from wirebench_core.errors import ProjectError, near_names
from wirebench_core.model.base import Record
from wirebench_core.model.files import Head, SecretVariable
from wirebench_core.model.send import Send

PasswordType = Literal["text", "digest", "none"]
KeyIdentifier = Literal[
    "BinarySecurityToken", "IssuerSerial", "SubjectKeyIdentifier", "X509KeyIdentifier", "Thumbprint"
]
Cipher = Literal["aes128-gcm", "aes192-gcm", "aes256-gcm", "aes128-cbc", "aes192-cbc", "aes256-cbc"]


class SecuredPart(Record, frozen=True, kw_only=True):
    """The elements to sign or encrypt."""

    name: str
    namespace: str = ""
    """Empty for any."""
    encode: Literal["Content", "Element"] = "Content"


class Entry(Record, frozen=True, kw_only=True):
    """One step. All kinds share one type, so that a file with a kind we lack still loads."""

    known_kinds: ClassVar = ("timestamp", "username-token", "signature", "encryption")

    kind: str

    # timestamp
    time_to_live_seconds: int = 300
    millisecond_precision: bool = False

    # username-token
    username: str = ""
    password_ref: str | None = None
    password_env: SecretVariable | None = None
    password_type: PasswordType = "text"
    add_nonce: bool = False
    add_created: bool = False

    # signature and encryption
    keystore_ref: str = ""
    alias: str | None = None
    key_identifier_type: KeyIdentifier | None = None
    parts: tuple[SecuredPart, ...] = ()

    # signature
    key_password_ref: str | None = None
    signature_algorithm: Literal["rsa-sha256", "rsa-sha1", "rsa-sha512"] = "rsa-sha256"
    digest_algorithm: Literal["sha256", "sha1", "sha512"] = "sha256"
    canonicalization: Literal["exc-c14n"] = "exc-c14n"
    use_single_certificate: bool = True

    # encryption
    symmetric_algorithm: Cipher = "aes256-gcm"
    key_transport_algorithm: Literal["rsa-oaep", "rsa-1_5"] = "rsa-oaep"


class Outgoing(Head, frozen=True, kw_only=True):
    default_alias: str | None = None
    default_password_ref: str | None = None
    actor: str | None = None
    must_understand: bool = False
    entries: tuple[Entry, ...] = ()


class Incoming(Head, frozen=True, kw_only=True):
    signature_keystore_ref: str | None = None
    """The certificates whose signature is accepted. With it, a response must be signed."""
    decrypt_keystore_ref: str | None = None
    decrypt_key_password_ref: str | None = None
    require_signature: bool | None = None
    require_timestamp: bool = False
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
