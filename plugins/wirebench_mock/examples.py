"""Replies from the examples that the desktop app saves with a request."""

from functools import partial
from pathlib import PureWindowsPath
from typing import Annotated

from msgspec import Meta

from wirebench_core.errors import ProjectError, UsageError
from wirebench_core.model.files import Head
from wirebench_core.model.mocking import Reply, Service
from wirebench_core.model.request import Container, Request
from wirebench_core.project.project import Project
from wirebench_core.toolbox import files
from wirebench_core.workbench import Workbench
from wirebench_mock.files import Header
from wirebench_mock.goldens import Candidate, facts_of
from wirebench_mock.responses import header_text

_OF_THE_TRANSFER = frozenset(
    {"connection", "content-encoding", "content-length", "date", "keep-alive", "transfer-encoding"}
)


class Example(Head, frozen=True, kw_only=True):
    status: Annotated[int, Meta(ge=200, le=599)] = 200
    headers: tuple[Header, ...] = ()
    content_type: str | None = None
    file: str | None = None
    """Its body, in the folder `<slug>.examples`."""


def replies(bench: Workbench, container: Container, service: Service) -> dict[str, list[Candidate]]:
    """By the operation's key, in project order."""
    project = bench.project
    found: dict[str, list[Candidate]] = {}
    for request in project.readable_requests([container]):
        if not (examples := _examples(project, request)):
            continue
        call = service.saved(request, partial(project.sibling, request))
        if call is None:
            bench.console.warn(
                f"{request.path} calls no operation, so its examples are not served."
            )
            continue
        found.setdefault(call.operation.key, []).extend(
            Candidate(each.name or request.name, facts_of(call), _reply(project, request, each))
            for each in examples
        )
    return found


def _examples(project: Project, request: Request) -> tuple[Example, ...]:
    try:
        return project.reader.convert(request.spec.saved_examples or [], tuple[Example, ...])
    except UsageError as error:
        raise ProjectError(
            "project-file-invalid", f"{request.file}, examples: {error.message}"
        ) from None


def _reply(project: Project, request: Request, example: Example) -> Reply:
    rows = example.headers
    left_out = _OF_THE_TRANSFER | ({"content-type"} if example.content_type else set())
    headers = [(it.name, it.value) for it in rows if it.enabled and it.name.lower() not in left_out]
    if example.content_type:
        headers.append(("Content-Type", example.content_type))
    body = b""
    if example.file and request.file:
        folder = request.file.with_name(f"{request.slug}.examples")
        body = files.read_bytes(project.reader.inside(folder / PureWindowsPath(example.file).name))
    return Reply(example.status, [(name, header_text(text)) for name, text in headers], body)
