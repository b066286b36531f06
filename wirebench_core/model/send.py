"""What the pipeline hands to a protocol for one send."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar

from msgspec import Struct

from wirebench_core.errors import ProjectError
from wirebench_core.model.auth import Auth, Credentials
from wirebench_core.model.contract import Contract, Operation
from wirebench_core.model.exchange import Headers
from wirebench_core.model.files import (
    CachedBytes,
    ContainerFile,
    FileBytes,
    RequestFile,
    Row,
    Transport,
)
from wirebench_core.model.request import Request
from wirebench_core.toolbox.deadline import Deadline

if TYPE_CHECKING:
    import typing_extensions as typing

    from wirebench_core.sending.options import Sending
    from wirebench_core.toolbox.http import HttpRequest, HttpResponse, Tls
    from wirebench_core.workbench import Workbench

    _RequestFile = typing.TypeVar("_RequestFile", bound=RequestFile, default=Any, covariant=True)
    _ContainerFile = typing.TypeVar(
        "_ContainerFile", bound=ContainerFile, default=Any, covariant=True
    )
else:
    _RequestFile, _ContainerFile = TypeVar("_RequestFile"), TypeVar("_ContainerFile")

__all__ = [
    "Additions",
    "Place",
    "Send",
    "expand_headers",
    "is_shared_with",
    "shared_headers",
    "sibling_text",
]

Place = Literal["text", "json", "xml", "url", "url-part"]
"""Where a placeholder's value lands, which decides how it is escaped.

`url` is a whole URL or its start; `url-part` is one segment or query value, left percent-encoded.
"""

_Made = TypeVar("_Made")
_File = TypeVar("_File")


class Additions(Struct, frozen=True, kw_only=True):
    """The answer of `wirebench_before_send`."""

    headers: Headers = ()
    """They travel as the auth's do, so a header that the request sets itself wins."""
    variables: Mapping[str, str] = {}
    """Values for placeholders, laid over the environment's. They are never expanded again."""


class Send(Protocol[_RequestFile, _ContainerFile]):
    """One send. Through it a protocol gets placeholders, secrets, auth, limits and gates.

    Write `Send[YourRequestFile, YourContainerFile]` to have the two `spec` fields typed.
    """

    @property
    def request(self) -> Request[_RequestFile, _ContainerFile]: ...

    @property
    def call(self) -> tuple[Contract, Operation] | None:
        """Set when an operation is called with arguments.

        The protocol then refuses a message that breaks the contract, fills `Exchange.result`,
        and notes where the response departs from the contract.
        """

    @property
    def checks_arguments(self) -> bool:
        """False if a call is to be sent even though it breaks the contract."""

    @property
    def takes_outline(self) -> bool:
        """True if `Exchange.result` will only be shown, and so may be the response's `outline`."""

    @property
    def contract(self) -> Contract | None:
        """The container's contract, if it has one; read at first use."""

    @property
    def endpoint(self) -> str | None:
        """The environment's address for this container, not yet expanded. It beats any other."""

    @property
    def body(self) -> str | None:
        """Text to send, as it is, in place of the saved body."""

    @property
    def origin(self) -> str | None:
        """Where the protocol aimed. It is known by the time that an auth gives its credentials."""

    @property
    def deadline(self) -> Deadline: ...

    @property
    def max_bytes(self) -> int:
        """The most that may be read in response."""

    @property
    def project_folder(self) -> Path: ...

    def expand(self, text: str, place: Place = "text") -> str:
        """Fill the placeholders of a text from the request. A call's text comes back unchanged."""

    def setting(self, text: str, place: Place = "text") -> str:
        """Fill the placeholders of a text from the container, the environment or an auth."""

    def sibling(self, name: str) -> str | None:
        """The text of a file beside the request; None if there is none."""

    def content(self, source: CachedBytes | FileBytes) -> bytes:
        """The bytes of an attachment or a binary body."""

    def load(self, folder: str, file_type: type[_File]) -> list[_File]:
        """Read each YAML file in a folder of the project, such as `wss/outgoing`."""

    def once(self, key: Hashable, make: Callable[[], _Made]) -> _Made:
        """Keep something for later sends, such as a connection, and `close` it at the end."""

    def secret(self, ref: str | None, env: str | None, purpose: str) -> str:
        """Read the secret of an `xRef` and `xEnv` pair, and mask it from now on."""

    def conceal(self, value: str) -> None:
        """Mask from now on a credential that was derived or fetched."""

    def alias(self, alias: str, name: str) -> None:
        """Say that the reply gives the field `name` under another, which is masked as it is."""

    def aim(self, url: str, auth: Auth | None = None) -> Credentials:
        """Pass the gates for an address, and get the credentials for it. `http` calls this.

        `auth` replaces the request's own.
        """

    def tls(self, transport: Transport | None = None) -> "Tls":
        """Whom to trust and which certificate to show. `http` calls this."""

    def http(
        self, request: "HttpRequest", auth: Auth | None = None, transport: Transport | None = None
    ) -> "HttpResponse":
        """Send over HTTP, with auth, cookies, TLS and limits. Headers in `request` beat the auth's.

        `auth` and `transport` replace the request's own.
        """

    def side_request(
        self, request: "HttpRequest", transport: Transport | None = None
    ) -> "HttpResponse":
        """Send what an auth scheme needs first, such as a token request, under this deadline."""

    def side_bench(self) -> "tuple[Workbench, Sending]":
        """For an auth scheme that sends the project's own requests first, as a login does.

        The project chose those, and not the caller, so `--read-only` and `--tools` let them pass.
        They use this send's environment, and are not kept in History.
        """


def sibling_text(send: Send, name: str) -> str:
    """The text of a file that the request names, and cannot be sent without."""
    if (text := send.sibling(name)) is None:
        raise ProjectError(
            "file-not-found",
            f"'{send.request.path}' names {name}, which is not beside it. Restore the file.",
        )
    return text


def is_shared_with(send: Send, text: str) -> bool:
    """Whether a container's text applies. What needs a login is left out where that is off."""
    auth = send.request.auth
    return "#Login#" not in text or auth is None or auth.opens_session(send)


def shared_headers(send: Send) -> list[Row]:
    """The rows that a request gets from its folders and its container."""
    return [row for row in send.request.headers if is_shared_with(send, row.value)]


def expand_headers(send: Send, own: Iterable[Row], shared: Iterable[Row]) -> list[tuple[str, str]]:
    """A request's enabled rows, then those of its container that it does not name in any case."""
    headers: list[tuple[str, str]] = []
    for rows, expand in ((own, send.expand), (shared, send.setting)):
        taken = {name.lower() for name, _ in headers}
        named = ((expand(row.name), row) for row in rows if row.enabled and row.name)
        headers += [(name, expand(row.value)) for name, row in named if name.lower() not in taken]
    return headers
