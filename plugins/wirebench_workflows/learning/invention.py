"""Gives a name to what varies with no source, so that it becomes an input and is never frozen."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct, structs

from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows import names
from wirebench_workflows.learning import texts
from wirebench_workflows.learning.assembly import Hole
from wirebench_workflows.learning.places import Places, holds
from wirebench_workflows.learning.samples import Sample
from wirebench_workflows.learning.traces import Selectors, label_of, sends
from wirebench_workflows.machine import values
from wirebench_workflows.recording import CREDENTIAL, Recording, Step

_WORD = rf"{CREDENTIAL.pattern}|[\w.@+-]+"
_TOKEN = re.compile(rf"{_WORD}|.", re.DOTALL)


class Part(NamedTuple):
    """An argument, or the part of it that the pattern's group matches."""

    path: str
    pattern: str | None

    def of(self, step: Step) -> Json:
        value = values.at(step.arguments, self.path)
        match = re.fullmatch(self.pattern, value) if self.pattern and type(value) is str else None
        return match[1] if match else value


class Invention(Struct, frozen=True, kw_only=True):
    name: str
    label: str
    shape: Literal["value", "list", "count"]
    parts: tuple[Part, ...] = ()
    nth: int = 0

    def value_in(self, recording: Recording, selectors: Selectors) -> Json:
        if self.shape == "count":
            return sum(label_of(step, selectors) == self.label for step in recording.steps)
        steps = own_steps(recording, self.label, self.parts[0], selectors)
        if self.shape == "value":
            return self.parts[0].of(steps[self.nth]) if self.nth < len(steps) else values.ABSENT
        if len(self.parts) == 1:
            return [self.parts[0].of(step) for step in steps]
        return [self._item(step) for step in steps]

    def _item(self, step: Step) -> Json:
        item: dict[str, Json] = {}
        for part in self.parts:
            item[names.unused(names.last_name(part.path), item)] = part.of(step)
        return {key: value for key, value in item.items() if value is not values.ABSENT}


def own_steps(recording: Recording, label: str, part: Part, selectors: Selectors) -> list[Step]:
    """The steps that bring a value of their own: no retry, and none that an error has offered."""
    own = []
    for earlier, step in zip([None, *recording.steps], recording.steps, strict=False):
        value = part.of(step)
        if label_of(step, selectors) != label or value is values.ABSENT:
            continue
        failed = [earlier.arguments, earlier.reply["body"]] if earlier and not earlier.ok else []
        if not (
            names.is_distinctive(value)
            and any(holds(each, value) for _, each in values.nodes(failed))
        ):
            own.append(step)
    return own


def invent(
    holes: Sequence[Hole],
    known: Sequence[Invention],
    recordings: Iterable[Recording],
    selectors: Selectors,
    places: Places,
) -> list[Invention]:
    """`known`, with an input for each hole."""
    recordings = list(recordings)
    made = {each.name: each for each in known}
    for hole in holes:
        part = Part(hole.path, _pattern(hole, places))
        mine = [each for each in made.values() if each.label == hole.label and each.shape == "list"]
        if mine:
            if all(each.path != part.path for each in mine[0].parts):
                made[mine[0].name] = structs.replace(mine[0], parts=(*mine[0].parts, part))
            continue
        for invention in _inventions(hole, part, recordings, selectors):
            if not any(
                structs.replace(each, name=invention.name) == invention for each in made.values()
            ):
                taken = {*made, *(key for each in recordings for key in each.inputs)}
                name = names.unused(invention.name, taken)
                made[name] = structs.replace(invention, name=name)
    return list(made.values())


def step_name(label: str) -> str:
    return names.camel(re.sub(r"\{[^}]*\}|^[^/]*/((POST|PUT|PATCH|GET) )?", "", label))


def _inventions(
    hole: Hole, part: Part, recordings: Sequence[Recording], selectors: Selectors
) -> list[Invention]:
    own = [steps for each in recordings if (steps := own_steps(each, hole.label, part, selectors))]
    name = names.last_name(hole.path)
    name = name if name not in ("", "text", "body") else step_name(hole.label)
    one = Invention(name=name, label=hole.label, shape="value", parts=(part,))
    if all(len({jsontext.dump(part.of(step)) for step in steps}) == 1 for steps in own):
        return [one]
    if len(set(map(len, own))) > 1:
        return [structs.replace(one, name=step_name(hole.label), shape="list")]
    unexplained = {id(step) for _, step in sends(hole.visits)}
    places = {nth for steps in own for nth, step in enumerate(steps) if id(step) in unexplained}
    return [structs.replace(one, nth=nth) for nth in sorted(places)]


def _pattern(hole: Hole, places: Places) -> str | None:
    """What stands around the new part of a string: fixed text, and values that have a source."""
    samples = [
        Sample(value, visit.before, visit)
        for visit, step in sends(hole.peers)
        if (value := values.at(step.arguments, hole.path)) is not values.ABSENT
    ]
    if len(samples) < 2 or not all(isinstance(sample.value, str) for sample in samples):
        return None
    sourced = [
        tuple(values.text_of(source.read(sample.memory)) for sample in samples)
        for source in texts.embedded(samples, places)
    ]
    tokens = [_TOKEN.findall(sample.value) for sample in samples]
    head = _shared(zip(*tokens, strict=False), sourced)
    tail = _shared(zip(*(each[len(head) :][::-1] for each in tokens), strict=False), sourced)
    fixed = "".join(head + tail)
    if not (
        re.search(r"[:=<\n]", fixed) or hole.path == "/text" or CREDENTIAL.search(samples[0].value)
    ):
        return None
    return f"(?s){''.join(head)}(.*){''.join(tail[::-1])}" if fixed else None


def _shared(columns: Iterable[tuple[str, ...]], sourced: list[tuple[str | None, ...]]) -> list[str]:
    pieces = []
    for column in columns:
        if len(set(column)) == 1:
            pieces.append(re.escape(column[0]))
        elif column in sourced:
            pieces.append(rf"(?<![\w.@+-])(?:{_WORD})")
        else:
            break
    return pieces
