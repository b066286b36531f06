"""What another plugin needs to test a service with the runner's jobs, pauses and reports.

With `options` and `results`, it is all of the runner that a plugin may import besides its hooks.
"""

import threading

from wirebench_core.workbench import Workbench
from wirebench_runner.execution import Execution
from wirebench_runner.options import RunOptions
from wirebench_runner.reporters.wording import Wording
from wirebench_runner.results import Row
from wirebench_runner.sender import RetryingSender, backoff, uninterrupted

__all__ = ["Execution", "Row", "Wording", "backoff", "sender", "uninterrupted"]


def sender(bench: Workbench, delay: int, cancelled: threading.Event) -> RetryingSender:
    return RetryingSender(bench, RunOptions(delay=delay), cancelled)
