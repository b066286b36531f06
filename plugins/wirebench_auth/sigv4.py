"""AWS Signature Version 4. botocore has it too, but weighs more than all of Wirebench."""

import hmac
import time
from collections.abc import Callable
from hashlib import sha256
from typing import cast
from urllib.parse import quote, unquote_to_bytes

from msgspec import Struct
from requests import PreparedRequest
from requests.auth import AuthBase

from wirebench_core.model.exchange import Headers
from wirebench_core.toolbox.http import HttpRequest, address_of, to_wire

_ALGORITHM = "AWS4-HMAC-SHA256"
_S3 = ("s3", "s3-object-lambda", "s3-outposts", "s3express")
_WANT_BODY_HASH = (*_S3, "aoss", "glacier")
_BODY_HASH = "x-amz-content-sha256"
_SIGNED = ("host", "content-type", "content-md5")
"""With every `x-amz-` header. A proxy may change any other."""


class Signer(Struct, frozen=True):
    region: str
    service: str
    key_id: str
    key: str
    token: str
    conceal: Callable[[str], None]

    @property
    def is_for_s3(self) -> bool:
        return self.service in _S3

    def headers(self, request: HttpRequest) -> Headers:
        own = {name.lower(): value for name, value in request.headers}
        if "authorization" in own:
            return ()
        moment = own.get("x-amz-date") or _now()
        body_hash = own.get(_BODY_HASH) or sha256(request.body or b"").hexdigest()
        wanted = {
            "X-Amz-Date": moment,
            "X-Amz-Security-Token": self.token,
            "X-Amz-Content-Sha256": body_hash if self.service in _WANT_BODY_HASH else "",
        }
        added = [(name, text) for name, text in wanted.items() if text and name.lower() not in own]
        signed = _signed_headers([*request.headers, *added])
        signature = self._signature(request.method, request.url, signed, body_hash, moment)
        proof = (
            f"{_ALGORITHM} Credential={self.key_id}/{self._scope(moment)}, "
            f"SignedHeaders={';'.join(signed)}, Signature={signature}"
        )
        return [*added, ("Authorization", proof)]

    def url(self, request: HttpRequest, seconds: int) -> str:
        moment, signed = _now(), _signed_headers(request.headers)
        fields = {
            "X-Amz-Algorithm": _ALGORITHM,
            "X-Amz-Credential": f"{self.key_id}/{self._scope(moment)}",
            "X-Amz-Date": moment,
            "X-Amz-Expires": str(seconds),
            "X-Amz-SignedHeaders": ";".join(signed),
            "X-Amz-Security-Token": self.token,
        }
        address = address_of(request.url).with_query(pair for pair in fields.items() if pair[1])
        # S3 takes no other value in a signed URL.
        body_hash = (
            "UNSIGNED-PAYLOAD" if self.is_for_s3 else sha256(request.body or b"").hexdigest()
        )
        signature = self._signature(request.method, address.url, signed, body_hash, moment)
        return address.with_query([("X-Amz-Signature", signature)]).url

    def _scope(self, moment: str) -> str:
        return f"{moment[:8]}/{self.region}/{self.service}/aws4_request"

    def _signature(
        self, method: str, url: str, headers: dict[str, str], body_hash: str, moment: str
    ) -> str:
        path, _, query = address_of(url).target.partition("?")
        lines = [
            method,
            _s3_path(path) if self.is_for_s3 else _path(path),
            _query(query),
            *(f"{name}:{value}" for name, value in headers.items()),
            "",
            ";".join(headers),
            body_hash,
        ]
        digest = sha256(b"\n".join(map(to_wire, lines))).hexdigest()
        key, scope = f"AWS4{self.key}".encode(), self._scope(moment)
        for part in (*scope.split("/"), "\n".join([_ALGORITHM, moment, scope, digest])):
            key = hmac.digest(key, part.encode(), "sha256")
        self.conceal(key.hex())
        return key.hex()


class UrlWriter(AuthBase):
    """Only a handler of requests may change the URL. With `seconds`, the signature goes there."""

    def __init__(self, signer: Signer, seconds: int | None = None) -> None:
        self._signer = signer
        self._seconds = seconds

    def __call__(self, request: PreparedRequest) -> PreparedRequest:
        if self._signer.is_for_s3:
            # Some stores sign a key as it was sent, and others encode it anew. Now both agree.
            address = address_of(str(request.url))
            path, mark, query = address.target.partition("?")
            request.url = address.origin + _s3_path(path) + mark + query
        if self._seconds:
            headers = cast(Headers, list(request.headers.items()))
            body = cast(bytes | None, request.body)
            final = HttpRequest(str(request.method), str(request.url), headers, body)
            request.url = self._signer.url(final, self._seconds)
        return request


def _now() -> str:
    return time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())


def _signed_headers(headers: Headers) -> dict[str, str]:
    values: dict[str, list[str]] = {}
    for name, value in headers:
        if (name := name.lower()) in _SIGNED or name.startswith("x-amz-"):
            values.setdefault(name, []).append(" ".join(value.split()))
    return {name: ",".join(values[name]) for name in sorted(values)}


def _path(path: str) -> str:
    """Without dot segments and empty ones, and encoded a second time."""
    segments: list[str] = []
    for segment in path.split("/"):
        if segment == "..":
            del segments[-1:]
        elif segment not in ("", "."):
            segments.append(segment)
    return quote("/" + "/".join(segments) + "/" * bool(segments and path.endswith("/")))


def _s3_path(path: str) -> str:
    """An object's key, encoded once. Its dots and slashes are a part of its name."""
    return quote(unquote_to_bytes(path))


def _query(query: str) -> str:
    def strict(text: str) -> str:
        return quote(unquote_to_bytes(text.replace("+", " ")), safe="")

    fields = (field.partition("=") for field in query.split("&") if field)
    return "&".join(map("=".join, sorted((strict(name), strict(text)) for name, _, text in fields)))
