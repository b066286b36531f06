"""What becomes of the old recordings when new ones show that the service has changed."""

from collections.abc import Iterator
from decimal import Decimal

from msgspec import structs

from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_workflows.learning.compiler import Compiled, compile_recordings
from wirebench_workflows.learning.replay import replay
from wirebench_workflows.machine.driver import Driver, Machine
from wirebench_workflows.recording import Recording

_ENOUGH_ALONE = 3
"""This many new recordings may replace the old, even if no run or probe has seen a change."""
_DISAGREEMENTS = frozenset({"wrong-step", "wrong-value", "missing-value", "unseen-reply"})
"""The misses of a new recording which show that the service changed, and not just a new branch."""
_ADVICE = (
    "If the service has changed, record the new flow again with other inputs: new recordings that "
    "pass the gates by themselves replace the old ones."
)


def recompiled(
    active: Driver, used: dict[int, Recording], gate: Decimal, *, drifted: bool
) -> tuple[Compiled, dict[int, Recording]]:
    """Compile old and new recordings, and return the result with the recordings that it used.

    They are merged unless they disagree. Passing the gates does not show that they agree: the
    learner can nearly always find some input, or some coincidence, that only tells old from new.
    """
    merged = compile_recordings(used, gate)
    known = active.evidence.recordings
    new = {number: recording for number, recording in used.items() if recording.id not in known}
    applied = map(merged.fit.interpretation.apply, new.values())
    misses = (replay(active.machine, recording) for recording in applied)
    codes = {miss.code for miss in misses if miss} if drifted else set()
    workarounds = _workarounds(merged, active.machine)
    agree = merged.passed and codes.isdisjoint(_DISAGREEMENTS)
    if (agree and not workarounds) or len(new) in (0, len(used)):
        return merged, used
    for chosen in _subsets(used, new, drifted=drifted):
        compiled = compile_recordings(chosen, gate)
        left = _workarounds(compiled, active.machine)
        simpler = len(left) < len(workarounds) or not agree
        if compiled.passed and simpler and (chosen is new or not left):
            return compiled, chosen
    if not codes or (agree and len(new) >= _ENOUGH_ALONE):
        return merged, used
    return failing(merged, "ambiguity", _ADVICE), used


def failing(compiled: Compiled, gate: str, advice: str) -> Compiled:
    """A result that fails a gate, if it failed none, and gives this advice first."""
    old = compiled.verdict
    verdict = structs.replace(old, failed=old.failed or [gate], advice=[advice, *old.advice])
    return structs.replace(compiled, verdict=verdict)


def _subsets(
    used: dict[int, Recording], new: dict[int, Recording], *, drifted: bool
) -> Iterator[dict[int, Recording]]:
    """The sets of recordings to try in place of all.

    One or two new recordings show too few branches, so the old ones are kept as outdated.
    """
    if len(new) >= _ENOUGH_ALONE:
        yield new
    if not drifted:
        return
    old = {
        number: structs.replace(recording, outdated=True)
        for number, recording in used.items()
        if number not in new and not recording.outdated
    }
    if old and (len(new) > 1 or not _cut_short(new[min(new)], list(old.values()))):
        yield old | new
    if 1 < len(new) < _ENOUGH_ALONE:
        yield new


def _cut_short(recording: Recording, old: list[Recording]) -> bool:
    """Whether a recording only lacks steps. It may then be a slip, and not a change."""
    own, *others = ({step.ref for step in task.steps if step.ok} for task in (recording, *old))
    return len(set.intersection(*others) - own) > len(own.difference(*others))


def _workarounds(compiled: Compiled, active: Machine) -> list[str]:
    """The new inputs and dropped steps that the learner needed to make the recordings agree."""
    steps, known = {action.step for action in active.actions()}, active.inputs.get("properties", {})
    inferred = (name for name, new in compiled.inferred_inputs.items() if new.label in steps)
    dropped = [label for label, _ in compiled.fit.interpretation.detours if label not in steps]
    return [name for name in inferred if name not in known] + dropped


def differences(old: Machine, new: Machine) -> JsonObject:
    """What differs between two machines, as `drift` reports it."""
    steps = {action.step for action in old.actions()} & {action.step for action in new.actions()}
    return {
        "added": sorted(_outcomes(new) - _outcomes(old)),
        "removed": sorted(_outcomes(old) - _outcomes(new)),
        "changedRequests": sorted(steps & {step for step, _ in _requests(old) ^ _requests(new)}),
    }


def _outcomes(machine: Machine) -> set[str]:
    states = machine.states.values()
    return {f"{each.send.step} -> {key}" for each in states if each.send for key in each.outcomes}


def _requests(machine: Machine) -> set[tuple[str, str]]:
    return {(action.step, jsontext.dump(action.arguments)) for action in machine.actions()}
