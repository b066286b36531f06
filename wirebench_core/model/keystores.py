"""`wss/keystores.yaml`: the files of keys and certificates that TLS and signatures use."""

from typing import TYPE_CHECKING, Literal

from wirebench_core.errors import ProjectError, near_names
from wirebench_core.model.base import Record
from wirebench_core.model.files import SecretVariable
from wirebench_core.model.send import Send

if TYPE_CHECKING:
    from wirebench_core.toolbox.keys import Keys

__all__ = ["KEYSTORES_FILE", "find_keystore"]

KEYSTORES_FILE = "wss/keystores.yaml"


class Keystore(Record, frozen=True, kw_only=True):
    """A PEM, DER or PKCS#12 file, with at most one private key."""

    id: str = ""
    name: str = ""
    path: str
    """Absolute, or relative to the project. A private key is best kept outside it."""
    key_path: str | None = None
    """The private key, if it is in a PEM file of its own."""
    type: Literal["pkcs12", "pem"] | None = None
    password_secret_ref: str | None = None
    password_env: SecretVariable | None = None
    default_alias: str | None = None
    """Picks a certificate by its PKCS#12 friendly name or its common name."""

    def open(self, send: Send, password_ref: str | None = None) -> "Keys":
        """`password_ref` names the password if the keystore itself does not."""
        password = None
        if (ref := self.password_secret_ref or password_ref) or self.password_env:
            password = send.secret(ref, self.password_env, f"the keystore {self.path}")
        return read_keys(send, self.path, self.key_path, password)


class KeystoresFile(Record, frozen=True, kw_only=True):
    keystores: tuple[Keystore, ...] = ()


def find_keystore(send: Send, ref: str) -> Keystore:
    """By id, or else by name."""
    stores = [store for file in send.load("wss", KeystoresFile) for store in file.keystores]
    known = {store.name: store for store in stores} | {store.id: store for store in stores}
    if not ref or ref not in known:
        raise ProjectError(
            "keystore-not-found",
            f"{KEYSTORES_FILE} has no keystore '{ref}'. Add one with that id, or name another."
            + near_names(ref, known),
        )
    return known[ref]


def read_keys(
    send: Send, path: str, key_path: str | None = None, password: str | None = None
) -> "Keys":
    from wirebench_core.toolbox import keys

    paths = [send.project_folder / send.setting(each) for each in (path, key_path) if each]
    return keys.read(paths, password)
