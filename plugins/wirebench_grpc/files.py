"""The keys of `api.yaml` and of a saved request, for the `grpc` kind."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from wirebench_core.model.base import Record
from wirebench_core.model.files import ContainerFile, ContainerTls, RequestFile, Row, Transport
from wirebench_core.toolbox.jsontext import JsonObject

if TYPE_CHECKING:
    from wirebench_core.model.send import Send

KIND = "grpc"

MethodKind = Literal["unary", "server-streaming", "client-streaming", "bidi-streaming"]
ReflectionVersion = Literal["auto", "v1", "v1alpha"]


class Definition(Record, frozen=True, kw_only=True):
    """Where the contract came from."""

    kind: Literal["proto", "reflection"] = "proto"
    source: str = ""
    cache: bool = True
    roots: tuple[str, ...] = ()
    reflection_version: ReflectionVersion = "auto"
    trust_invalid: bool = False


class GrpcApiFile(ContainerFile, frozen=True, kw_only=True):
    target: str = ""
    """`HOST:PORT`, or a URL: `grpcs://` and `https://` turn TLS on."""
    tls: bool | ContainerTls = False  # type: ignore[assignment]
    """Whether to use TLS. A mapping turns it on, and says whom to trust."""
    metadata: tuple[Row, ...] = ()
    """Under a name that ends in `-bin`, the value is base64."""
    definition: Definition | None = None
    """Without it, saved requests ask the server by reflection at their first send."""

    @property
    def trust(self) -> ContainerTls:
        return self.tls if isinstance(self.tls, ContainerTls) else ContainerTls()

    def addresses(self, endpoint: str | None) -> list[str]:
        scheme, _, rest = (endpoint or self.target).removeprefix("dns:///").rpartition("://")
        scheme = scheme.lower().replace("http", "grpc") or ("grpcs" if self.tls else "grpc")
        return [f"{scheme}://{rest}"]

    @property
    def contract_headers(self) -> tuple[Row, ...]:
        return (*self.metadata, *self.headers)


class GrpcRequestFile(RequestFile, frozen=True, kw_only=True):
    service: str
    method: str
    method_kind: MethodKind = "unary"
    """For the reader of the file. The contract decides how a method is called."""
    metadata: tuple[Row, ...] = ()
    """It overrides the container's, and both override the auth's."""
    message: str | None = None
    """The name of a JSON file beside this one: one message, or a list for a client stream."""
    settings: Transport = Transport()

    @property
    def transport(self) -> Transport:
        return self.settings

    @property
    def operation_key(self) -> str:
        return f"{self.service}/{self.method}"

    @property
    def listing(self) -> JsonObject:
        return {"service": self.service, "method": self.method, "methodKind": self.method_kind}

    def consults(self, send: "Send[GrpcRequestFile, GrpcApiFile]") -> Iterable[object]:
        api = send.request.container.spec
        message = self.message and send.sibling(self.message)
        return (send.request.auth, send.endpoint or api.target, api.metadata, message)

    def body_file(self, slug: str) -> str | None:
        return self.message
