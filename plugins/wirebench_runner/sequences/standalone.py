"""Runs one sequence outside a suite, as a login or a tool does."""

import threading
from collections.abc import Mapping

from msgspec import Struct

from wirebench_core.model.findings import Outcome
from wirebench_core.sending.options import Sending
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.deadline import cancellation
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.workbench import Workbench
from wirebench_runner.options import RunOptions
from wirebench_runner.results import Row
from wirebench_runner.sender import RetryingSender
from wirebench_runner.sequences.loading import choose_sequences
from wirebench_runner.sequences.runs import SequenceRun


class SequenceResult(Struct, frozen=True):
    """Only `rows` is redacted."""

    outcome: Outcome
    rows: list[Row]
    values: JsonObject
    """Its inputs, and what its steps transferred."""
    outputs: JsonObject


def run_sequence(
    bench: Workbench, name: str, inputs: Mapping[str, Json], sending: Sending
) -> SequenceResult:
    """Every step is sent with `sending`: its environment, variables and cookie jar, if it has one.

    A wrong sequence or input raises before anything is sent.
    """
    sequence = choose_sequences(bench.project, [name])[0]
    options = RunOptions()
    sender = RetryingSender(bench, options, cancellation.get() or threading.Event())
    run = SequenceRun(sequence, None, sender, bench, options)
    run.values.update({key: jsontext.as_text(value) for key, value in inputs.items()})
    rows = run.run(sending)
    outcomes = {row.outcome for row in rows}
    outcome: Outcome = "failed" if "failed" in outcomes else "passed"
    return SequenceResult("errored" if "errored" in outcomes else outcome, rows, run.values, {})
