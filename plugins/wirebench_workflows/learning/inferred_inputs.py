"""Turns each argument that varies with no source into an input, so that it is never hard-coded."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct, structs

from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.identifiers import unused
from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows import names
from wirebench_workflows.learning import templates
from wirebench_workflows.learning.assembly import UnexplainedArgument
from wirebench_workflows.learning.candidates import Sample
from wirebench_workflows.learning.indexes import Indexes, holds
from wirebench_workflows.learning.traces import LearnOptions, Selectors, label_of, sends
from wirebench_workflows.machine import values
from wirebench_workflows.recording import CREDENTIAL, Recording, Step

_WORD = rf"{CREDENTIAL.pattern}|[\w.@+-]+"
_TOKEN = re.compile(rf"{_WORD}|.", re.DOTALL)


class ArgumentPart(NamedTuple):
    """An argument, or the part of it that the pattern's group matches."""

    path: str
    pattern: str | None

    def of(self, step: Step) -> Json:
        value = values.at(step.arguments, self.path)
        match = re.fullmatch(self.pattern, value) if self.pattern and type(value) is str else None
        return match[1] if match else value


class InferredInput(Struct, frozen=True, kw_only=True):
    """An input that nobody named: a step's value, a list of them, or the count of the step."""

    name: str
    label: str
    shape: Literal["value", "list", "count"]
    parts: tuple[ArgumentPart, ...] = ()
    nth: int = 0

    def value_in(self, recording: Recording, selectors: Selectors) -> Json:
        """The value that the input had in a recording."""
        if self.shape == "count":
            return sum(label_of(step, selectors) == self.label for step in recording.steps)
        steps = _own_steps(recording, self.label, self.parts[0], selectors)
        if self.shape == "value":
            return self.parts[0].of(steps[self.nth]) if self.nth < len(steps) else values.ABSENT
        if len(self.parts) == 1:
            return [self.parts[0].of(step) for step in steps]
        return [self._item(step) for step in steps]

    def _item(self, step: Step) -> Json:
        item: dict[str, Json] = {}
        for part in self.parts:
            item[unused(names.last_name(part.path), item)] = part.of(step)
        return {key: value for key, value in item.items() if value is not values.ABSENT}


def _own_steps(
    recording: Recording, label: str, part: ArgumentPart, selectors: Selectors
) -> list[Step]:
    """The steps that send a new value: not one from the failed request or the error before them."""
    own = []
    for earlier, step in zip([None, *recording.steps], recording.steps, strict=False):
        value = part.of(step)
        if label_of(step, selectors) != label or value is values.ABSENT:
            continue
        failed = [earlier.arguments, earlier.reply["body"]] if earlier and not earlier.ok else []
        in_failure = (holds(node, value) for _, node in values.nodes(failed))
        if not (names.is_distinctive(value) and any(in_failure)):
            own.append(step)
    return own


def infer_inputs(
    arguments: Sequence[UnexplainedArgument],
    known: Sequence[InferredInput],
    recordings: Collection[Recording],
    options: LearnOptions,
) -> tuple[InferredInput, ...]:
    """Return `known`, extended with an input for each unexplained argument."""
    made = {inferred.name: inferred for inferred in known}
    for argument in arguments:
        part = ArgumentPart(argument.path, _pattern(argument, options.indexes))
        lists = (old for old in made.values() if (old.label, old.shape) == (argument.label, "list"))
        if listed := next(lists, None):
            if all(other.path != part.path for other in listed.parts):
                made[listed.name] = structs.replace(listed, parts=(*listed.parts, part))
            continue
        own = [_own_steps(task, argument.label, part, options.selectors) for task in recordings]
        for new in _inputs_for(argument, part, list(filter(None, own))):
            if all(structs.replace(old, name=new.name) != new for old in made.values()):
                taken = {*made, *(key for recording in recordings for key in recording.inputs)}
                name = unused(new.name, taken)
                made[name] = structs.replace(new, name=name)
    return tuple(made.values())


def step_name(label: str) -> str:
    return names.camel(re.sub(r"\{[^}]*\}|^[^/]*/((POST|PUT|PATCH|GET) )?", "", label))


def _inputs_for(
    argument: UnexplainedArgument, part: ArgumentPart, own: list[list[Step]]
) -> list[InferredInput]:
    """One input if no recording varies the value, a list if its count varies, else one a step."""
    name = names.last_name(argument.path)
    name = name if name not in ("", "text", "body") else step_name(argument.label)
    one = InferredInput(name=name, label=argument.label, shape="value", parts=(part,))
    if all(len({jsontext.dump(part.of(step)) for step in steps}) == 1 for steps in own):
        return [one]
    if len(set(map(len, own))) > 1:
        return [structs.replace(one, name=step_name(argument.label), shape="list")]
    unexplained = {id(step) for _, step in sends(argument.visits)}
    positions = {nth for steps in own for nth, step in enumerate(steps) if id(step) in unexplained}
    return [structs.replace(one, nth=nth) for nth in sorted(positions)]


def _pattern(argument: UnexplainedArgument, indexes: Indexes) -> str | None:
    """A pattern whose group is the unexplained part of a string, between its explained ends."""
    samples = [
        Sample(value, visit.before, visit)
        for visit, step in sends(argument.peers)
        if (value := values.at(step.arguments, argument.path)) is not values.ABSENT
    ]
    if len(samples) < 2 or not all(isinstance(sample.value, str) for sample in samples):
        return None
    sourced = [
        tuple(values.text_of(source.read(sample.memory)) for sample in samples)
        for source in templates.embedded(samples, indexes)
    ]
    tokens = [_TOKEN.findall(sample.value) for sample in samples]
    head = _shared(zip(*tokens, strict=False), sourced)
    tail = _shared(zip(*(row[len(head) :][::-1] for row in tokens), strict=False), sourced)
    fixed = "".join(head + tail)
    is_structured = re.search(r"[:=<\n]", fixed) or argument.path == "/text"
    if not fixed or not (is_structured or CREDENTIAL.search(samples[0].value)):
        return None
    return f"(?s){''.join(head)}(.*){''.join(tail[::-1])}"


def _shared(columns: Iterable[tuple[str, ...]], sourced: list[tuple[str | None, ...]]) -> list[str]:
    """Patterns for the leading tokens that are the same in all samples, or that have a source."""
    pieces = []
    for column in columns:
        if len(set(column)) == 1:
            pieces.append(re.escape(column[0]))
        elif column in sourced:
            pieces.append(rf"(?<![\w.@+-])(?:{_WORD})")
        else:
            break
    return pieces
