"""Holds the responses in a mock's files against its contract."""

from collections.abc import Iterator
from pathlib import Path

from wirebench_core.checking.comparisons import Found
from wirebench_core.errors import UsageError
from wirebench_core.model.contract import Operation
from wirebench_core.model.exchange import Message
from wirebench_core.model.findings import Problem
from wirebench_core.model.mocking import DataService, Reply, Service
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json
from wirebench_core.workbench import Workbench
from wirebench_mock import plans
from wirebench_mock.plans import Plan, Response, Stub
from wirebench_mock.responses import ResponseTemplate
from wirebench_mock.verbs import Finding, MockChecked

_PROBES = (Found("1"), Found("true"), Found("x"), Found("{}", {}), Found("[]", []))
"""Stand for a request's values. A departure that shows with each is not the value's doing."""

_OF_THE_STRUCTURE = ("type", "required", "additionalProperties", "minItems", "maxItems")


def checked(bench: Workbench, plan: Plan, stubs: list[Stub], service: Service) -> MockChecked:
    findings: list[Finding] = []
    count = 0
    for stub in stubs:
        operations = [one for one in plans.operations(bench, plan, stub) if service.serves(one.key)]
        if not operations:
            message = f"The contract has no '{stub.spec.operation}'."
            unknown = Problem(severity="error", code="operation-not-found", message=message)
            findings.append(_finding(bench, stub, stub.file, None, unknown))
        for response in stub.responses if operations else ():
            # One folder may serve two bindings of a WSDL, and an envelope can fit only one.
            options = (list(_problems(bench, response, one, service)) for one in operations)
            problems = min(options, key=len)
            count += all(problem.code != "not-checked" for problem in problems)
            findings += [
                _finding(bench, stub, response.file, response.spec.name, problem)
                for problem in problems
            ]
    return MockChecked(
        mock_id=plan.spec.id or plan.slug, mock=plan.spec.name, checked=count, findings=findings
    )


def _problems(
    bench: Workbench, response: Response, operation: Operation, service: Service
) -> Iterator[Problem]:
    if not isinstance(service, DataService):
        yield _unchecked("The plugin of this protocol cannot check a response.")
        return
    template, names = ResponseTemplate(response, operation, service), response.spec.values
    replies = [
        template.reply(dict.fromkeys(names, probe)) for probe in _PROBES[: 1 + 4 * bool(names)]
    ]
    try:
        first, *others = (service.check(operation, reply) for reply in replies)
    except UsageError as error:
        yield Problem(severity="error", code=error.code, message=error.message)
        return
    masker = bench.masker()
    if first.problems:
        masker.message(Message(replies[0].body, replies[0].headers))  # To learn its credentials.
    for problem in first.problems:
        if all(_identity(problem) in map(_identity, other.problems) for other in others) and (
            problem.code in _OF_THE_STRUCTURE or not _varies(replies, problem.path or "")
        ):
            message = masker.finding(problem.message, problem.path)
            yield Problem(
                severity=problem.severity, code=problem.code, message=message, path=problem.path
            )
    if not first.checked:
        yield _unchecked(" ".join(first.notes))


def _identity(problem: Problem) -> tuple[object, ...]:
    """A message may quote the value, but a wrong type is wrong whatever the value."""
    return problem.path, problem.code, "" if problem.code == "type" else problem.message


def _varies(replies: list[Reply], path: str) -> bool:
    """Whether a request's value stands at a problem's place, in a header or in a JSON body."""
    found = set()
    for reply in replies:
        message = Message(reply.body, reply.headers)
        try:
            is_header = path.startswith("header:")
            value: Json = (
                message.header(path.removeprefix("header:")) if is_header else message.json
            )
            for step in filter(None, path.split("/")[1:]):
                value = value[int(step) if isinstance(value, list) else jsontext.unescape_key(step)]
        except (UsageError, LookupError, TypeError, ValueError):
            return False
        found.add(jsontext.dump(value))
    return len(found) > 1


def _unchecked(cause: str) -> Problem:
    return Problem(severity="warning", code="not-checked", message=f"Not checked. {cause}")


def _finding(
    bench: Workbench, stub: Stub, file: Path, response: str | None, problem: Problem
) -> Finding:
    return Finding(
        file=file.relative_to(bench.project.root).as_posix(),
        operation=stub.spec.operation,
        response=response,
        severity=problem.severity,
        code=problem.code,
        message=problem.message,
        path=problem.path,
    )
