"""Turns each argument that varies with no source into an input, so that it is never hard-coded."""

import re
from collections.abc import Collection, Sequence
from typing import Literal

from msgspec import Struct, structs

from wirebench_core.toolbox.identifiers import unused
from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows import names
from wirebench_workflows.learning.indexes import Indexes, holds
from wirebench_workflows.learning.learner import Learned, UnexplainedArgument
from wirebench_workflows.learning.traces import sends
from wirebench_workflows.machine import values
from wirebench_workflows.recording import Recording, Step


class InferredInput(Struct, frozen=True, kw_only=True):
    """An input that nobody named: a step's value, a list of them, or the count of the step."""

    name: str
    label: str
    shape: Literal["value", "list", "count"]
    paths: tuple[str, ...] = ()
    nth: int = 0

    def value_in(self, recording: Recording) -> Json:
        """The value that the input had in a recording."""
        if self.shape == "count":
            return sum(step.ref == self.label for step in recording.steps)
        sent = [step.arguments for step in _own_steps(recording, self.label, self.paths[0])]
        if self.shape == "value":
            return values.at(sent, f"/{self.nth}{self.paths[0]}")
        if len(self.paths) == 1:
            return values.at(sent, f"/*{self.paths[0]}")
        return [*map(self._item, sent)]

    def _item(self, arguments: Json) -> Json:
        item: dict[str, Json] = {}
        for path in self.paths:
            item[unused(names.last_name(path), item)] = values.at(arguments, path)
        return {key: value for key, value in item.items() if value is not values.ABSENT}


def _own_steps(recording: Recording, label: str, path: str) -> list[Step]:
    """The steps that send a new value: not one from the failed request or the error before them."""
    own = []
    for earlier, step in zip([None, *recording.steps], recording.steps, strict=False):
        value = values.at(step.arguments, path)
        if step.ref != label or value is values.ABSENT:
            continue
        failed = [earlier.arguments, earlier.reply["body"]] if earlier and not earlier.ok else []
        in_failure = (holds(node, value) for _, node in values.nodes(failed))
        if not (names.is_distinctive(value) and any(in_failure)):
            own.append(step)
    return own


def infer_inputs(
    learned: Learned, known: Sequence[InferredInput], tasks: Collection[Recording], indexes: Indexes
) -> tuple[InferredInput, ...]:
    """Return `known`, extended with an input for the whole value of each unexplained argument."""
    made = {inferred.name: inferred for inferred in known}
    for argument in learned.unexplained_arguments:
        if _is_chosen(argument, indexes):
            continue
        label, path = argument.label, argument.path
        lists = (old for old in made.values() if (old.label, old.shape) == (label, "list"))
        if listed := next(lists, None):
            paths = tuple(dict.fromkeys([*listed.paths, path]))
            made[listed.name] = structs.replace(listed, paths=paths)
            continue
        own = [_own_steps(task, label, path) for task in tasks]
        for new in _inputs_for(argument, list(filter(None, own))):
            if all(structs.replace(old, name=new.name) != new for old in made.values()):
                taken = {*made, *(key for task in tasks for key in task.inputs)}
                name = unused(new.name, taken)
                made[name] = structs.replace(new, name=name)
    return tuple(made.values())


def step_name(label: str) -> str:
    return names.camel(re.sub(r"\{[^}]*\}|^[^/]*/((POST|PUT|PATCH|GET) )?", "", label))


def _inputs_for(argument: UnexplainedArgument, own: list[list[Step]]) -> list[InferredInput]:
    """One input if no recording varies the value, a list if its count varies, else one a step."""
    name = names.last_name(argument.path)
    name = name if name not in ("", "text", "body") else step_name(argument.label)
    one = InferredInput(name=name, label=argument.label, shape="value", paths=(argument.path,))
    if all(
        len({repr(values.at(step.arguments, argument.path)) for step in steps}) == 1
        for steps in own
    ):
        return [one]
    if len(set(map(len, own))) > 1:
        return [structs.replace(one, name=step_name(argument.label), shape="list")]
    unexplained = {id(step) for _, step in sends(argument.visits)}
    positions = {nth for steps in own for nth, step in enumerate(steps) if id(step) in unexplained}
    return [structs.replace(one, nth=nth) for nth in sorted(positions)]


def _is_chosen(argument: UnexplainedArgument, indexes: Indexes) -> bool:
    """Whether all its values stand in one field of what was known: a choice, and no new input."""
    places: list[set[str]] = []
    for visit, step in sends(argument.visits):
        known = [indexes.index(each) for each in (visit.before.inputs, *visit.before.history)]
        for _, value in values.nodes(values.at(step.arguments, argument.path)):
            if values.identity(value) and not isinstance(value, bool):
                places.append(
                    {names.last_name(at) for each in known for at in each.paths_of(value)}
                )
    return bool(places and set.intersection(*places))
