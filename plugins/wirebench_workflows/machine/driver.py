"""The driver's file, `workflows/<name>.workflow.yaml`: a state machine, and its evidence."""

import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from typing import Annotated, Literal, Self

from msgspec import Meta, structs

from wirebench_core.model.base import Record
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_workflows.machine import values
from wirebench_workflows.machine.memory import Cursor, Memory, UnseenError
from wirebench_workflows.machine.sources import (
    BaseSource,
    Item,
    More,
    Position,
    Source,
    StepReply,
    Stored,
)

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


class Condition(_Strict, frozen=True, kw_only=True):
    """A test that a source gives one of the listed values."""

    value: Source
    among: tuple[Json, ...]
    """Null stands for an absent value too."""

    def holds(self, memory: Memory) -> bool:
        return values.or_null(self.value.read(memory)) in self.among


def all_hold(conditions: tuple[Condition, ...], memory: Memory) -> bool:
    return all(condition.holds(memory) for condition in conditions)


class Loop(_Strict, frozen=True, kw_only=True):
    """A loop over a list, the entries of an object, or a number of rounds."""

    over: Stored
    take: tuple[Condition, ...] = ()
    skip: tuple[Condition, ...] = ()
    """An item that meets neither `take` nor `skip` makes the run escalate."""

    def cursor(self, name: str, memory: Memory) -> Cursor:
        """The loop's position in its list as the list is now; -1 before the first item."""
        root = self.over.root(memory)
        cursor = memory.cursors.get(name)
        if cursor and cursor.root is root:
            return cursor
        grown = isinstance(self.over, StepReply) and self.over.nth == "all"
        position = cursor.position if cursor and grown else -1
        return Cursor(root, items_of(self.over.read(memory)), position)

    def upcoming(self, name: str, memory: Memory) -> Cursor | None:
        """The position of the next item that the loop takes; None if there is none."""
        cursor = self.cursor(name, memory)
        for position in range(cursor.position + 1, len(cursor.items)):
            if self._takes(name, memory.holding(cursor.items[position])):
                return Cursor(cursor.root, cursor.items, position)
        return None

    def _takes(self, name: str, memory: Memory) -> bool:
        if all_hold(self.take, memory):
            return True
        if self.skip and all_hold(self.skip, memory):
            return False
        raise UnseenError(
            "unseen-item", f"No recording shows whether '{name}' takes the item {memory.element}."
        )


def items_of(value: Json) -> list[Json]:
    """What a loop goes through: a list's items, an object's entries, or 0 to a number."""
    if isinstance(value, dict):
        return [{"key": key, "value": inner} for key, inner in value.items()]
    if type(value) is int:
        return list(range(min(value, MAX_ROUNDS)))
    return value if isinstance(value, list) else []


class ExpectedReply(_Strict, frozen=True, kw_only=True):
    """What a reply must look like before the driver acts on it."""

    fields: dict[str, str] = {}
    """The paths that every recorded reply had, with their type, or `any`."""
    among: dict[str, tuple[Json, ...]] = {}
    """The values that were seen in fields that report a state, such as `status`."""
    empty: tuple[str, ...] = ()
    """Fields that were never filled, such as a cursor when no recording had a second page."""
    words: tuple[str, ...] = ()
    """The wording of an error that has no code."""

    def difference(self, reply: JsonObject) -> str | None:
        """The first way in which a reply differs from the recorded ones, if any."""
        for path, kind in self.fields.items():
            value = values.at(reply, path)
            if value is values.ABSENT:
                return f"it lacks {path}"
            if value is not None and kind not in ("any", values.kind_of(value)):
                return f"{path} is of type {values.kind_of(value)}, not {kind}"
        for path, seen in self.among.items():
            value = values.at(reply, path)
            if value is not values.ABSENT and value not in seen:
                known = ", ".join(map(jsontext.dump, seen))
                return f"{path} is {jsontext.dump(value)}, and the recordings show only {known}"
        for path in self.empty:
            if not values.is_empty(values.at(reply, path)):
                return f"{path} is filled, and it was empty in every recording"
        if self.words:
            shared = wording(reply).intersection(self.words)
            if len(shared) < _SHARE_OF_WORDS * len(self.words):
                return "it is worded unlike the recorded error"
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
    safe: bool = False
    repeats: bool = False
    """It may be sent again, unchanged, after it has succeeded."""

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

    def with_rules(self, change: Callable[[tuple[Rule, ...]], Iterable[Rule]]) -> Self:
        """A copy in which the rules of each outcome have gone through `change`."""
        outcomes = {
            key: structs.replace(outcome, next=tuple(change(outcome.next)))
            for key, outcome in self.outcomes.items()
        }
        return structs.replace(self, outcomes=outcomes)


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

    def sources(self) -> Iterator[BaseSource]:
        """Every source that a run may read."""
        whole: list[Source] = [loop.over for loop in self.loops.values()]
        whole += [condition.value for loop in self.loops.values() for condition in loop.take]
        whole += [source for action in self.actions() for source in action.arguments.values()]
        whole += [condition.value for rule in self.rules() for condition in rule.when]
        return (part for source in whole for part in source.parts())

    def leading_to(self, goal: str) -> set[str]:
        """The states from which some path reaches a goal."""
        found: set[str] = set()
        while more := {
            name
            for name, state in self.states.items()
            if name not in found
            and any(rule.goal == goal or rule.go in found for rule in state.rules())
        }:
            found |= more
        return found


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
