"""The keys that project files share. A protocol subclasses these to add its own.

The kernel reads a file by its type: it names the line of a wrong value, reports unknown keys,
and keeps the text of an unquoted value in a string field. A `ValueError` from `__post_init__`
is reported in the same way. A type may list keys to pass over in the class variable `ignored_keys`.
"""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Annotated, TypeAlias

from msgspec import Meta, Struct

from wirebench_core.model.auth import Auth
from wirebench_core.model.base import Record
from wirebench_core.model.checks import Assertion
from wirebench_core.model.containers import Layout, UpdateRules
from wirebench_core.toolbox.http import HttpRequest, HttpResponse
from wirebench_core.toolbox.jsontext import Json, JsonObject

if TYPE_CHECKING:
    from wirebench_core.model.contract import Contract
    from wirebench_core.model.send import Send

__all__ = [
    "CachedBytes",
    "ContainerFile",
    "ContainerTls",
    "FileBytes",
    "FolderFile",
    "Head",
    "InterfaceFile",
    "OperationFolder",
    "Protocol",
    "RequestFile",
    "Row",
    "SecretVariable",
    "SingleContainer",
    "Transport",
]

SecretVariable = Annotated[str, Meta(pattern=r"^[A-Z][A-Z0-9_]*$")]
"""The type of an `x_env` field: what follows `WIREBENCH_SECRET_`."""

AskForContract: TypeAlias = Callable[
    [str, HttpResponse, Callable[[HttpRequest], HttpResponse]], HttpResponse | None
]


class Head(Record, frozen=True, kw_only=True):
    """What names and orders a file. `name` defaults to the file's own."""

    id: str = ""
    """What other files refer to it by.

    A project's id names its History, which then follows a moved folder.
    """
    name: str = ""
    order: int | None = None
    """Siblings sort by this, and then by name. Those without one are last."""
    description: str | None = None


class Row(Record, frozen=True, kw_only=True):
    """A header, parameter or form field."""

    name: str
    value: str = ""
    """In a query, an empty value sends the bare name."""
    enabled: bool = True
    description: str | None = None


class CachedBytes(Record, frozen=True, kw_only=True, tag_field="kind", tag="cache"):
    """Bytes in the project's `attachments` folder."""

    sha256: Annotated[str, Meta(pattern=r"^[0-9a-f]{64}$")]


class FileBytes(Record, frozen=True, kw_only=True, tag_field="kind", tag="path"):
    """Bytes in a file, relative to the project's resource root."""

    path: str


class ItemFile(Head, frozen=True, kw_only=True):
    """What a request, a folder and a container all take."""

    auth: Auth | None = None
    """Of a request, its folders and its container, the nearest one that has it wins."""
    scripts: Json = None
    """Scripts that run on every send, the outermost first."""


class FolderFile(ItemFile, frozen=True, kw_only=True):
    headers: tuple[Row, ...] = ()
    """For each request in it. Of two with one name, the nearer to the request wins."""

    def hand_down(self, request: "RequestFile") -> "RequestFile":
        """A request in it, with what a protocol's own keys here give it. Inner folders go first."""
        return request


class ContainerTls(Record, frozen=True, kw_only=True):
    """Whom a container's requests trust, and which client certificate they show."""

    ca_file: str | None = None
    """A private CA to trust, beside the usual ones."""
    keystore_ref: str | None = None
    """The keystore with the client certificate. Its other certificates are trusted."""
    trust_invalid: bool = False
    """Skip verification."""
    legacy_ciphers: bool = False
    """Also offer TLS 1.2 ciphers with RSA key exchange or SHA-1, and accept 1024-bit keys.

    TLS 1.0 and 1.1 are never used. It has no effect on gRPC.
    """
    http2: bool = True
    """Offer HTTP/2.

    A send that shows a client certificate or answers a challenge always uses HTTP/1.1, as does
    `http://`.
    """


class ContainerFile(FolderFile, frozen=True, kw_only=True):
    """`api.yaml` or `interface.yaml`."""

    kind: str = ""
    """The protocol. An API is `rest` unless this says otherwise."""
    tls: ContainerTls = ContainerTls()

    @property
    def trust(self) -> ContainerTls:
        """A protocol whose files give `tls` another form says here what it means."""
        return self.tls

    def can_go_without(self, variable: str) -> bool:
        """Whether its requests are still sent while the secret of this `xEnv` key is unset."""
        return False

    def addresses(self, endpoint: str | None) -> list[str]:
        """The URLs that its auth is meant for, not yet expanded. `endpoint` is the environment's.

        An import and a person's login send credentials to these origins alone. So leave out any
        that an update of the contract can add.
        """
        return [endpoint] if endpoint else []

    @property
    def contract_headers(self) -> tuple[Row, ...]:
        """The headers that go with its auth when its contract is fetched."""
        return self.headers


class OperationFolder(Record, frozen=True, kw_only=True):
    """A row of an interface's `operations`. Its `slug` is the operation's key."""

    name: str
    slug: str = ""
    order: int | None = None


class InterfaceFile(ContainerFile, frozen=True, kw_only=True):
    """A container that groups its requests by operation, not in free folders.

    Its layout is the one named `interface`, which a plugin supplies.
    """

    operations: tuple[OperationFolder, ...] = ()


