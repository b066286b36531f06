"""Compiles a workflow's recordings, and activates the driver only if every gate passes."""

from collections.abc import Collection
from decimal import Decimal

from msgspec import structs

from wirebench_core.errors import UsageError
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.workbench import Workbench
from wirebench_workflows.inputs import secret_variable
from wirebench_workflows.learning.compiler import Compiled, compile_recordings
from wirebench_workflows.learning.replay import replay
from wirebench_workflows.machine.driver import FORMAT_VERSION, Driver, Evidence, Machine
from wirebench_workflows.recording import Recording
from wirebench_workflows.results import Report
from wirebench_workflows.store import Store, hash_of
from wirebench_workflows.targets.directory import all_targets

_NEW_WITHOUT_DRIFT = 3
"""The new recordings that may replace the old when no run or probe has seen the service change."""


def compile_workflow(
    bench: Workbench, name: str, coverage_gate: Decimal, exclude: Collection[int], *, again: bool
) -> Report:
    """With `again`, new recordings may retire those of a service that has since changed."""
    store = Store(bench, name)
    active, every = store.driver(), store.recordings()
    if again and active is None:
        raise UsageError("workflow-not-compiled", f"'{name}' has no driver yet. Compile it first.")
    retired = active.evidence.retired if active and again else ()
    used = {n: each for n, each in every.items() if n not in exclude and each.id not in retired}
    if not used or set(exclude) - every.keys():
        raise UsageError(
            "invalid-input", f"`exclude` takes some of 0 to {max(every)}, and must leave some."
        )
    compiled = compile_recordings(used, coverage_gate)
    if active and again:
        compiled, used = _after_change(store, active, compiled, used, coverage_gate)
    machine = _with_defaults(bench, compiled)
    driver = active
    if compiled.passed:
        evidence = Evidence(
            coverage=compiled.verdict.coverage,
            recordings=tuple(each.id for each in used.values()),
            retired=tuple(each.id for number, each in every.items() if number not in used),
        )
        if again or not active or (active.machine, active.evidence) != (machine, evidence):
            driver = _successor(name, active, evidence, machine)
            store.activate(driver)
    else:
        store.note("refused")
    report = _report(name, compiled, machine, len(used), driver)
    left_out = sorted(every.keys() - used.keys())
    if not (active and again):
        return structs.replace(report, left_out=left_out)
    drift = _changes(active.machine, machine)
    return structs.replace(report, left_out=left_out, accepted=compiled.passed, drift=drift)


def _successor(name: str, active: Driver | None, evidence: Evidence, machine: Machine) -> Driver:
    return Driver(
        kind="workflow",
        format_version=FORMAT_VERSION,
        name=name,
        version=active.version + 1 if active else 1,
        parent_hash=hash_of(active) if active else None,
        evidence=evidence,
        machine=structs.replace(machine, caps=active.machine.caps) if active else machine,
    )


def _after_change(
    store: Store, active: Driver, merged: Compiled, used: dict[int, Recording], gate: Decimal
) -> tuple[Compiled, dict[int, Recording]]:
    """Old and new recordings can be made to agree by an input that only says which is which."""
    new = {n: each for n, each in used.items() if each.id not in active.evidence.recordings}
    patches = _patches(merged, active.machine)
    if (merged.passed and not patches) or len(new) in (0, len(used)):
        return merged, used
    if len(new) >= (2 if store.noted("drift") else _NEW_WITHOUT_DRIFT):
        alone = compile_recordings(new, gate)
        if alone.passed:
            simpler = len(_patches(alone, active.machine)) < len(patches)
            return (merged, used) if merged.passed and not simpler else (alone, new)
    changed = any(replay(active.machine, merged.fit.reading.of(each)) for each in new.values())
    if store.noted("drift") and changed:
        advice = (
            "If the service has changed, record the new flow again with other inputs: two or more "
            "new recordings that pass the gates by themselves replace the old ones."
        )
        verdict = merged.verdict
        failed = verdict.failed or ["ambiguity"]
        verdict = structs.replace(verdict, failed=failed, advice=[advice, *verdict.advice])
        return Compiled(merged.fit, verdict), used
    return merged, used


def _patches(compiled: Compiled, active: Machine) -> list[str]:
    """New inputs for old steps, and steps that were dropped, to make the recordings agree."""
    reading, steps = compiled.fit.reading, {action.step for action in active.actions()}
    known = active.inputs.get("properties", {})
    invented = [
        each.name for each in reading.inventions if each.label in steps and each.name not in known
    ]
    return invented + [label for label, _ in reading.detours if label not in steps]


def _with_defaults(bench: Workbench, compiled: Compiled) -> Machine:
    """Where nothing real can change, a number of rounds defaults to the most that was recorded."""
    machine = compiled.fit.learned.machine
    counts = [each for each in compiled.fit.reading.inventions if each.shape == "count"]
    sandboxes = (
        {name for name, target in all_targets(bench).items() if target.sandbox} if counts else set()
    )
    if not counts or any(action.target not in sandboxes for action in machine.actions()):
        return machine
    schema = jsontext.plain(machine.inputs)
    for name in (each.name for each in counts):
        schema["properties"][name]["default"] = max(
            each.inputs[name] for each in compiled.fit.recordings.values()
        )
    schema["required"] = [
        key for key in schema["required"] if "default" not in schema["properties"][key]
    ]
    return structs.replace(machine, inputs=schema)


def _report(
    name: str, compiled: Compiled, machine: Machine, sessions: int, driver: Driver | None
) -> Report:
    verdict, reading = compiled.verdict, compiled.fit.reading
    notes = [
        f"{each.label} varies with no source, so '{each.name}' is an input."
        for each in reading.inventions
    ]
    notes += [
        f"{label} ({outcome}) is left out as a detour."
        for label, outcome in sorted(reading.detours)
    ]
    notes += [
        f"'{key}' is a credential. Pass it to each run, or set {secret_variable(name, key)}."
        for key, schema in machine.inputs.get("properties", {}).items()
        if schema.get("writeOnly")
    ]
    return Report(
        protocol=name,
        sessions=sessions,
        states=len(machine.states),
        transitions=sum(1 for state in machine.states.values() for _ in state.rules()),
        coverage=verdict.coverage,
        unsafe_continuation_rate=verdict.unsafe_rate,
        requires_finer_abstraction=verdict.ambiguous,
        passed=compiled.passed,
        failed_gates=verdict.failed,
        advice=verdict.advice,
        seen_once=verdict.seen_once,
        notes=notes,
        goals=list(machine.goals),
        inputs=machine.inputs,
        version=driver.version if driver else None,
        hash=hash_of(driver) if driver else None,
        parent_hash=driver.parent_hash if driver else None,
    )


def _changes(old: Machine, new: Machine) -> JsonObject:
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
