"""The driver's file, `workflows/<name>.workflow.yaml`: a state machine, and its evidence."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Annotated, Literal

from msgspec import Meta

from wirebench_core.model.base import Record
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_workflows.machine import Source, values
from wirebench_workflows.machine.base import BaseSource, Condition, is_taken
from wirebench_workflows.machine.checks import More
from wirebench_workflows.machine.composed import Filtered
from wirebench_workflows.machine.memory import Cursor, DataError, Memory
from wirebench_workflows.machine.stored import Item, Position, StepReply, Stored

MAX_ROUNDS = 100_000
_WORD = re.compile(r"[^\W\d_]{2,}")
_SHARE_OF_WORDS = 0.6
FORMAT_VERSION = 1
START = "start"
TAKEN = "taken"
"""The one outcome of a state that sends nothing."""

Positive = Annotated[int, Meta(ge=1)]


class _Strict(Record, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Refuses unknown keys, as one might change what is sent."""


class Loop(_Strict, frozen=True, kw_only=True):
    """A loop over a list, the entries of an object, or a number of rounds."""

    over: Stored
    order: values.Ordering | None = None
    restarts: bool = False
    """It goes through its list again for each item of the loop around it."""
    take: tuple[Condition, ...] = ()
    skip: tuple[Condition, ...] = ()
    """An item that meets neither `take` nor `skip` makes the run escalate."""

    @property
    def rows(self) -> Source:
        """The items that it takes."""
        return Filtered(of=self.over, take=self.take, skip=self.skip) if self.take else self.over

    def cursor(self, name: str, memory: Memory) -> Cursor:
        """The loop's position in its list as the list is now; -1 before the first item."""
        root = self.over.root(memory)
        cursor = memory.cursors.get(name)
        if cursor and cursor.root is root:
            return cursor
        grown = isinstance(self.over, StepReply) and self.over.nth == "all"
        position = cursor.position if cursor and grown else -1
        value = self.over.read(memory)
        items = (self.order or values.Ordering()).apply(items_of(value))
        if items is None:
            raise DataError("unseen-item", f"{self.over} cannot be ordered{self.order}.")
        if values.kind_of(value) == "number" and len(items) != value:
            limit = f"a loop makes 0 to {MAX_ROUNDS:,} whole rounds"
            raise DataError("cap-reached", f"{self.over} is {value}, and {limit}.")
        return Cursor(root, items, position)

    def upcoming(self, name: str, memory: Memory) -> Cursor | None:
        """The position of the next item that the loop takes; None if there is none."""
        cursor = self.cursor(name, memory)
        for position in range(cursor.position + 1, len(cursor.items)):
            if is_taken(self.take, self.skip, memory.holding(cursor.items[position])):
                return Cursor(cursor.root, cursor.items, position)
        return None


def items_of(value: Json) -> list[Json]:
    """What a loop goes through: a list's items, an object's entries, or 0 to a number."""
    if isinstance(value, dict):
        return [{"key": key, "value": inner} for key, inner in value.items()]
    if values.kind_of(value) == "number" and 0 <= value <= MAX_ROUNDS:
        return list(range(int(value)))
    return value if isinstance(value, list) else []


class Filter(_Strict, frozen=True, kw_only=True):
    """An argument that every recorded row had. A service may ignore one that it does not know."""

    argument: str
    rows: str
    fields: tuple[str, ...]

    def stray(self, arguments: JsonObject, reply: JsonObject) -> Json:
        """The first row that has the argument in none of the fields; None if all have it."""
        wanted = values.identity(values.at(arguments, self.argument))
        for row in items_of(values.at(reply, self.rows)) if wanted else ():
            held = (each for field in self.fields for each in values.scalars(values.at(row, field)))
            if str(wanted).casefold() not in (str(values.identity(it)).casefold() for it in held):
                return row
        return None


class ExpectedReply(_Strict, frozen=True, kw_only=True):
    """What a reply must look like before the driver acts on it."""

    fields: dict[str, str] = {}
    """The paths that the driver uses and every recorded reply had, with their type, or `any`."""
    among: dict[str, tuple[Json, ...]] = {}
    """The values that were seen in fields that report a state, such as `status`."""
    empty: tuple[str, ...] = ()
    """Fields that must not be filled."""
    words: tuple[str, ...] = ()
    """The wording of an error that has no code."""

    filters: tuple[Filter, ...] = ()

    def difference(self, reply: JsonObject) -> str | None:
        """The first way in which a reply's shape differs from the recorded ones, if any."""
        for path, kind in self.fields.items():
            value = values.at(reply, path)
            if value is values.ABSENT or (value == [] and values.at(reply, path.split("/*")[0])):
                return f"it lacks {path}"
            if value is not None and kind not in ("any", values.kind_of(value)):
                return f"{path} is of type {values.kind_of(value)}, not {kind}"
        for path in self.empty:
            if not values.is_empty(values.at(reply, path)):
                return f"{path} is filled, and it was empty in every recording"
        if self.words:
            shared = wording(reply).intersection(self.words)
            if len(shared) < _SHARE_OF_WORDS * len(self.words):
                return f"it says {values.shown(reply['body'], 300)}, unlike the recorded error"
        return None

    def new_data(self, arguments: JsonObject, reply: JsonObject) -> str | None:
        """A row that was not asked for, or a state that no recording had, if there is one."""
        for each in self.filters:
            if row := each.stray(arguments, reply):
                wanted = values.shown(values.at(arguments, each.argument))
                return f"it was asked for rows with {wanted}, and lists {values.shown(row)}"
        for path, seen in self.among.items():
            value = values.at(reply, path)
            if value is not values.ABSENT and value not in seen:
                known = " or ".join(map(values.shown, seen))
                return f"its {path[6:]} is {values.shown(value)}, and was always {known}"
        return None


