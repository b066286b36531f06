"""Ties the operation files of a mock to the operations of its contract."""

from wirebench_core.errors import near_names
from wirebench_core.model.contract import Operation
from wirebench_core.model.mocking import Service
from wirebench_core.workbench import Workbench
from wirebench_mock import loading
from wirebench_mock.dispatch import Dispatcher
from wirebench_mock.loading import Plan, Response, Stub
from wirebench_mock.responses import Written


def dispatchers(bench: Workbench, plan: Plan, service: Service) -> dict[str, Dispatcher]:
    """By the operation's key."""
    found: dict[str, Dispatcher] = {}
    states: dict[str, str] = {}
    for stub in loading.stubs(bench.project, plan):
        _warn_of_idle_parts(bench, stub)
        for operation in _operations(bench, plan, stub):
            if operation.key in found:
                _warn(bench, stub, "operation", f"An earlier folder answers {operation.key}.")
                continue
            responses = [_written(each, operation, service) for each in stub.responses]
            found[operation.key] = Dispatcher(stub.spec, responses, states)
    return found


def _operations(bench: Workbench, plan: Plan, stub: Stub) -> list[Operation]:
    """One name may stand for several, such as the same operation in two bindings."""
    name = stub.spec.operation.strip()
    listed = bench.catalog.operations(plan.container)
    named = [
        bench.catalog.load(each).operation
        for each in listed
        if name in (each.entry.key, each.entry.name, *each.entry.aliases)
    ]
    if not named:
        hint = near_names(name, (each.entry.key for each in listed))
        _warn(bench, stub, "operation", f"The contract has no '{name}', so this is unused.{hint}")
    return named


def _written(response: Response, operation: Operation, service: Service) -> Written:
    body = response.spec.body
    return Written(response, None if body == "none" else service.content_type(operation, body))


def _warn_of_idle_parts(bench: Workbench, stub: Stub) -> None:
    specs = [each.spec for each in stub.responses]
    contenders = [each for each in specs if each.id != stub.spec.default or not each.is_for_all]
    open_to_all = [each for each in contenders[:-1] if each.is_for_all]
    if stub.spec.dispatch == "script":
        problem = "Scripts are not run, so this operation answers 501. Use 'match'."
    elif stub.spec.dispatch == "match" and open_to_all:
        problem = (
            f"'{open_to_all[0].name}' has no conditions, so no later response is ever given. "
            "Make it the 'default', or give it a higher 'order'."
        )
    elif stub.spec.dispatch != "match" and any(each.match for each in specs):
        problem = "The responses have conditions, which only 'dispatch: match' reads."
    else:
        return
    _warn(bench, stub, "dispatch", problem)


def _warn(bench: Workbench, stub: Stub, key: str, problem: str) -> None:
    bench.console.warn(f"{loading.place(bench.project, stub.file, key)}: {problem}")
