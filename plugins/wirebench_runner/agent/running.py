"""Runs tests in the caller's thread, so that its cancellation and its questions reach each send."""

import threading

from msgspec.structs import replace

from wirebench_core.errors import UsageError, WirebenchError
from wirebench_core.model.request import Request
from wirebench_core.redaction import HANDLE, MASK
from wirebench_core.sending.options import Sending
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.deadline import cancellation
from wirebench_core.toolbox.jsontext import Json
from wirebench_core.workbench import Workbench
from wirebench_runner import rows
from wirebench_runner.agent.briefs import Briefing
from wirebench_runner.agent.verbs import Brief, SequenceInput, SuiteInput
from wirebench_runner.options import RunOptions
from wirebench_runner.planning import plan
from wirebench_runner.results import Row
from wirebench_runner.sequences.loading import Library
from wirebench_runner.sequences.sealing import with_handles
from wirebench_runner.sequences.standalone import run_sequence
from wirebench_runner.sequences.steps import Sequence
from wirebench_runner.suite import Suite
from wirebench_runner.work import SuiteWork


def suite(bench: Workbench, arguments: SuiteInput) -> Brief:
    if arguments.update_baseline:
        bench.gates.require("write")
    options = RunOptions(
        selectors=arguments.items,
        tag=arguments.tags,
        environment=arguments.environment,
        baseline=arguments.baseline,
        update_baseline=arguments.update_baseline,
    )
    cancelled = cancellation.get() or threading.Event()
    runner = Suite(bench, options, cancelled, record=True)
    planned = plan(bench, options)
    if not planned.has_work:
        raise UsageError(
            "empty-selection",
            "Nothing was sent: each request is a sample that may change data, and each sequence "
            "needs inputs. Name a request in `items`, or call a sequence's own tool.",
        )
    work, briefing = SuiteWork(bench, options, runner, planned.units), Briefing(bench)
    for index, unit in enumerate(planned.units):
        with rows.kept_sends() as sends:
            if cancelled.is_set():
                found = work.skipped(index, rows.INTERRUPTED)
            elif arguments.bail and briefing.went_wrong:
                found = work.skipped(index, "`bail` stopped the run.")
            elif unit.obstacle:
                needs_inputs = "--var" in unit.obstacle
                reason = "It needs inputs. Call its own tool." if needs_inputs else unit.obstacle
                found = work.skipped(index, reason)
            else:
                found = _run(bench, work, index)
        briefing.add(unit.runnable, found, sends)
    return briefing.brief()


def sequence(bench: Workbench, arguments: SequenceInput) -> Brief:
    chosen, briefing = Library(bench).get(arguments.sequence), Briefing(bench)
    _require_allowed(bench, chosen)
    sending = Sending(environment=arguments.environment, handles=not bench.single_command)
    with rows.kept_sends() as sends:
        result = run_sequence(bench, arguments.sequence, arguments.inputs, sending)
    briefing.add(chosen, result.rows, sends)
    shown = (result.rows[-1].outputs if result.rows else None) or {}
    handles: dict[str, str] = {}
    outputs = _without_handles(with_handles(bench, shown, result.outputs), (), handles)
    return replace(briefing.brief(), outputs=outputs, handles=handles)


def _run(bench: Workbench, work: SuiteWork, index: int) -> list[Row]:
    runnable = work.units[index].runnable
    try:
        if not isinstance(runnable, Request):
            _require_allowed(bench, runnable)
    except WirebenchError as error:
        first, *others = work.skipped(index, "The server's flags refuse a step of its sequence.")
        return [rows.errored(first, bench.shown_error(error)), *others]
    return work.run(index)


def _require_allowed(bench: Workbench, sequence: Sequence) -> None:
    """Each send passes the gates too. But refused halfway, a sequence could not clean up."""
    for step in sequence.every_step():
        if step.target:
            bench.pipeline.find(step.target.ref)
            bench.gates.require_safe(step.target.operation.safe, f"'{step.target.ref}'")
        elif step.request:
            bench.gates.require_safe(step.request.spec.safe, f"'{step.request.path}'")


def _without_handles(node: Json, keys: tuple[str | int, ...], handles: dict[str, str]) -> Json:
    """As in the result of a call: a mask in the value's place, and its handle beside."""
    if isinstance(node, dict):
        return {key: _without_handles(item, (*keys, key), handles) for key, item in node.items()}
    if isinstance(node, list):
        return [_without_handles(item, (*keys, at), handles) for at, item in enumerate(node)]
    if isinstance(node, str) and HANDLE.fullmatch(node):
        handles[jsontext.pointer(keys)] = node
        return MASK
    return node
