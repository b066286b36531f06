"""What passes between a mock server, the protocol that it speaks, and whatever inspects it."""

import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol, runtime_checkable

from msgspec import Struct, field

from wirebench_core.errors import UsageError, WirebenchError
from wirebench_core.model.base import Record
from wirebench_core.model.contract import Document, Operation, Schema, Source
from wirebench_core.model.exchange import Headers, Message
from wirebench_core.model.findings import Problem, Validation
from wirebench_core.model.request import Request
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.toolbox.media import Format

if TYPE_CHECKING:
    from starlette.types import ASGIApp

__all__ = [
    "Access",
    "Action",
    "Call",
    "DataService",
    "Given",
    "Incoming",
    "Inspected",
    "Inspector",
    "Links",
    "Observation",
    "Preferences",
    "Reply",
    "Sample",
    "Seen",
    "Service",
    "sentence",
]

_PREFERENCE = re.compile(r'(?:^|[,;\s])(code|delay|fault)\s*=\s*"?([^",;\s]*)', re.IGNORECASE)


class Preferences(Struct, frozen=True):
    """What a client asks for with a header such as `Prefer: code=503, delay=200`."""

    code: int | None = None
    delay_ms: int | None = None
    fault: str | None = None

    @classmethod
    def of(cls, message: Message) -> "Preferences":
        """Raises `invalid-input`. Other preferences are passed over, as RFC 7240 asks."""
        lines = [text for name, text in message.headers if name.lower() == "prefer"]
        asked = {name.lower(): text for name, text in _PREFERENCE.findall(",".join(lines))}
        code, delay = asked.get("code"), asked.get("delay")
        if code is not None and not re.fullmatch("[2-5][0-9][0-9]", code):
            raise UsageError("invalid-input", "Prefer: code takes a status from 200 to 599.")
        if delay is not None and not re.fullmatch("[0-9]{1,12}", delay):
            raise UsageError("invalid-input", "Prefer: delay takes milliseconds, as in delay=250.")
        return cls(int(code) if code else None, int(delay) if delay else None, asked.get("fault"))


class Incoming(Struct, frozen=True):
    """An HTTP request to a mock. `path` and `query` are still percent-encoded."""

    method: str
    path: str
    """What follows the mock's own URL, from its `/` on."""
    query: str
    message: Message
    base_url: str = ""
    """The mock's own URL as this client spells it, with no `/` at the end."""
    preferences: Preferences = Preferences()


class Call(Struct, frozen=True):
    """A request whose operation is known."""

    operation: Operation
    request: Incoming
    message: Message
    """The request's message; unpacked, if it came in a package."""
    path_values: Mapping[str, str] = {}
    derived: dict[str, Any] = field(default_factory=dict)
    """Where a service keeps what it has read from the request, so as to read it once."""


class Reply(Struct, frozen=True):
    status: int
    headers: Headers = ()
    body: bytes = b""

    @classmethod
    def error(
        cls, status: int, code: str, message: str, headers: Headers = (), **more: object
    ) -> "Reply":
        """A refusal as `{code, message}`, the shape of every error."""
        body = jsontext.encode({"code": code, "message": message, **more})
        return cls(status, (("Content-Type", "application/json"), *headers), body)


def sentence(problem: Problem) -> str:
    """A problem with its place, as a refusal and a log word it."""
    return f"{problem.path}: {problem.message}" if problem.path else problem.message


class Service(Protocol):
    """The answer of `wirebench_mock`: the server's side of one contract."""

    def serves(self, key: str) -> bool:
        """Whether an operation is in the part of the contract that is served."""

    def route(self, request: Incoming) -> Call | Reply:
        """Find the operation, or else answer: with the contract's documents, or a refusal."""

    def problems(self, call: Call) -> Sequence[Problem]:
        """How the request departs from the contract."""

    def refusal(self, call: Call, problems: Sequence[Problem]) -> Reply:
        """Blame the client in the protocol's own way, and name each field that is wrong."""

    def sample(self, call: Call) -> Reply:
        """What the contract says the operation answers: an example, or else a valid sample."""

    def content_type(self, operation: Operation, body: Format) -> str:
        """The Content-Type of a reply that a user wrote."""

    def status(self, operation: Operation, response: Message) -> int:
        """The status that a response most likely came with, as a golden keeps none."""

    def required_headers(self, operation: Operation, status: int) -> Headers:
        """Those that a reply with this status must have, as a golden keeps none."""

    def request(self, operation: Operation, arguments: JsonObject) -> Incoming:
        """What a client sends for arguments that fit `operation.input`."""

    def saved(self, request: Request, sibling: Callable[[str], str | None]) -> Call | None:
        """A saved request as it would arrive, but with its placeholders left in.

        `sibling` reads a file beside it. None if it calls no operation of this service.
        """


