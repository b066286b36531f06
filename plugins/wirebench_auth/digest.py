"""Digest auth (RFC 7616). requests' handler lacks SHA-512-256, most `-sess` forms and auth-int."""

import hashlib
import secrets
from typing import Any
from urllib.parse import quote

from requests import PreparedRequest, Response
from requests.utils import parse_dict_header

from wirebench_auth.challenges import ChallengeHandler, challenges, resend
from wirebench_core.errors import SendError
from wirebench_core.toolbox.http import address_of

_HASHES = {
    "MD5": "md5",
    "SHA": "sha1",
    "SHA-256": "sha256",
    "SHA-512": "sha512",
    "SHA-512-256": "sha512_256",
}
_FIRST_USE = "00000001"


class DigestOnChallenge(ChallengeHandler):
    def __init__(self, username: str, password: str) -> None:
        self._username = username
        self._password = password

    def answer(self, response: Response, **_: Any) -> Response:
        """Answer the first challenge that we can, as the server lists its favourite first."""
        offered = [_parameters(challenge) for challenge in challenges(response, "Digest")]
        if not offered:
            return response
        for challenge in offered:
            if _hash_name(challenge) and _qop(challenge) is not None:
                return resend(response, self._authorization(response.request, challenge))
        asked = "; ".join(
            f"algorithm={challenge.get('algorithm', 'MD5')} qop={challenge.get('qop', 'none')}"
            for challenge in offered
        )
        raise SendError(
            "auth-challenge-invalid",
            f"The service asks for a kind of Digest auth that is not supported ({asked}). "
            f"Have it offer one of {', '.join(_HASHES)}, with the qop auth or auth-int.",
        )

    def _authorization(self, request: PreparedRequest, challenge: dict[str, str]) -> str:
        def digest(*parts: str | bytes) -> str:
            data = b":".join(part.encode() if isinstance(part, str) else part for part in parts)
            return hashlib.new(_hash_name(challenge), data, usedforsecurity=False).hexdigest()

        realm, nonce, qop = challenge["realm"], challenge["nonce"], _qop(challenge)
        uri, cnonce = address_of(str(request.url)).target, secrets.token_hex(16)
        is_session = challenge.get("algorithm", "").lower().endswith("-sess")
        secret = digest(self._username, realm, self._password)
        if is_session:
            secret = digest(secret, nonce, cnonce)
        body = request.body if isinstance(request.body, bytes) else b""
        message = digest(str(request.method), uri, *([digest(body)] if qop == "auth-int" else []))
        proof = digest(secret, nonce, *((_FIRST_USE, cnonce, qop) if qop else ()), message)

        if challenge.get("userhash", "").lower() == "true":
            fields = [_quoted("username", digest(self._username, realm)), "userhash=true"]
        elif self._username.isascii() or "charset" not in challenge:
            fields = [_quoted("username", self._username)]
        else:
            fields = [f"username*=UTF-8''{quote(self._username, safe='')}"]
        fields += map(_quoted, ("realm", "nonce", "uri", "response"), (realm, nonce, uri, proof))
        if "opaque" in challenge:
            fields.append(_quoted("opaque", challenge["opaque"]))
        if "algorithm" in challenge:
            fields.append(f"algorithm={challenge['algorithm']}")
        if qop:
            fields += [f"qop={qop}", f"nc={_FIRST_USE}"]
        if qop or is_session:
            fields.append(_quoted("cnonce", cnonce))
        # The name and the realm were hashed as UTF-8, so they must travel as those bytes.
        return f"Digest {', '.join(fields)}".encode().decode("latin-1")


def _parameters(challenge: str) -> dict[str, str]:
    parsed = parse_dict_header(challenge)
    return {name.strip().lower(): value or "" for name, value in parsed.items()}


def _hash_name(challenge: dict[str, str]) -> str:
    """Empty if the algorithm is unknown."""
    return _HASHES.get(challenge.get("algorithm", "MD5").upper().removesuffix("-SESS"), "")


def _qop(challenge: dict[str, str]) -> str | None:
    """Empty if the server names no quality of protection; None if it names only unknown ones."""
    offered = [qop.strip() for qop in challenge.get("qop", "").lower().split(",")]
    return next((qop for qop in ("auth", "auth-int", "") if qop in offered), None)


def _quoted(name: str, value: str) -> str:
    escaped = value.replace("\\", "\\\\").replace('"', '\\"')
    return f'{name}="{escaped}"'
