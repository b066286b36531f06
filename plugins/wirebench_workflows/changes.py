"""What becomes of the old recordings when new ones show that the service has changed."""

from collections.abc import Iterator
from decimal import Decimal

from msgspec import structs

from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_workflows.learning.compiler import Compiled, compile_recordings
from wirebench_workflows.learning.replay import replay
from wirebench_workflows.machine.driver import Driver, Evidence, Machine
from wirebench_workflows.recording import Recording

_ENOUGH_ALONE = 3
"""The new recordings that may replace the old, even if no run or probe has seen a change."""
_DISAGREEMENTS = frozenset({"wrong-step", "wrong-value", "missing-value", "unseen-reply"})
"""How a new recording leaves the driver when it shows more than a further branch."""
_ADVICE = (
    "If the service has changed, record the new flow again with other inputs: new recordings that "
    "pass the gates by themselves replace the old ones."
)


def dated(recordings: dict[int, Recording], evidence: Evidence) -> dict[int, Recording]:
    return {
        number: structs.replace(each, outdated=each.id in evidence.outdated)
        for number, each in recordings.items()
    }


def recompiled(
    active: Driver, used: dict[int, Recording], gate: Decimal, *, drifted: bool
) -> tuple[Compiled, dict[int, Recording]]:
    """With the recordings that it rests on.

    Old and new are simply merged, unless they disagree: some input, or some chance, can nearly
    always be found that only tells which is which.
    """
    merged = compile_recordings(used, gate)
    new = {n: each for n, each in used.items() if each.id not in active.evidence.recordings}
    misses = (replay(active.machine, merged.fit.reading.of(each)) for each in new.values())
    departures = {miss.code for miss in misses if miss} if drifted else set()
    patches = _patches(merged, active.machine)
    agree = merged.passed and departures.isdisjoint(_DISAGREEMENTS)
    if (agree and not patches) or len(new) in (0, len(used)):
        return merged, used
    for chosen in _choices(used, new, drifted=drifted):
        compiled = compile_recordings(chosen, gate)
        left = _patches(compiled, active.machine)
        simpler = len(left) < len(patches) or not agree
        if compiled.passed and simpler and (chosen is new or not left):
            return compiled, chosen
    if not departures or (agree and len(new) >= _ENOUGH_ALONE):
        return merged, used
    verdict = merged.verdict
    failed, advice = verdict.failed or ["ambiguity"], [_ADVICE, *verdict.advice]
    return Compiled(merged.fit, structs.replace(verdict, failed=failed, advice=advice)), used


def _choices(
    used: dict[int, Recording], new: dict[int, Recording], *, drifted: bool
) -> Iterator[dict[int, Recording]]:
    """One or two new recordings show too few branches, so the old ones lend them theirs."""
    if len(new) >= _ENOUGH_ALONE:
        yield new
    if not drifted:
        return
    old = {
        number: structs.replace(each, outdated=True)
        for number, each in used.items()
        if number not in new and not each.outdated
    }
    if old and (len(new) > 1 or not _cut_short(new[min(new)], list(old.values()))):
        yield old | new
    if 1 < len(new) < _ENOUGH_ALONE:
        yield new


def _cut_short(recording: Recording, old: list[Recording]) -> bool:
    """One recording that lacks a step, with none in its place, may be a slip and not a change."""
    own, *others = ({step.ref for step in each.steps if step.ok} for each in (recording, *old))
    return len(set.intersection(*others) - own) > len(own.difference(*others))


def _patches(compiled: Compiled, active: Machine) -> list[str]:
    """New inputs for old steps, and steps that were dropped, to make the recordings agree."""
    reading, steps = compiled.fit.reading, {action.step for action in active.actions()}
    known = active.inputs.get("properties", {})
    invented = [
        each.name for each in reading.inventions if each.label in steps and each.name not in known
    ]
    return invented + [label for label, _ in reading.detours if label not in steps]


def differences(old: Machine, new: Machine) -> JsonObject:
    def outcomes(machine: Machine) -> set[str]:
        states = machine.states.values()
        return {
            f"{each.send.step} -> {key}" for each in states if each.send for key in each.outcomes
        }

    def requests(machine: Machine, step: str) -> set[str]:
        return {jsontext.dump(each.arguments) for each in machine.actions() if each.step == step}

    steps = {each.step for each in old.actions()} & {each.step for each in new.actions()}
    return {
        "added": sorted(outcomes(new) - outcomes(old)),
        "removed": sorted(outcomes(old) - outcomes(new)),
        "changedRequests": sorted(
            each for each in steps if requests(old, each) != requests(new, each)
        ),
    }
