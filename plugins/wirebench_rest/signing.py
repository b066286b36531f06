"""Signs a webhook as its sender would, so that the service under test accepts it."""

import base64
import hmac
import time
import uuid
from functools import partial
from typing import TYPE_CHECKING, Literal

from msgspec.structs import replace

from wirebench_core.errors import RefusedError
from wirebench_core.model.auth import Auth, Credentials
from wirebench_core.model.base import Record
from wirebench_core.model.exchange import Headers
from wirebench_core.model.files import SecretVariable

if TYPE_CHECKING:
    from wirebench_core.model.send import Send
    from wirebench_core.toolbox.http import HttpRequest


class _Scheme(Record, frozen=True, kw_only=True, tag_field="kind"):
    tolerance_sec: int = 300
    """For the receiver to apply."""


class Hmac(_Scheme, frozen=True, kw_only=True, tag="hmac"):
    """Sends an HMAC of the body in `header`."""

    algorithm: Literal["sha1", "sha256", "sha512"] = "sha256"
    encoding: Literal["hex", "base64"] = "hex"
    header: str
    prefix: str = ""

    def headers(self, secret: str, body: bytes) -> Headers:
        digest = hmac.digest(secret.encode(), body, self.algorithm)
        text = digest.hex() if self.encoding == "hex" else base64.b64encode(digest).decode()
        return [(self.header, self.prefix + text)]


class Timestamped(_Scheme, frozen=True, kw_only=True, tag="timestamped"):
    """Sends `t=SECONDS,v1=HEX` in `header`: the HMAC-SHA256 of `SECONDS.BODY`."""

    header: str

    def headers(self, secret: str, body: bytes) -> Headers:
        now = int(time.time())
        digest = hmac.digest(secret.encode(), b"%d.%b" % (now, body), "sha256")
        return [(self.header, f"t={now},v1={digest.hex()}")]


class Standard(_Scheme, frozen=True, kw_only=True, tag="standard"):
    """The Standard Webhooks specification."""

    def headers(self, secret: str, body: bytes) -> Headers:
        try:
            key = base64.b64decode(secret.removeprefix("whsec_").rstrip("=") + "==")
        except ValueError:
            raise RefusedError(
                "invalid-input", "A Standard Webhooks secret is whsec_ and base64. Correct it."
            ) from None
        message, now = f"msg_{uuid.uuid4().hex}", int(time.time())
        digest = hmac.digest(key, f"{message}.{now}.".encode() + body, "sha256")
        return [
            ("webhook-id", message),
            ("webhook-timestamp", str(now)),
            ("webhook-signature", f"v1,{base64.b64encode(digest).decode()}"),
        ]


class Signing(Record, frozen=True, kw_only=True):
    mode: Literal["none", "sign"] = "sign"
    scheme: Hmac | Timestamped | Standard | None = None
    secret_ref: str | None = None
    secret_env: SecretVariable | None = None

    def __post_init__(self) -> None:
        if self.mode == "sign" and self.scheme is None:
            raise ValueError("'signing' needs a 'scheme', or 'mode: none'")


class Signed(Auth, frozen=True, kw_only=True, tag="signed"):
    """An auth, with a signature of the final body beside it."""

    auth: Auth
    signing: Signing

    def credentials(self, send: "Send") -> Credentials:
        given, signing = self.auth.credentials(send), self.signing
        secret = send.secret(signing.secret_ref, signing.secret_env, "the webhook's signature")
        return replace(given, sign=partial(self._sign, given, secret))

    def _sign(self, given: Credentials, secret: str, request: "HttpRequest") -> Headers:
        assert self.signing.scheme is not None
        own = given.sign(request) if given.sign else ()
        return [*own, *self.signing.scheme.headers(secret, request.body or b"")]
