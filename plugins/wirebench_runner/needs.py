"""The secrets that a selection needs, each with what reads it."""

from collections.abc import Iterator

from wirebench_core.model.request import Request
from wirebench_core.sending.options import Sending
from wirebench_core.sending.secrets import SecretUse
from wirebench_core.workbench import Workbench
from wirebench_runner.options import Selection
from wirebench_runner.planning import Runnable, choose, is_unasked_write


def secrets_needed(bench: Workbench, selection: Selection) -> list[tuple[SecretUse, list[str]]]:
    environment = bench.pipeline.environment(selection.environment)
    uses: dict[tuple[tuple[str, ...], bool], SecretUse] = {}
    users: dict[tuple[tuple[str, ...], bool], dict[str, None]] = {}
    for runnable in choose(bench.project, selection):
        if is_unasked_write(bench, runnable, selection.selectors):
            continue
        for request, sending in _sends(runnable, selection.var):
            for use in bench.pipeline.secrets_of(request, environment, sending):
                if use.key not in uses or not use.optional:
                    uses[use.key] = use
                users.setdefault(use.key, {})[runnable.path] = None
    return [(uses[key], list(users[key])) for key in sorted(uses)]


def _sends(runnable: Runnable, variables: dict[str, str]) -> Iterator[tuple[Request, Sending]]:
    if isinstance(runnable, Request):
        yield runnable, Sending(variables=variables)
        return
    for step in runnable.steps:
        if step.request and step.spec.enabled:
            sending = Sending(variables=variables, own_assertions=False, assertions=step.assertions)
            yield step.request, sending
