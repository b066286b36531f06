"""The metadata of a call. Under a name that ends in `-bin`, a value is written as base64."""

import base64
import re

from wirebench_core.errors import RefusedError
from wirebench_core.model.auth import Credentials
from wirebench_core.model.exchange import Headers
from wirebench_core.model.send import Send, expand_headers
from wirebench_grpc.channels import Metadata
from wirebench_grpc.files import GrpcApiFile, GrpcRequestFile

_NAME = re.compile(r"[0-9a-z_.-]+")
_VALUE = re.compile(r"[ -~]*")


def metadata_of(send: Send[GrpcRequestFile, GrpcApiFile], credentials: Credentials) -> Metadata:
    """A call's metadata: the request's rows, the API's, then the auth's. The first name wins."""
    spec = send.request.spec
    api = send.request.container.spec
    nearer = {row.name.lower() for row in send.request.headers if row not in api.headers}
    shared = [row for row in api.metadata if row.name.lower() not in nearer]
    typed = expand_headers(send, spec.metadata, shared)
    return with_credentials(typed, credentials)


def with_credentials(typed: Headers, credentials: Credentials) -> Metadata:
    if credentials.query or credentials.handshake:
        raise RefusedError(
            "unsupported-feature",
            "gRPC carries credentials only as metadata. Use an auth that sets a header, such as "
            "bearer, oauth2, or an api-key with `in: header`.",
        )
    pairs = [(name.lower(), text) for name, text in typed]
    taken = {name for name, _ in pairs}
    pairs += [
        (name.lower(), text) for name, text in credentials.headers if name.lower() not in taken
    ]
    return [(name, _for_wire(name, value.strip(" \t"))) for name, value in pairs]


def as_headers(metadata: Metadata) -> Headers:
    return [
        (name, value if isinstance(value, str) else base64.b64encode(value).decode())
        for name, value in metadata
    ]


def _for_wire(name: str, value: str) -> str | bytes:
    if not _NAME.fullmatch(name):
        raise RefusedError(
            "invalid-header", f"{name!r} cannot name metadata. Use letters, digits and _ . -"
        )
    if name.endswith("-bin"):
        try:
            return base64.b64decode(value + "=" * (-len(value) % 4), validate=True)
        except ValueError:
            raise RefusedError(
                "invalid-header", f"The metadata {name} holds bytes. Write its value as base64."
            ) from None
    if not _VALUE.fullmatch(value):
        raise RefusedError(
            "invalid-header",
            f"The metadata {name} can hold only printable ASCII. For anything else, end its name "
            "in -bin and write the value as base64.",
        )
    return value
