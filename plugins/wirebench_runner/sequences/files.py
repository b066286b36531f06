"""The keys of `sequences/<slug>.sequence.yaml`."""

import re
from functools import cache
from typing import Annotated, ClassVar, Literal, TypeAlias

from msgspec import NODEFAULT, Meta, field, structs

from wirebench_core.model.base import Record, Variant
from wirebench_core.model.checks import Assertion
from wirebench_core.model.files import Head
from wirebench_core.model.findings import Outcome
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.toolbox.query import Language

VERSION = 2
MAX_STEPS = 1000
MAX_WAIT_MS = 3_600_000

_KEYS_OF_A_SEND = "transfers assertions branches pages until timeoutMs intervalMs"
_KEYS = {
    "request": f"requestAssertions {_KEYS_OF_A_SEND}",
    "call": f"arguments unchecked {_KEYS_OF_A_SEND}",
    "each": "as steps",
    "use": "with",
    "set": "",
    "wait": "",
    "goto": "",
    "todo": "",
}
"""Each kind of step, with the keys that only it takes."""
_FLAG = r"\$\{[^}]+\}|true|false"
_Name = Annotated[str, Meta(min_length=1)]


class _Strict(Record, frozen=True, kw_only=True):
    strict_keys: ClassVar[bool] = True


class _Transfer(_Strict, frozen=True, kw_only=True, tag_field="from", dict=True):
    """Takes a value from a step's response, for later steps to read as `${#Sequence#name}`."""

    name: Annotated[str, Meta(min_length=1)]
    regex: Annotated[str, Meta(min_length=1)] | None = None
    """Its first group is the value."""
    all: bool = False
    """The value is a list of all that is found, on every page and for every item of a loop.

    It may be empty.
    """
    secret: bool = False
    """Mask the value from then on.

    A long one from a cookie, or from under a credential's name, is masked anyway.
    """
    optional: bool = False
    """Finding nothing is no failure."""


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
    """The last value that the response, or a redirect that led to it, sets."""

    cookie: str


class FromLink(_Transfer, frozen=True, kw_only=True, tag="link"):
    """The URL of a relation in the `Link` header."""

    rel: str = "next"


class FromStatus(_Transfer, frozen=True, kw_only=True, tag="status"):
    pass


Transfer: TypeAlias = FromBody | FromHeader | FromCookie | FromLink | FromStatus


class WhenOutcome(Variant, frozen=True, kw_only=True, tag="outcome"):
    name: str | None = None
    inverted: bool = field(name="not", default=False)
    equals: Outcome | tuple[Outcome, ...]


Condition: TypeAlias = WhenOutcome | Assertion


class Branch(_Strict, frozen=True, kw_only=True, dict=True):
    """After a step's assertions and transfers, the first branch that holds fires."""

    when: Condition
    """Any assertion, or `{type: outcome, equals: [failed, errored]}`."""
    then: Literal["goto", "repeat", "skip-next"]
    step: str | None = None
    """The id of the step to go to."""
    max: Annotated[int, Meta(ge=1, le=100)] | None = None
    """How often it may fire in one pass through its list.

    If it still holds then, the step fails.
    """
    delay_ms: Annotated[int, Meta(ge=0, le=60_000)] = 0

    def __post_init__(self) -> None:
        if (self.then == "goto") != (self.step is not None):
            raise ValueError("A goto needs 'step', the id of a step, and only a goto takes it")
        if (self.then == "skip-next") != (self.max is None):
            raise ValueError("A goto or a repeat needs 'max', and a skip-next takes none")


