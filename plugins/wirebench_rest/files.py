"""The keys of `api.yaml` and of a saved request, for the `rest` kind."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar, Literal, TypeAlias

from msgspec import field

from wirebench_core.model.auth import Auth, NoAuth
from wirebench_core.model.base import Record
from wirebench_core.model.files import (
    CachedBytes,
    ContainerFile,
    FileBytes,
    RequestFile,
    Row,
    SecretVariable,
    Transport,
)
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.http import SAFE_METHODS
from wirebench_core.toolbox.jsoncomments import without_comments
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.toolbox.media import TOKEN
from wirebench_rest.signing import Signing

if TYPE_CHECKING:
    from wirebench_core.model.contract import Contract
    from wirebench_core.model.send import Send

Language = Literal["json", "xml", "text", "html", "javascript"]


class Server(Record, frozen=True, kw_only=True):
    url: str
    description: str | None = None


class Slot(Record, frozen=True, kw_only=True):
    """Where in a request a credential goes."""

    name: str
    location: Literal["header", "query", "cookie"] = field(name="in", default="header")

    def holds(self, location: str, name: str) -> bool:
        if location == "header" == self.location:
            return name.lower() == self.name.lower()
        return (location, name) == (self.location, self.name)

    def replaces(self, auth: Auth | None) -> bool:
        if self.holds("header", "Authorization"):
            return True
        keys = jsontext.plain(auth) or {}
        return self.holds(keys.get("in", "header"), str(keys.get("name")))


class ExtraKey(Slot, frozen=True, kw_only=True):
    """A key that goes with the API's auth, for a service that wants several at once."""

    value_env: SecretVariable


class ApiFile(ContainerFile, frozen=True, kw_only=True):
    ignored_keys: ClassVar = ("definition", "graphqlSchema")

    base_url: str = ""
    """`import` writes the contract's first server, with its variables' defaults."""
    servers: tuple[Server, ...] = ()
    """The contract's servers."""
    extra_keys: tuple[ExtraKey, ...] = ()
    optional_secrets: tuple[SecretVariable, ...] = ()
    """While one of these is unset, a request goes without the auth that reads it.

    Any other unset secret stops the send.
    """
    unconfirmed_servers: tuple[str, ...] = ()
    """Servers to which an update moved operations. Nothing is sent to one while it is listed."""
    signing: Signing | None = None

    def can_go_without(self, variable: str) -> bool:
        return variable in self.optional_secrets

    def addresses(self, endpoint: str | None) -> list[str]:
        return [endpoint or self.base_url]

    @property
    def contract_headers(self) -> tuple[Row, ...]:
        keys = (key for key in self.extra_keys if key.location == "header")
        rows = (Row(name=key.name, value=f"${{secret:{key.value_env.lower()}}}") for key in keys)
        return (*self.headers, *rows)


class _Kind(Record, frozen=True, kw_only=True, tag_field="kind"):
    """A member of a union that a file picks from with its `kind` key."""


class NoBody(_Kind, frozen=True, kw_only=True, tag="none"):
    pass


class RawBody(_Kind, frozen=True, kw_only=True, tag="raw"):
    language: Language = "json"
    file: str
    """The name of a file beside this one. Comments are taken out of JSON before it is sent."""
    content_type: str | None = None


class FormBody(_Kind, frozen=True, kw_only=True, tag="form"):
    fields: tuple[Row, ...] = ()


class TextPart(_Kind, frozen=True, kw_only=True, tag="text"):
    name: str
    value: str = ""
    enabled: bool = True
    content_type: str | None = None
    headers: tuple[Row, ...] = ()


class FilePart(_Kind, frozen=True, kw_only=True, tag="file"):
    name: str
    source: CachedBytes | FileBytes
    file_name: str | None = None
    enabled: bool = True
    content_type: str | None = None
    headers: tuple[Row, ...] = ()


class MultipartBody(_Kind, frozen=True, kw_only=True, tag="multipart"):
    parts: tuple[TextPart | FilePart, ...] = ()
    content_type: str = "multipart/form-data"


class BinaryBody(_Kind, frozen=True, kw_only=True, tag="binary"):
    source: CachedBytes | FileBytes
    content_type: str = "application/octet-stream"


class GraphqlBody(_Kind, frozen=True, kw_only=True, tag="graphql"):
    file: str
    variables: str | None = None
    """JSON text, or the name of a sibling file that holds it."""
    operation_name: str | None = None

    @property
    def variables_file(self) -> str | None:
        from wirebench_graphql.envelope import variables_file

        return variables_file(self.variables)


Body: TypeAlias = NoBody | RawBody | FormBody | MultipartBody | BinaryBody | GraphqlBody


class Settings(Transport, frozen=True, kw_only=True):
    encode_url: bool = True
    """Percent-encode path and query rows, except for a valid `%XX` and a comma."""
    omit_headers: tuple[str, ...] = ()
    """Generated headers to leave out."""


