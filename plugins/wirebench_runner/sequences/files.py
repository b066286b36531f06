"""The keys of `sequences/<slug>.sequence.yaml`."""

from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, field

from wirebench_core.model.base import Record, Variant
from wirebench_core.model.checks import Assertion
from wirebench_core.model.files import Head
from wirebench_core.model.findings import Outcome
from wirebench_core.toolbox.query import Language

VERSION = 2
MAX_STEPS = 100


class _Transfer(Record, frozen=True, kw_only=True, tag_field="from", dict=True):
    """Takes a value from a step's response, for later steps to read as `${#Sequence#name}`."""

    name: Annotated[str, Meta(min_length=1)]
    regex: Annotated[str, Meta(min_length=1)] | None = None
    """Its first group is the value."""
    secret: bool = False
    optional: bool = False


class FromBody(_Transfer, frozen=True, kw_only=True, tag="body"):
    expression: str | None = None
    """Without one, `regex` searches the whole body."""
    language: Language | None = None
    namespaces: dict[str, str] = {}

    def __post_init__(self) -> None:
        if self.expression is None and self.regex is None:
            raise ValueError("'from: body' needs 'expression' or 'regex'")


class FromHeader(_Transfer, frozen=True, kw_only=True, tag="header"):
    header: str


class FromCookie(_Transfer, frozen=True, kw_only=True, tag="cookie"):
    cookie: str


class FromLink(_Transfer, frozen=True, kw_only=True, tag="link"):
    rel: str = "next"


class FromStatus(_Transfer, frozen=True, kw_only=True, tag="status"):
    pass


Transfer: TypeAlias = FromBody | FromHeader | FromCookie | FromLink | FromStatus


class WhenOutcome(Variant, frozen=True, kw_only=True, tag="outcome"):
    name: str | None = None
    inverted: bool = field(name="not", default=False)
    equals: Outcome | tuple[Outcome, ...]


Condition: TypeAlias = WhenOutcome | Assertion


class Branch(Record, frozen=True, kw_only=True):
    when: Condition
    then: Literal["goto", "repeat", "skip-next"]
    step: str | None = None
    """The id of the step to go to."""
    max: Annotated[int, Meta(ge=1, le=100)] | None = None
    """How often it may fire in one run of the sequence."""
    delay_ms: Annotated[int, Meta(ge=0, le=60_000)] = 0

    def __post_init__(self) -> None:
        if (self.then == "goto") != (self.step is not None):
            raise ValueError("A goto needs 'step', the id of a step, and only a goto takes it")
        if (self.then == "skip-next") != (self.max is None):
            raise ValueError("A goto or a repeat needs 'max', and a skip-next takes none")


class StepFile(Record, frozen=True, kw_only=True):
    id: str = ""
    request: str
    """A request's id, or else its item path."""
    name: str | None = None
    enabled: bool = True
    request_assertions: bool = True
    transfers: tuple[Transfer, ...] = ()
    assertions: tuple[Assertion, ...] = ()
    branches: tuple[Branch, ...] = ()


class SequenceSettings(Record, frozen=True, kw_only=True):
    stop_on_failure: bool = True
    step_timeout_ms: Annotated[int, Meta(ge=0)] | None = None


class SequenceFile(Head, frozen=True, kw_only=True):
    kind: Literal["sequence"] = "sequence"
    version: Annotated[int, Meta(ge=1)] = VERSION
    tags: tuple[str, ...] = ()
    settings: SequenceSettings = SequenceSettings()
    steps: Annotated[tuple[StepFile, ...], Meta(max_length=MAX_STEPS)] = ()
