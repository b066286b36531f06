"""The driver's file: `workflows/<name>.workflow.yaml`."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Annotated, Literal

from msgspec import Meta

from wirebench_core.model.base import Record
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_workflows.machine.conditions import Condition
from wirebench_workflows.machine.expectation import Expectation
from wirebench_workflows.machine.loops import Loop
from wirebench_workflows.machine.sources import Item, More, Position, Source, Tagged

FORMAT_VERSION = 1
START = "start"
TAKEN = "taken"
"""The one outcome of a state that sends nothing."""

Positive = Annotated[int, Meta(ge=1)]


class Part(Record, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A key that this version does not know might change what is sent, so it is refused."""


class Rule(Part, frozen=True, kw_only=True):
    """A way on: to the state `go`, or to the end, having reached `goal`."""

    when: tuple[Condition, ...] = ()
    after: tuple[str, ...] = ()
    """Steps that must have been made first; without them the run escalates."""
    go: str | None = None
    goal: str | None = None


class Outcome(Part, frozen=True, kw_only=True):
    expect: Expectation = Expectation()
    next: tuple[Rule, ...] = ()
    """The first whose conditions hold is followed."""


class Action(Part, frozen=True, kw_only=True):
    step: str
    """The name that sources know its requests and replies by."""
    target: str
    operation: str
    arguments: dict[str, Source] = {}
    safe: bool = False
    repeats: bool = False
    """It may be sent again, unchanged, after it has succeeded."""

    @property
    def ref(self) -> str:
        return f"{self.target}/{self.operation}"


class State(Part, frozen=True, kw_only=True):
    """Sends a request, takes a loop's next item, or only chooses; and goes on by the outcome."""

    send: Action | None = None
    take: str | None = None
    outcomes: dict[str, Outcome] = {}

    def rules(self) -> Iterator[Rule]:
        return (rule for outcome in self.outcomes.values() for rule in outcome.next)


class Caps(Part, frozen=True, kw_only=True):
    visits: Positive = 1000
    """Of one state, as in paging; each value in the inputs adds one."""
    polls: Positive = 60
    retries: Positive = 10
    pause_ms: Annotated[int, Meta(ge=0, le=60_000)] = 5
    """Before the first repeat of a request. Each further pause is 11% longer."""


class Machine(Part, frozen=True, kw_only=True):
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

    def sources(self) -> Iterator[Tagged]:
        """Every source that a run may read."""
        whole: list[Source] = [loop.over for loop in self.loops.values()]
        whole += [each.value for loop in self.loops.values() for each in loop.take]
        whole += [source for action in self.actions() for source in action.arguments.values()]
        for state in self.states.values():
            whole += [each.value for rule in state.rules() for each in rule.when]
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


class Evidence(Part, frozen=True, kw_only=True):
    """What a driver was learned from, and how it did at the gates."""

    coverage: Decimal
    recordings: tuple[str, ...]
    outdated: tuple[str, ...] = ()
    """Those among them from before the service changed, which teach only what it has kept."""
    retired: tuple[str, ...] = ()
    """Recordings that later versions leave out too."""


class Driver(Part, frozen=True, kw_only=True):
    kind: Literal["workflow"]
    format_version: int
    name: str
    version: Positive
    parent_hash: str | None = None
    evidence: Evidence
    machine: Machine
