"""The keys of the files under `mocks/<slug>/`."""

from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, field

from wirebench_core.checking.expectation import Expectation, Which
from wirebench_core.errors import UsageError
from wirebench_core.model.base import Record
from wirebench_core.model.files import Head, Row
from wirebench_core.toolbox import patterns
from wirebench_core.toolbox.media import TOKEN

VERSION = 2
LONGEST_DELAY_MS = 600_000

Validation: TypeAlias = Literal["reject", "report", "off"]
Part: TypeAlias = Literal["body", "query", "header", "path"]


class MockSource(Record, frozen=True, kw_only=True):
    container: str
    """The id of an interface or an API; its name will do."""
    binding: str | None = None
    """One SOAP binding, as `Name` or `{namespace}Name`. By default, all."""


class MockFile(Head, frozen=True, kw_only=True):
    """`mock.yaml`."""

    kind: Literal["mock"] = "mock"
    version: Annotated[int, Meta(ge=1, le=VERSION)] = 1
    source: MockSource
    port: Annotated[int, Meta(ge=0, le=65535)] = 0
    """With 0, a free one. Mocks that have the same port share it."""
    path: str = "/"
    validation: Validation = "reject"
    """`report` answers a wrong request and logs its problems, and `off` checks nothing."""


class OperationFile(Head, frozen=True, kw_only=True):
    """`operations/<slug>/operation.yaml`."""

    operation: str
    """A SOAP name, `METHOD /path`, or an `operationId`."""
    dispatch: Literal["sequence", "random", "match", "script"] = "sequence"
    """`sequence` cycles, `random` draws, and `match` takes the first whose conditions all hold.

    A `script` is not run: the operation answers 501.
    """
    default: str | None = None
    """The id of the response for a request that no other is for."""


class Origin(Record, frozen=True, kw_only=True):
    """Where in a request a value is."""

    part: Literal["body", "query", "header", "path", "mock"] = field(name="from")
    """`mock` gives the mock's own URL, as the client spells it."""
    name: str = ""
    expression: str = ""
    language: Literal["xpath", "jsonpath"] | None = None
    namespaces: dict[str, str] = {}

    def __post_init__(self) -> None:
        _require_place(self)


class Condition(Expectation, frozen=True, kw_only=True):
    """An origin, and what must hold there. With no checks, the value must exist."""

    part: Part = field(name="from")
    name: str = ""
    expression: str = ""
    language: Literal["xpath", "jsonpath"] | None = None
    namespaces: dict[str, str] = {}
    which: Which = "first"

    def __post_init__(self) -> None:
        _require_place(self)
        self.require_sound_values()
        try:
            patterns.search(self.matches or "", "")
        except UsageError as error:
            raise ValueError(error.message) from None


def _require_place(origin: Origin | Condition) -> None:
    needed = "expression" if origin.part == "body" else "name"
    if origin.part != "mock" and not getattr(origin, needed).strip():
        raise ValueError(f"'from: {origin.part}' needs '{needed}'")


class Scenario(Record, frozen=True, kw_only=True):
    """A state that all operations and clients of a mock share. It begins as `Started`."""

    name: str
    state: str | None = None
    """The response is given only in this state."""
    next: str | None = None
    """The state that giving it leads to."""


class Header(Row, frozen=True, kw_only=True):
    def __post_init__(self) -> None:
        if self.enabled and not TOKEN.fullmatch(self.name):
            raise ValueError(f"A header cannot be called '{self.name}'")


class ResponseFile(Head, frozen=True, kw_only=True):
    """`operations/<slug>/<slug>.response.yaml`."""

    status: Annotated[int, Meta(ge=200, le=599)] = 200
    headers: tuple[Header, ...] = ()
    """`Content-Type` follows `body` unless it is here. The mock sets `Content-Length` itself."""
    delay_ms: Annotated[int, Meta(ge=0, le=LONGEST_DELAY_MS)] = 0
    body: Literal["none", "xml", "json", "text"] = "none"
    """It is in `SLUG.body.json`, `.xml` or `.txt`. For SOAP, it is the whole envelope."""
    match: tuple[Condition, ...] = ()
    """With no conditions it always holds, so make it the `default`, or give it the last `order`."""
    scenario: Scenario | None = None
    values: dict[str, Origin] = {}
    """Each fills `{{name}}` in the body and the headers, escaped for its place.

    An absent one is empty, or `null` outside a JSON string.
    """
    recorded_for: tuple[str, ...] = ()
    """The fingerprints of the requests that got it. In a sequence, such a request gets it again."""

    @property
    def is_for_all(self) -> bool:
        return not self.match and not (self.scenario and self.scenario.state)
