"""The requests and sequences that would write unasked if they ran apart from their sequence."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from wirebench_core.model.request import Request
from wirebench_core.workbench import Workbench
from wirebench_runner.sequences.loading import Library
from wirebench_runner.sequences.steps import Sequence, Step
from wirebench_runner.sequences.values import placeholders_in, root_of


def dependent_writes(sequence: Sequence) -> Iterator[Request]:
    """Writes under an `if`, and those that a teardown or a later DELETE undoes.

    Disabled steps count, or disabling one would set its request free.
    """
    steps = list(_reachable((*sequence.steps, *sequence.teardown)))
    deletes = [step for step, _ in steps if _deletes(step)]
    read = {
        name for step in deletes for name in (*step.reads, *placeholders_in(step.spec.arguments))
    }
    for step, is_guarded in steps:
        if step.request and _may_write(step):
            is_undone = any(root_of(name, step.gives) for name in read)
            if sequence.teardown or is_guarded or is_undone:
                yield step.request


def needing_a_teardown(bench: Workbench, chosen: Iterable[Request | Sequence]) -> dict[Path, str]:
    """The files of sequences that write and leave the cleaning up to one that uses them."""
    writers = {
        each.file
        for each in chosen
        if isinstance(each, Sequence)
        and not each.has_teardown
        and any(map(_may_write, each.every_step()))
    }
    return {
        step.used.file: user.spec.name
        for user in (Library(bench).usable() if writers else ())
        if user.teardown
        for step, _ in _reachable((*user.steps, *user.teardown))
        if step.used and step.used.file in writers
    }


def _reachable(steps: Iterable[Step], is_guarded: bool = False) -> Iterator[tuple[Step, bool]]:
    """Each step, enabled or not, and whether an `if` decides on it."""
    for step in steps:
        guarded = is_guarded or step.spec.guard is not None
        yield step, guarded
        inner = (*step.used.steps, *step.used.teardown) if step.used else step.body
        yield from _reachable(inner, guarded)


def _may_write(step: Step) -> bool:
    if step.target:
        return not step.target.operation.safe
    return bool(step.request and not step.request.spec.safe)


def _deletes(step: Step) -> bool:
    if step.target:
        return "/DELETE " in step.target.ref
    return bool(step.request and getattr(step.request.spec, "method", "").upper() == "DELETE")
