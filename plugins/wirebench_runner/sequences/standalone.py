"""Runs or checks one sequence outside a suite, as a login or a tool does."""

import threading
from collections.abc import Mapping

from wirebench_core.sending.options import Sending
from wirebench_core.toolbox.jsontext import Json
from wirebench_core.workbench import Workbench
from wirebench_runner.options import RunOptions
from wirebench_runner.sender import RetryingSender
from wirebench_runner.sequences.inputs import require_declared
from wirebench_runner.sequences.loading import Library
from wirebench_runner.sequences.runs import SequenceResult as SequenceResult
from wirebench_runner.sequences.runs import SequenceRun
from wirebench_runner.sequences.steps import Sequence
from wirebench_runner.sequences.wiring import check_properties


def run_sequence(
    bench: Workbench, name: str, inputs: Mapping[str, Json], sending: Sending
) -> SequenceResult:
    """Every step is sent with `sending`: its environment, variables and cookie jar, if it has one.

    It runs once, whatever its `data`. A wrong sequence or input raises before anything is sent.
    """
    sequence = Library(bench).get(name)
    for key in inputs:
        require_declared(sequence, key)
    expand = bench.pipeline.expander(sending, bench.redactor)
    check_properties(sequence, sending, expand, inputs.keys())
    options = RunOptions()
    sender = RetryingSender(bench, options, threading.Event())
    return SequenceRun(bench, options, sender, sending).run(sequence, None, inputs)


def check_sequence(bench: Workbench, slug: str, text: str) -> Sequence:
    """Raise, with the line, if a text would be wrong as `sequences/<slug>.sequence.yaml`."""
    return Library(bench).check(slug, text)