class Given(Struct, frozen=True):
    """The values of a request, as JSON."""

    body: Json = None
    parameters: JsonObject = {}
    """Those that travel beside the body, and that a reply may repeat."""
    key_name: str = ""
    """The parameter that says which record is meant, if one does."""


class Sample(Struct, frozen=True, eq=False):
    """A successful reply as JSON, for the mock to put other values in."""

    value: Json
    schema: Schema
    body_schema: Schema
    """That of `Given.body`."""
    write: Callable[[Json], Reply | None]
    """Encodes a value that fits `schema`. None if the wire's own rules forbid it."""


class Access(Struct, frozen=True, kw_only=True):
    """What a call does to a collection that the contract implies."""

    action: Literal["create", "list", "read", "replace", "update", "delete", "save"]
    """`save` replaces a record, or creates it if there is none."""
    collection: tuple[str, ...]
    """Its names, with the key of each record that it is under: `("users", "7", "posts")`."""
    key_name: str = "id"
    """What the collection's operations call a record's key."""
    key_schema: Schema = {}
    can_create: bool = True
    """If no operation creates records, each is taken to exist until it is deleted."""
    location: Callable[[str], str] | None = None
    """The URL of the record with a key."""


@runtime_checkable
class DataService(Service, Protocol):
    """A `Service` that also speaks JSON. Its mock echoes values, keeps state, and checks stubs."""

    def given(self, call: Call) -> Given:
        """What cannot be read is left out."""

    def data(self, call: Call) -> Sample | None:
        """What `sample` answers; None if that is a failure. Give the same object each time."""

    def access(self, call: Call) -> Access | None:
        """None if the operation belongs to no collection."""

    def failure(self, call: Call, status: int, message: str) -> Reply:
        """The contract's nearest reply to an HTTP status such as 404."""

    def finished(self, call: Call, reply: Reply) -> Reply:
        """Add what ties any reply to its request, whether the contract or a file gave it."""

    def check(self, operation: Operation, reply: Reply) -> Validation:
        """Hold a written reply's status, media type and body against the contract."""


class Links:
    """Numbers the documents of a contract as references lead to them, for a mock to serve."""

    def __init__(self, source: Source) -> None:
        self.documents = [source.root] if source.root else []
        """The root is the first. The list grows while it is walked."""
        self._source = source
        self._numbers = {each.location: 0 for each in self.documents}

    def number(self, reference: str, referrer: Document) -> int | None:
        """None if the project has no copy of what the reference names."""
        try:
            document = self._source.read(reference, referrer)
        except WirebenchError:
            return None
        if document.location not in self._numbers:
            self._numbers[document.location] = len(self.documents)
            self.documents.append(document)
        return self._numbers[document.location]


class Action(Record, frozen=True, kw_only=True):
    """Something that a server does on request. For a mock, an operation."""

    name: str
    module: str
    """The part of the server that it belongs to. For a mock, the mock's name."""
    description: str = ""
    input: Schema
    """Self-contained."""


class Seen(Record, frozen=True, kw_only=True):
    """A message, redacted and of a bounded size."""

    headers: dict[str, str]
    body: Json = None
    """A JSON value if it is JSON and whole, else its text; None if it is empty or binary."""
    truncated: bool = False


class Observation(Record, frozen=True, kw_only=True):
    """One request and its reply. All of it is redacted."""

    module: str
    action: str | None = None
    """None if the request was for no action."""
    method: str
    url: str
    """The path and the query."""
    status: int
    duration_ms: float
    request: Seen
    response: Seen
    problems: tuple[str, ...] = ()
    """How the request departs from the contract."""


class Inspected(Struct, frozen=True, kw_only=True):
    """A server as `wirebench_inspect` is told of it."""

    name: str
    actions: Callable[[], Sequence[Action]]
    """Slow the first time for a large contract, so call it only when it is asked for."""
    dispatch: Callable[[str, JsonObject], Awaitable[Observation]]
    """Run an action by name, as a client's request would. It is not also passed to `observe`.

    Raises a `WirebenchError`: `operation-not-found`, or `invalid-input` naming the field.
    """


class Inspector(Struct, frozen=True, kw_only=True):
    """The answer of `wirebench_inspect`."""

    app: "ASGIApp"
    """Serves the inspection surface, and passes every other request to the server's own app."""
    path: str
    """Where the surface is, such as `/_inspect`."""
    observe: Callable[[Observation], None]
    """The server calls this for each request that it answers, on its event loop."""
