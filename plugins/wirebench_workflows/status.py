"""Lists a project's workflows, with a diagram of each driver, and the targets to record on."""

import re
from functools import partial

from wirebench_core.errors import ProjectError, UsageError, near_names
from wirebench_core.model.findings import Failure
from wirebench_core.workbench import Workbench
from wirebench_workflows import names
from wirebench_workflows.machine.driver import START, TAKEN, Machine, Rule
from wirebench_workflows.machine.sources import Compared, Derived, Field, More, Source
from wirebench_workflows.recorder import Recorder
from wirebench_workflows.results import Status, TargetRow, WorkflowRow
from wirebench_workflows.store import Store, hash_of, workflow_names
from wirebench_workflows.targets.directory import all_targets
from wirebench_workflows.tools import tool_name


def status_of(bench: Workbench, wanted: str | None, *, mermaid: bool) -> Status:
    open_ids = Recorder.of(bench).open_ids()
    known = sorted({*workflow_names(bench), *(name for name, _ in open_ids)})
    if wanted and wanted not in known:
        hint = near_names(wanted, known) or " Record the task first."
        raise UsageError("workflow-not-found", f"There is no workflow '{wanted}'.{hint}")
    rows = [_row(Store(bench, name), open_ids, mermaid) for name in ([wanted] if wanted else known)]
    own = all_targets(bench)
    targets = [
        TargetRow(name=target.name, description=target.description, commands=target.commands)
        for target in own.values()
    ]
    targets += [
        TargetRow(name=api.name, description="Its commands are the refs that `operations` lists.")
        for api in bench.project.containers
        if api.name not in own and bench.catalog.has_contract(api)
    ]
    return Status(protocols=rows, targets=targets)


def _row(store: Store, open_ids: list[tuple[str, str]], mermaid: bool) -> WorkflowRow:
    opened = [recording for workflow, recording in open_ids if workflow == store.name]
    row = partial(
        WorkflowRow, name=store.name, sessions=len(store.numbers()), open_recordings=opened
    )
    try:
        driver = store.driver()
    except ProjectError as error:
        return row(compiled=False, error=Failure(code=error.code, message=error.message))
    if driver is None:
        return row(compiled=False, passed=False if store.noted("refused") else None)
    machine = driver.machine
    return row(
        compiled=True,
        passed=True,
        coverage=driver.evidence.coverage,
        version=driver.version,
        hash=hash_of(driver),
        tool=tool_name(store.name),
        goals=list(machine.goals),
        inputs=machine.inputs,
        operations=machine.operations(),
        states=list(machine.states),
        drifted=store.noted("drift"),
        mermaid=diagram(machine) if mermaid else None,
    )


def diagram(machine: Machine) -> str:
    ids = {name: "[*]" if name == START else f"s{at}" for at, name in enumerate(machine.states)}
    lines = ["stateDiagram-v2"]
    for name, state in machine.states.items():
        if name != START:
            title = state.send.step if state.send else name.replace("-", " ")
            lines.append(f'    state "{_escaped(title)}" as {ids[name]}')
    for name, state in machine.states.items():
        for key, outcome in state.outcomes.items():
            for rule in outcome.next:
                label = _escaped(_label(key, rule))
                arrow = f"    {ids[name]} --> {ids[rule.go] if rule.go else '[*]'}"
                lines.append(f"{arrow}: {label}" if label else arrow)
    return "\n".join(lines)


def _label(outcome: str, rule: Rule) -> str:
    parts = [] if outcome == TAKEN else [outcome]
    parts += [
        f"{_subject(test.value)} is {' or '.join(str(value).lower() for value in test.among)}"
        for test in rule.when
    ]
    return ", ".join([*parts, f"reached {rule.goal}"] if rule.goal else parts)


def _subject(source: Source) -> str:
    kind = str(source.__struct_config__.tag)
    if isinstance(source, Compared):
        return f"{_subject(source.of)} against {_subject(source.to)}"
    if isinstance(source, Derived):
        return f"{_subject(source.of)} {kind}"
    if isinstance(source, More):
        return f"more {source.loop}"
    return (isinstance(source, Field) and names.last_name(source.path)) or kind


def _escaped(text: str) -> str:
    """Whatever Mermaid could read as syntax or markup becomes a character reference."""
    return re.sub(r"[^\w ,./()-]", lambda match: f"#{ord(match[0])};", text)
