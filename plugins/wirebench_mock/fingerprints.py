"""Recognises a request that was recorded, without keeping any of its values."""

import hashlib
from collections.abc import Iterator

import msgspec

from wirebench_core.model.mocking import Call, DataService, Service
from wirebench_core.toolbox.jsontext import Json

_encode = msgspec.json.Encoder(decimal_format="number", order="sorted").encode


def fingerprints(service: Service, call: Call) -> Iterator[str]:
    """That of its path and query, and then that of those and its body."""
    if isinstance(service, DataService):
        given = service.given(call)
        yield _digest([given.parameters])
        if given.body is not None:
            yield _digest([given.parameters, given.body])


def _digest(value: Json) -> str:
    return hashlib.sha256(_encode(value)).hexdigest()[:8]