def wording(value: Json) -> set[str]:
    """The words in the strings of a value, leaving out a reply's headers."""
    return {
        word.lower()
        for path, text in values.nodes(value)
        if isinstance(text, str) and not path.startswith("/headers/")
        for token in text.split()
        if not any(map(str.isdigit, token))
        for word in _WORD.findall(token)
    }


class Rule(_Strict, frozen=True, kw_only=True):
    """A transition: to the state `go`, or to the end, having reached `goal`."""

    when: tuple[Condition, ...] = ()
    after: tuple[str, ...] = ()
    """Steps that must have been made first; without them the run escalates."""
    go: str | None = None
    goal: str | None = None


class Outcome(_Strict, frozen=True, kw_only=True):
    expect: ExpectedReply = ExpectedReply()
    next: tuple[Rule, ...] = ()
    """The first whose conditions hold is followed."""


class Action(_Strict, frozen=True, kw_only=True):
    """The request that a state sends, with a source for each argument."""

    step: str
    """The name under which sources find its earlier requests and replies."""
    target: str
    operation: str
    arguments: dict[str, Source] = {}
    requires: tuple[Condition, ...] = ()
    """What held in every recording. A run stops rather than send it where one does not."""
    unchecked: bool = False
    """It is sent even if it breaks the contract, as a recording was."""
    safe: bool = False
    repeats: bool = False
    """It may be sent again, unchanged, after it has succeeded."""
    pages: Literal["all", "first", "unread"] | None = None
    """What the recordings did about further pages, if they met any."""

    @property
    def ref(self) -> str:
        return f"{self.target}/{self.operation}"


class State(_Strict, frozen=True, kw_only=True):
    """A state sends a request, takes a loop's next item, or only branches."""

    send: Action | None = None
    take: str | None = None
    outcomes: dict[str, Outcome] = {}

    def rules(self) -> Iterator[Rule]:
        return (rule for outcome in self.outcomes.values() for rule in outcome.next)


class Caps(_Strict, frozen=True, kw_only=True):
    visits: Positive = 1000
    """The most visits to one state, as in paging. Each value in the inputs adds one."""
    polls: Positive = 60
    retries: Positive = 10
    pause_ms: Annotated[int, Meta(ge=0, le=60_000)] = 5
    """Before the first repeat of a request. Each further pause is 11% longer."""


class Machine(_Strict, frozen=True, kw_only=True):
    inputs: JsonObject
    """The JSON Schema of a run's inputs."""
    goals: dict[str, tuple[str, ...]]
    """Each goal, with the inputs that it needs."""
    loops: dict[str, Loop] = {}
    states: dict[str, State]
    caps: Caps = Caps()

    def __post_init__(self) -> None:
        if START not in self.states or TAKEN not in self.states[START].outcomes:
            raise ValueError(f"'states' needs a state '{START}' with the outcome '{TAKEN}'")
        for name, state in self.states.items():
            if state.send and state.take:
                raise ValueError(f"the state '{name}' has both 'send' and 'take'")
            for rule in state.rules():
                if rule.go == START or not (rule.go in self.states or rule.goal in self.goals):
                    raise ValueError(f"a rule of '{name}' leads to no known state or goal")
        used = {state.take for state in self.states.values() if state.take}
        used.update(
            part.loop for part in self.sources() if isinstance(part, Item | More | Position)
        )
        if unknown := used - self.loops.keys():
            raise ValueError(f"'loops' lacks '{min(unknown)}'")

    def actions(self) -> list[Action]:
        return [state.send for state in self.states.values() if state.send]

    def operations(self) -> list[str]:
        return list(dict.fromkeys(action.ref for action in self.actions()))

    def rules(self) -> list[Rule]:
        return [rule for state in self.states.values() for rule in state.rules()]

    def expressions(self) -> list[Source]:
        """The lists of its loops, the arguments of its requests, and what its rules test."""
        return [
            *(Filtered(of=loop.over, take=loop.take, skip=()) for loop in self.loops.values()),
            *(source for action in self.actions() for source in action.arguments.values()),
            *(condition.value for action in self.actions() for condition in action.requires),
            *(condition.value for rule in self.rules() for condition in rule.when),
        ]

    def sources(self) -> Iterator[BaseSource]:
        """Every source that a run may read."""
        return (part for source in self.expressions() for part in source.parts())

    def reachable(self, start: str, *, avoiding: Iterable[str] = ()) -> set[str]:
        """The states that may come after one, on ways that end at those in `avoiding`."""
        found: set[str] = set()
        pending = [start]
        while pending:
            new = {rule.go for rule in self.states[pending.pop()].rules() if rule.go} - found
            found |= new
            pending += new.difference(avoiding)
        return found

    def leading_to(self, goal: str) -> set[str]:
        """The states from which some path reaches a goal."""
        states = self.states
        ends = {name for name in states if any(r.goal == goal for r in states[name].rules())}
        return ends | {name for name in states if ends & self.reachable(name)}


class Evidence(_Strict, frozen=True, kw_only=True):
    """What a driver was learned from, and how it did at the gates."""

    coverage: Decimal
    recordings: tuple[str, ...]
    outdated: tuple[str, ...] = ()
    """The recordings from before the service changed. Only their unchanged parts are used."""
    retired: tuple[str, ...] = ()
    """Recordings that later versions leave out too."""


class Driver(_Strict, frozen=True, kw_only=True):
    kind: Literal["workflow"]
    format_version: int
    name: str
    version: Positive
    parent_hash: str | None = None
    evidence: Evidence
    machine: Machine
