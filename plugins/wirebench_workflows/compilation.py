"""Compiles a workflow's recordings, and activates the driver only if every gate passes."""

from decimal import Decimal

from msgspec import structs

from wirebench_core.errors import UsageError
from wirebench_core.toolbox import jsontext
from wirebench_core.workbench import Workbench
from wirebench_workflows import changes
from wirebench_workflows.inputs import secret_inputs, secret_variable
from wirebench_workflows.learning.compiler import Compiled, compile_recordings
from wirebench_workflows.learning.current_machine import current_machine
from wirebench_workflows.machine.driver import FORMAT_VERSION, Driver, Evidence, Machine
from wirebench_workflows.outline import Outline
from wirebench_workflows.recorder import Recorder
from wirebench_workflows.results import Report
from wirebench_workflows.store import Store, hash_of
from wirebench_workflows.targets.directory import all_targets
from wirebench_workflows.verbs import CompileInput


def compile_workflow(bench: Workbench, arguments: CompileInput, *, again: bool) -> Report:
    """Compile a workflow. With `again`, new recordings may retire those from before a change."""
    name, exclude = arguments.protocol, arguments.exclude
    store, gate = Store(bench, name), Decimal(str(arguments.coverage_gate))
    active, every = store.driver(), store.recordings()
    if again and active is None:
        raise UsageError("workflow-not-compiled", f"'{name}' has no driver yet. Compile it first.")
    retired = active.evidence.retired if active and again else ()
    wanted = (number for number in every if number not in exclude)
    used = {number: every[number] for number in wanted if every[number].id not in retired}
    if not used or set(exclude) - every.keys():
        raise UsageError(
            "invalid-input", f"`exclude` takes some of 0 to {max(every)}, and must leave some."
        )
    if active and again:
        used = changes.dated(used, active.evidence)
        compiled, used = changes.recompiled(active, used, gate, drifted=store.noted("drift"))
    else:
        compiled = compile_recordings(used, gate)
    machine = _with_defaults(bench, compiled)
    driver, left_out = active, sorted(every.keys() - used.keys())
    if compiled.passed:
        evidence = Evidence(
            coverage=compiled.verdict.coverage,
            recordings=tuple(recording.id for recording in used.values()),
            outdated=tuple(recording.id for recording in used.values() if recording.outdated),
            retired=tuple(every[number].id for number in left_out),
        )
        if again or not active or (active.machine, active.evidence) != (machine, evidence):
            driver = _successor(name, active, evidence, machine)
            store.activate(driver)
        secrets = compiled.inferred_inputs.keys() & secret_inputs(machine)
        Recorder.of(bench).keep_login(name, compiled.fit.recordings.values(), secrets)
    else:
        store.note("refused")
    report = _report(name, compiled, machine, len(used), driver)
    if not (active and again):
        return structs.replace(report, left_out=left_out)
    drift = changes.differences(active.machine, machine)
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


def _with_defaults(bench: Workbench, compiled: Compiled) -> Machine:
    """The current machine. On sandbox targets, a number of rounds defaults to the most recorded."""
    machine = current_machine(compiled.fit.learned)
    counts = [name for name, new in compiled.inferred_inputs.items() if new.shape == "count"]
    if not counts:
        return machine
    sandboxes = {name for name, target in all_targets(bench).items() if target.sandbox}
    if any(action.target not in sandboxes for action in machine.actions()):
        return machine
    schema, recordings = jsontext.plain(machine.inputs), compiled.fit.recordings.values()
    for name in counts:
        recorded = (recording.inputs[name] for recording in recordings)
        schema["properties"][name]["default"] = max(recorded)
    schema["required"] = [key for key in schema["required"] if key not in counts]
    return structs.replace(machine, inputs=schema)


def _report(
    name: str, compiled: Compiled, machine: Machine, sessions: int, driver: Driver | None
) -> Report:
    verdict, interpretation = compiled.verdict, compiled.fit.interpretation
    secrets = secret_inputs(machine)
    notes = [
        f"{added.label} varies with no source, so '{added.name}' is an input."
        for added in interpretation.inferred_inputs
        if added.name not in secrets
    ]
    notes += [
        f"{label} ({outcome}) is left out as a detour."
        for label, outcome in sorted(interpretation.detours)
    ]
    notes += [
        f"'{key}' is a credential. Pass it to each run, or set {secret_variable(name, key)}."
        for key in secrets
    ]
    notes += [
        f"Nothing uses '{key}', or a part of it, so it is pinned to the recorded values."
        for key, schema in machine.inputs["properties"].items()
        if '"enum"' in jsontext.dump(schema)
    ]
    outline, learned = Outline(machine), compiled.fit.learned
    unexplained: dict[str, list[str]] = {}
    for argument in learned.unexplained_arguments:
        unexplained.setdefault(learned.states[argument.visits[0]], []).append(argument.path)
    by_hand = f"Or save `draft` as sequences/{name}.sequence.yaml, and fill in each TODO."
    return Report(
        protocol=name,
        sessions=sessions,
        states=len(machine.states),
        transitions=len(machine.rules()),
        coverage=verdict.coverage,
        unsafe_continuation_rate=verdict.unsafe_rate,
        requires_finer_abstraction=verdict.ambiguous,
        passed=compiled.passed,
        failed_gates=verdict.failed,
        outline=outline.lines(),
        advice=verdict.advice + [by_hand] * (not compiled.passed),
        draft=None if compiled.passed else outline.draft(unexplained),
        seen_once=verdict.seen_once,
        notes=notes,
        goals=list(machine.goals),
        inputs=machine.inputs,
        version=driver.version if driver else None,
        hash=hash_of(driver) if driver else None,
        parent_hash=driver.parent_hash if driver else None,
    )
