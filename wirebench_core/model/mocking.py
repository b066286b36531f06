"""What passes between a mock server, the protocol that it speaks, and whatever inspects it."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Protocol

from msgspec import Struct

from wirebench_core.errors import WirebenchError
from wirebench_core.model.base import Record
from wirebench_core.model.contract import Document, Operation, Schema, Source
from wirebench_core.model.exchange import Headers, Message
from wirebench_core.model.findings import Problem
from wirebench_core.model.request import Request
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.toolbox.media import Format

if TYPE_CHECKING:
    from starlette.types import ASGIApp

__all__ = [
    "Action",
    "Call",
    "Incoming",
    "Inspected",
    "Inspector",
    "Links",
    "Observation",
    "Reply",
    "Seen",
    "Service",
    "sentence",
]


class Incoming(Struct, frozen=True):
    """An HTTP request to a mock. `path` and `query` are still percent-encoded."""

    method: str
    path: str
    """What follows the mock's own URL, from its `/` on."""
    query: str
    message: Message
    base_url: str = ""
    """The mock's own URL as this client spells it, with no `/` at the end."""


class Call(Struct, frozen=True):
    """A request whose operation is known."""

    operation: Operation
    request: Incoming
    message: Message
    """The request's message; unpacked, if it came in a package."""
    path_values: Mapping[str, str] = {}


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