class Transport(Record, frozen=True, kw_only=True):
    """The settings of a request that the pipeline applies, whatever the protocol calls them."""

    timeout_ms: int | None = None
    """The deadline of the whole send."""
    max_size_bytes: int | None = None
    """The most to receive, after decompression."""
    follow_redirects: bool | None = None
    """Unset, a redirect is followed within the origin.

    `true` also follows it to another origin, unless the body would go too. That origin gets no
    auth, cookie or client certificate, and only the headers `Accept*`, `Range` and `User-Agent`.
    """
    max_redirects: int | None = None
    keep_body_on_redirect: bool | None = None
    """Post again after a 301 or a 302.

    Otherwise a 302 makes a POST a GET, and a 301, or a 302 that only changes the last `/`, is a
    failure.
    """
    trust_invalid: bool | None = None
    """Skip TLS verification, whatever the container says."""
    ssl_keystore_ref: str | None = None
    """The keystore with the client certificate, in place of the container's."""
    bind_address: str | None = None
    """The local address to send from."""
    send_cookies: bool | None = None
    """Share a run's cookie jar, which starts empty in each iteration.

    The container's requests then stay in order, in one job and one shard. A step uses its
    sequence's jar unless this is `false`.
    """
    escape_properties: bool | None = None
    """`false` puts a placeholder's value in unescaped, unless it came from a response."""


class RequestFile(ItemFile, frozen=True, kw_only=True):
    """`<slug>.request.yaml`."""

    kind: str = ""
    assertions: tuple[Assertion, ...] = ()
    tags: tuple[str, ...] = ()
    """For `run --tag` and `--skip-tag`."""
    repeatable: bool | None = None
    """Whether `--retry` may send it again after it may have had an effect.

    By default, only GET, HEAD, OPTIONS, TRACE and QUERY may be.
    """
    orphaned: bool = False
    """Set by `import --update` while the contract lacks its operation."""
    sample_digest: str = ""
    """Written by `import`, so that `run` can tell a sample that nobody has edited.

    An imported file without it counts as a sample if it asserts nothing, and either holds no word
    that a new sample lacks, or its contract was since replaced.
    """

    @property
    def transport(self) -> Transport:
        return Transport()

    @property
    def safe(self) -> bool:
        """The protocol itself says that sending this changes nothing."""
        return False

    @property
    def operation_key(self) -> str | None:
        """The operation that it calls. In an interface, the request's folder says that instead."""
        return None

    def keeps_to_operation(self, *, body_is_replaced: bool) -> bool:
        """Whether it calls its own operation, for `--tools`. By default a body can pick one."""
        return not body_is_replaced

    def operation_at(self, url: str, own_url: str, contract: "Contract") -> str | None:
        """The operation that it calls if sent to `url` in place of `own_url`; None if unknown.

        Under `--tools`, a link to a next page is followed only to a selected operation.
        """
        return None

    def tied_to(self, key: str) -> JsonObject:
        """The fields that make `operation_key` another key. Needed with `Operation.route`."""
        return {}

    @property
    def listing(self) -> JsonObject | None:
        """Its own row in `operations`, used when the container has no contract; None for no row."""
        return {}

    def consults(self, send: "Send") -> Iterable[object]:
        """All that a send reads besides this file: auth, address, settings and sibling texts.

        `secrets list` searches their strings and Structs, so leave placeholders unexpanded.
        """
        return (send.request.auth, send.endpoint)

    @property
    def saved_examples(self) -> Json:
        """The responses that were saved with it, as the desktop app writes them, for a mock."""
        return None

    def body_file(self, slug: str) -> str | None:
        """The sibling file that the `body` of a send replaces."""
        return None


class SingleContainer(Struct, frozen=True):
    """A container that a project has at most once, at its top, as `SLUG/SLUG.yaml`."""

    slug: str
    container_file: type[ContainerFile]
    layout: Layout = Layout()


class Protocol(Record, frozen=True, kw_only=True):
    """The answer of `wirebench_protocol`: a kind of container, and the types of its files."""

    kind: str
    container_file: type[ContainerFile]
    request_file: type[RequestFile]
    assumed: bool = False
    """It is the kind of a container of its layout whose file leaves `kind` out."""
    goldens: bool = True
    """False if its responses cannot be compared with a golden."""
    suffixes: tuple[str, ...] = ()
    """Of its contracts' files, in lower case. Only such a file is read from a nearby folder."""
    api_version: int = 1
    """The version of the plugin API that it was written for."""
    own_layout: Layout | None = None
    """Where its containers keep their files, if not as an API does."""
    update_rules: UpdateRules = UpdateRules()
    ask_for_contract: AskForContract | None = None
    """For a service that gives its contract to another request than a GET.

    It gets the URL to import, the answer to a GET, and a function that sends with the import's
    credentials. It returns the response that holds the contract, or None if the URL is not its own.
    """
    singles: tuple[SingleContainer, ...] = ()

    @property
    def layout(self) -> str:
        """The name of its layout."""
        if self.own_layout:
            return self.own_layout.name
        return "interface" if issubclass(self.container_file, InterfaceFile) else "api"