class ContractLink(Record, frozen=True, kw_only=True):
    """The operation that a request calls, for `validate` and the `schema` assertion."""

    method: str
    path: str


class RestRequestFile(RequestFile, frozen=True, kw_only=True):
    method: str = "GET"
    url: str
    """It is appended to the base URL, unless it is absolute."""
    server: str | None = None
    """The base URL of an operation that the contract puts on a server of its own.

    It is ignored once `baseUrl` is an address that is not in `servers`.
    """
    path_params: tuple[Row, ...] = ()
    """Values for the `{name}` parts of `url`."""
    query: tuple[Row, ...] = ()
    headers: tuple[Row, ...] = ()
    """One of these overrides a generated header, the auth's included."""
    extra_keys: tuple[ExtraKey, ...] = ()
    """They go with its auth, beside the API's."""
    own_credentials: tuple[Slot, ...] = ()
    """The headers, query rows and cookies that are credentials, and are sent in place of auth."""
    body: Body = NoBody()
    settings: Settings = Settings()
    contract: ContractLink | None = None
    examples: Json = None
    """Saved responses, which a mock answers with."""
    signing: Signing | None = None
    """For a request under `webhooks/`."""
    hook: Json = None
    """The webhook or callback of a contract that it was made from. It changes nothing."""

    def __post_init__(self) -> None:
        if not TOKEN.fullmatch(self.method):
            raise ValueError("'method' must be one word, such as GET or POST")

    @property
    def transport(self) -> Transport:
        return self.settings

    @property
    def safe(self) -> bool:
        return self.method.upper() in SAFE_METHODS

    @property
    def operation_key(self) -> str | None:
        if self.contract is None:
            return None
        return operation_key(self.contract.method, self.contract.path)

    def keeps_to_operation(self, *, body_is_replaced: bool) -> bool:
        """A request that was copied and then edited still has the link of its original."""
        if self.contract is None or self.contract.method.upper() != self.method.upper():
            return False
        literals = re.split(r"\{[^}]*\}", _bare_path(self.contract.path.partition("#")[0]))
        path = _bare_path(self.url)
        return re.fullmatch("[^/]*".join(map(re.escape, literals)), path) is not None

    def operation_at(self, url: str, own_url: str, contract: "Contract") -> str | None:
        from wirebench_rest.next_pages import operation_at

        return self.operation_key and operation_at(url, contract, self.operation_key, own_url)

    def tied_to(self, key: str) -> JsonObject:
        method, _, path = key.partition(" ")
        return {"contract": {"method": method.lower(), "path": path}}

    @property
    def listing(self) -> JsonObject:
        return {"method": self.method.upper(), "path": self.url}

    @property
    def saved_examples(self) -> Json:
        return self.examples

    def body_file(self, slug: str) -> str | None:
        return self.body.file if isinstance(self.body, RawBody) else None

    def credentials(self, auth: Auth | None, api: ApiFile) -> tuple[Auth | None, list[ExtraKey]]:
        """The auth and extra keys that apply. An own credential replaces the one in its place.

        `Authorization` replaces any auth. Another scheme's key, such as `Sudo`, goes beside it.
        """
        shared = (
            key
            for key in api.extra_keys
            if not any(own.holds(key.location, key.name) for own in self.extra_keys)
        )
        keys = [] if isinstance(auth, NoAuth) else [*self.extra_keys, *shared]
        for own in self.own_credentials:
            others = [key for key in keys if not own.holds(key.location, key.name)]
            if others == keys and own.replaces(auth):
                auth = NoAuth()
            keys = others
        return auth, keys

    def signing_in(self, api: ApiFile) -> Signing | None:
        signing = self.signing or api.signing
        return signing if signing and signing.mode == "sign" else None

    def consults(self, send: "Send[RestRequestFile, ApiFile]") -> Iterator[object]:
        api = send.request.container.spec
        yield from self.credentials(send.request.auth, api)
        yield send.endpoint or api.base_url
        yield self.signing_in(api)
        if isinstance(self.body, RawBody | GraphqlBody):
            text = send.sibling(self.body.file) or ""
            is_json = isinstance(self.body, RawBody) and self.body.language == "json"
            yield without_comments(text) if is_json else text
        if isinstance(self.body, GraphqlBody) and (name := self.body.variables_file):
            yield without_comments(send.sibling(name) or "")


def _bare_path(url: str) -> str:
    """Without the origin or the placeholder for one, the query, and the slashes at each end."""
    return re.sub(r"^\w+://[^/]*|^\$\{[^}]*\}|\?.*", "", url).strip("/")


def operation_key(method: str, path: str) -> str:
    return f"{method.upper()} {path}"


def origin_of(url: object) -> str:
    """The scheme, host and port. An address in a file need not be a URL that parses."""
    return "/".join(str(url).split("/")[:3])
