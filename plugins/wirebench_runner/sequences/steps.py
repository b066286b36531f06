"""A sequence whose steps are tied to the project, and the rows that stand for them in a report."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from wirebench_core.contracts.catalog import Target
from wirebench_core.errors import RefusedError
from wirebench_core.model.checks import Assertion
from wirebench_core.model.request import Request
from wirebench_core.project.layout import GOLDEN_SUFFIX
from wirebench_core.project.reading import YamlFile
from wirebench_core.toolbox.jsontext import Json
from wirebench_runner.results import Row, StepPlace
from wirebench_runner.sequences.files import SequenceFile, StepFile
from wirebench_runner.sequences.values import placeholders_in

FOLDER = "sequences"
SUFFIX = ".sequence.yaml"
GOLDENS = ".goldens"

Keys = tuple[str | int, ...]


class Step(Struct, frozen=True, kw_only=True):
    """At most one of `request`, `target`, `body` and `used` is set."""

    spec: StepFile
    keys: Keys
    """Where it is in its file."""
    name: str
    stem: str = ""
    """Of its goldens. Adding steps that send something else moves none."""
    request: Request | None = None
    target: Target | None = None
    body: tuple["Step", ...] = ()
    used: "Sequence | None" = None
    request_reads: frozenset[str] = frozenset()
    """The placeholders in its request, but for those of the assertions."""

    @property
    def assertions(self) -> tuple[Assertion, ...]:
        """Its request's, then its own. `until` is the last."""
        inherits = self.request and self.spec.request_assertions
        own = self.request.spec.assertions if self.request and inherits else ()
        return (*own, *self.spec.assertions, *filter(None, [self.spec.until]))

    def require_written(self) -> None:
        if self.spec.todo:
            advice = "Replace the step, or give it `enabled: false`."
            raise RefusedError("unsupported-feature", f"{self.spec.todo} {advice}")

    @property
    def reads(self) -> set[str]:
        """The placeholders that a send of it fills."""
        checks = [self.assertions, self.spec.transfers, self.spec.branches]
        return {*self.request_reads, *placeholders_in(checks)}

    @property
    def is_in_loop(self) -> bool:
        return "steps" in self.keys[1:]

    @property
    def needs(self) -> Json:
        """The templates without whose values it cannot begin."""
        spec = self.spec
        parts = [spec.arguments, spec.given, spec.items, spec.guard, spec.set]
        return [parts, [f"${{{name}}}" for name in self.request_reads]]

    @property
    def gives(self) -> list[str]:
        """The values that it sets for later steps."""
        if self.used:
            return list(self.used.spec.outputs)
        inner = [name for step in self.body for name in step.gives]
        return [*inner, *(self.spec.set or ()), *(each.name for each in self.spec.transfers)]


class Sequence(Struct, frozen=True, kw_only=True):
    source: YamlFile
    spec: SequenceFile
    steps: tuple[Step, ...]
    teardown: tuple[Step, ...]
    names: frozenset[str]
    """Of every value that it may have."""
    size: int
    """Its steps, with those in its loops and in the sequences that it uses."""

    @property
    def file(self) -> Path:
        return self.source.path

    @property
    def path(self) -> str:
        return f"{FOLDER}/{self.spec.name}"

    @property
    def goldens(self) -> Path:
        return self.file.with_name(self.file.name.removesuffix(SUFFIX) + GOLDENS)

    @property
    def has_teardown(self) -> bool:
        """It has a `finally`, or uses a sequence that has."""
        return any(each.teardown for each in self.with_used())

    def own_steps(self) -> Iterator[Step]:
        """The enabled ones, with those in loops and under `finally`."""
        return enabled_in((*self.steps, *self.teardown))

    def with_used(self) -> Iterator["Sequence"]:
        yield self
        for step in self.own_steps():
            if step.used:
                yield from step.used.with_used()

    def every_step(self) -> Iterator[Step]:
        """All that a run of it may reach."""
        return (step for sequence in self.with_used() for step in sequence.own_steps())

    def unsent_rows(self, iteration: int | None) -> list[Row]:
        return Position(self, iteration).unsent((*self.steps, *self.teardown))


def enabled_in(steps: Iterable[Step]) -> Iterator[Step]:
    for step in steps:
        if step.spec.enabled:
            yield step
            yield from enabled_in(step.body)


class Position(Struct, frozen=True):
    """Where a run is: in which loops and used sequences. It names rows and goldens."""

    root: Sequence
    iteration: int | None
    number: int | None = None
    """Of the root's step that holds it."""
    name: str = "\0"
    """A pattern, with a zero byte for the step's name."""
    stem: str = "\0"

    def round(self, step: Step, kind: str, count: int) -> "Position":
        """In one `item` of a loop, or on one `page`."""
        name, stem = f"{self.name} ({kind} {count})", f"{self.stem}.{kind}-{count}"
        return replace(self, number=self._number(step), name=name, stem=stem)

    def inside(self, step: Step) -> "Position":
        """In the sequence that a step uses."""
        name = self.name.replace("\0", step.name.replace("\0", "") + "/\0")
        stem = self.stem.replace("\0", f"{step.stem}.\0")
        return replace(self, number=self._number(step), name=name, stem=stem)

    def golden(self, step: Step) -> Path:
        return self.root.goldens / (self.stem.replace("\0", step.stem) + GOLDEN_SUFFIX)

    def unsent(self, steps: Iterable[Step], reason: str | None = None) -> list[Row]:
        """A skipped row for each of the steps that would send."""
        rows = []
        for step in steps:
            why = reason if step.spec.enabled else "It is disabled."
            if step.used:
                rows += self.inside(step).unsent((*step.used.steps, *step.used.teardown), why)
            elif step.body:
                rows += self.within(step).unsent(step.body, why)
            elif not step.spec.is_quiet:
                rows.append(replace(self.row(step), reason=why))
        return rows

    def within(self, step: Step) -> "Position":
        """In a loop, at no one item."""
        return replace(self, number=self._number(step))

    def row(self, step: Step) -> Row:
        """A skipped row, to be filled in."""
        sequence, name = self.root.spec, self.name.replace("\0", step.name)
        what = step.request or step.target
        return Row(
            path=f"{sequence.name}/{name}",
            group=sequence.name,
            name=name,
            protocol=what.container.kind if what else "unknown",
            outcome="skipped",
            unasserted=not step.assertions,
            assertions=(),
            iteration=self.iteration,
            sequence=StepPlace(
                id=sequence.id,
                name=sequence.name,
                step=self._number(step),
                step_id=step.spec.id,
                request=step.target.ref
                if step.target
                else step.request.path
                if step.request
                else "",
            ),
        )

    def _number(self, step: Step) -> int:
        """From 1. Those under `finally` count on."""
        before = len(self.root.steps) if step.keys[0] == "finally" else 0
        return self.number or before + int(step.keys[1]) + 1


def beside(row: Row, name: str) -> Row:
    """A row for something of the same run that is no step."""
    return Row(
        path=f"{row.group}/{name}",
        group=row.group,
        name=name,
        protocol=row.protocol,
        outcome="skipped",
        unasserted=False,
        assertions=(),
        iteration=row.iteration,
        sequence=row.sequence and replace(row.sequence, step_id="", request="", golden=""),
    )