class StepFile(_Strict, frozen=True, kw_only=True):
    """It has one of `request`, `call`, `each`, `use`, `set`, `wait`, `goto` and `todo`."""

    id: str = ""
    """What a `goto` and a golden call the step."""
    name: str | None = None
    description: str | None = None
    enabled: bool = True
    guard: Assertion | str | None = field(name="if", default=None)
    """A `match` over the sequence's values, or a placeholder that is true or false."""
    request: _Name | None = None
    """A request's id, or else its item path."""
    request_assertions: bool = True
    """`false` turns the request's own assertions off."""
    call: _Name | None = None
    """An operation, as the command `call` names it."""
    arguments: JsonObject = {}
    unchecked: bool = False
    """Send the arguments even if the contract forbids them."""
    pages: bool = False
    """Read every page of the list. Each is a row of the report, and must meet the assertions."""
    until: Assertion | None = None
    """Send the step again until this holds."""
    timeout_ms: Annotated[int, Meta(ge=1, le=MAX_WAIT_MS)] | None = None
    """With `until`, for all the polls together, and by default 60 s. Otherwise, for each send."""
    interval_ms: Annotated[int, Meta(ge=1, le=MAX_WAIT_MS)] | None = None
    """The pause between polls. By default it doubles from 100 ms to 2 s."""
    transfers: tuple[Transfer, ...] = ()
    assertions: tuple[Assertion, ...] = ()
    """Checked after the request's own."""
    branches: tuple[Branch, ...] = ()
    each: _Name | list[Json] | None = None
    """The name of a list, or the list itself.

    `steps` run for each item, which does not see what the one before it set.
    """
    item: _Name = field(name="as", default="item")
    steps: Annotated[tuple["StepFile", ...], Meta(max_length=MAX_STEPS)] = ()
    use: _Name | None = None
    """Another sequence, which shares the cookies and sees only its inputs.

    Its outputs become values of this one, even if it fails.
    """
    given: JsonObject = field(name="with", default={})
    """The inputs of the sequence under `use`."""
    set: JsonObject | None = None
    """Values, by name."""
    wait: Annotated[int, Meta(ge=0, le=MAX_WAIT_MS)] | None = None
    """A pause, in milliseconds."""
    goto: _Name | None = None
    """The id of the step to go on at."""
    todo: _Name | None = None
    """What has yet to be written here. The step errors with this text."""

    def __post_init__(self) -> None:
        if sum(getattr(self, kind) is not None for kind in _KEYS) != 1:
            raise ValueError(f"A step has exactly one of {', '.join(_KEYS)}")
        for key, name, default in _keys_of_other_kinds(self.kind):
            if getattr(self, name) != default:
                raise ValueError(f"'{key}' does not go with '{self.kind}'")
        if self.kind == "each" and not self.steps:
            raise ValueError("'each' needs 'steps', which it runs for each item")
        if self.pages and self.until:
            raise ValueError("'pages' does not go with 'until'. Poll in a step before this one")
        if self.interval_ms and not self.until:
            raise ValueError("'intervalMs' needs 'until'")
        if isinstance(self.guard, Assertion) and self.guard.type_name not in ("match", "schema"):
            raise ValueError(
                "'if' looks at the sequence's values, so it is a match, such as "
                "{type: match, expression: $.total, greaterThan: 0}"
            )
        if isinstance(self.guard, str) and not re.fullmatch(_FLAG, self.guard):
            raise ValueError("As a text, 'if' is one placeholder. To compare, write a match")

    @property
    def kind(self) -> str:
        return next(kind for kind in _KEYS if getattr(self, kind) is not None)

    @property
    def is_quiet(self) -> bool:
        """A report has a row for it only if it errors."""
        return self.kind in ("set", "wait", "goto")

    @property
    def items(self) -> Json:
        """What `each` goes through, as a template."""
        is_name = isinstance(self.each, str) and "${" not in self.each
        return f"${{#Sequence#{self.each}}}" if is_name else self.each


@cache
def _keys_of_other_kinds(kind: str) -> list[tuple[str, str, object]]:
    """Each with its field's name and default."""
    keys = {key for each in _KEYS.values() for key in each.split()} - set(_KEYS[kind].split())
    return [
        (each.encode_name, each.name, {} if each.default is NODEFAULT else each.default)
        for each in structs.fields(StepFile)
        if each.encode_name in keys
    ]


class SequenceSettings(_Strict, frozen=True, kw_only=True):
    stop_on_failure: bool = True
    """Skip the rest once a step does not pass."""
    step_timeout_ms: Annotated[int, Meta(ge=0)] | None = None
    cookies: bool = True
    """If false, no step sends a cookie that an earlier one was given."""
    owns_requests: bool = False
    """A run sends its steps' requests on their own only if it names them."""


class SequenceFile(Head, frozen=True, kw_only=True):
    strict_keys: ClassVar[bool] = True

    kind: Literal["sequence"] = "sequence"
    version: Annotated[int, Meta(ge=1)] = VERSION
    enabled: bool = True
    """If false, it runs only when it is named or used."""
    tags: tuple[str, ...] = ()
    masked: bool = False
    """It reads no property, and sees responses masked. An agent's sequences have this."""
    settings: SequenceSettings = SequenceSettings()
    inputs: dict[str, JsonObject] = {}
    """A JSON Schema for each.

    An input takes the first of: `with` or `--var`, a column, its `default`, a property. If it has
    none, `run .` skips the sequence.
    """
    data: _Name | None = None
    """A CSV or JSON file, relative to this one. The sequence runs once for each row."""
    steps: Annotated[tuple[StepFile, ...], Meta(max_length=MAX_STEPS)] = ()
    teardown: Annotated[tuple[StepFile, ...], Meta(max_length=MAX_STEPS)] = field(
        name="finally", default=()
    )
    """Steps that run last, whatever became of the others."""
    outputs: JsonObject = {}
    """Values for the report, and for a sequence that uses this one."""
