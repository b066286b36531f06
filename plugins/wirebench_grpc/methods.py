"""What a call must know of a method. It is kept as the operation's `wire`."""

import msgspec

from wirebench_core.model.base import Record
from wirebench_core.model.contract import Operation
from wirebench_grpc.files import MethodKind

STREAM = "messages"
"""The argument that lists what a client streams."""


class Method(Record, frozen=True, kw_only=True):
    service: str
    name: str
    kind: MethodKind
    input: str
    output: str
    argument: str | None
    """The one argument that holds what is sent; None if the arguments are the message itself."""

    @classmethod
    def of(cls, operation: Operation) -> "Method":
        return msgspec.convert(operation.wire, cls)

    @property
    def key(self) -> str:
        return f"{self.service}/{self.name}"

    @property
    def streams_in(self) -> bool:
        return self.kind in ("client-streaming", "bidi-streaming")

    @property
    def streams_out(self) -> bool:
        return self.kind in ("server-streaming", "bidi-streaming")


def kind_of(streams_in: bool, streams_out: bool) -> MethodKind:
    if streams_in:
        return "bidi-streaming" if streams_out else "client-streaming"
    return "server-streaming" if streams_out else "unary"
