"""The secrets that a selection needs, each with what reads it."""

from collections.abc import Iterator

from wirebench_core.checking.assertions import Match
from wirebench_core.model.request import Request
from wirebench_core.sending.options import Sending
from wirebench_core.sending.secrets import SecretUse
from wirebench_core.workbench import Workbench
from wirebench_runner.options import Selection
from wirebench_runner.selection import Runnable, choose, is_unasked_write


def secrets_needed(bench: Workbench, selection: Selection) -> list[tuple[SecretUse, list[str]]]:
    environment = bench.pipeline.environment(selection.environment)
    uses: dict[tuple[tuple[str, ...], bool], SecretUse] = {}
    users: dict[tuple[tuple[str, ...], bool], dict[str, None]] = {}
    for runnable in choose(bench, selection):
        if is_unasked_write(bench, runnable, selection.selectors):
            continue
        for request, sending in _sends(bench, runnable, selection.var):
            for use in bench.pipeline.secrets_of(request, environment, sending):
                if use.key not in uses or not use.optional:
                    uses[use.key] = use
                users.setdefault(use.key, {})[runnable.path] = None
    return [(uses[key], list(users[key])) for key in sorted(uses)]


def _sends(
    bench: Workbench, runnable: Runnable, variables: dict[str, str]
) -> Iterator[tuple[Request, Sending]]:
    if isinstance(runnable, Request):
        yield runnable, Sending(variables=variables)
        return
    from wirebench_runner.dry_run import request_of_call
    from wirebench_runner.sequences.values import placeholders_in
    from wirebench_runner.sequences.wiring import templated

    # What a sequence fills itself is searched as if it stood in a check of each step.
    names = set()
    for each in runnable.with_used():
        inputs = [schema for name, schema in each.spec.inputs.items() if name not in variables]
        names |= {*(name for _, name in templated(each)), *placeholders_in(inputs)}
    filled = Match(expression=" ".join(f"${{{name}}}" for name in names), exists=True)
    for step in runnable.every_step():
        request = request_of_call(bench, step.target, step.spec.arguments) if step.target else None
        if request := request or step.request:
            checks = (*step.assertions, filled)
            yield request, Sending(variables=variables, own_assertions=False, assertions=checks)
