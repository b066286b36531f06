"""Signing a JSON Web Token with PyJWT."""

import warnings
from base64 import urlsafe_b64encode
from typing import Literal

from wirebench_core.errors import RefusedError
from wirebench_core.model.keystores import find_keystore
from wirebench_core.model.send import Send
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject

Algorithm = Literal[
    "HS256", "HS384", "HS512", "RS256", "RS384", "RS512",
    "ES256", "ES384", "ES512", "PS256", "PS384", "PS512",
]  # fmt: skip


def private_key(send: Send, keystore_ref: str) -> bytes:
    return find_keystore(send, keystore_ref).open(send).private_key_pem()


def thumbprints(send: Send, keystore_ref: str) -> JsonObject:
    """The header by which a server such as Entra ID finds the certificate, if the key has one."""
    from cryptography.hazmat.primitives import hashes

    certificates = find_keystore(send, keystore_ref).open(send).certificates
    return {
        name: urlsafe_b64encode(own.fingerprint(algorithm)).decode().rstrip("=")
        for own in certificates[:1]
        for name, algorithm in (("x5t", hashes.SHA1()), ("x5t#S256", hashes.SHA256()))
    }


def signed(
    send: Send, claims: JsonObject, key: str | bytes, algorithm: str, header: JsonObject
) -> str:
    import jwt

    payload = jsontext.encode(claims)
    try:
        # The service chose the key, so a warning that it is short helps nobody here.
        with warnings.catch_warnings(action="ignore"):
            token = jwt.PyJWS().encode(payload, key, algorithm, {**header, "alg": algorithm})
    except (jwt.PyJWTError, ValueError, TypeError, NotImplementedError):
        raise RefusedError(
            "auth-invalid",
            f"Cannot sign a JWT with {algorithm}. HS needs a shared secret, RS and PS an RSA key, "
            "and ES an elliptic-curve key of that size; a header's `kid` must be text.",
        ) from None
    send.conceal(token)
    return token
