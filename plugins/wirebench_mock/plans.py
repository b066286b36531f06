"""Reads the mocks of a project."""

from pathlib import Path
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from wirebench_core.errors import ProjectError, RefusedError, UsageError, near_names
from wirebench_core.model.contract import Operation
from wirebench_core.model.files import Head
from wirebench_core.model.mocking import Service
from wirebench_core.model.request import Container
from wirebench_core.project.layout import sibling_order
from wirebench_core.project.project import Project
from wirebench_core.toolbox import files
from wirebench_core.workbench import Workbench
from wirebench_mock.files import MockFile, MockSource, OperationFile, ResponseFile

FOLDER = "mocks"
RESPONSE_SUFFIX = ".response.yaml"
EXTENSIONS = {"xml": "xml", "json": "json", "text": "txt"}

_File = TypeVar("_File", bound=Head)


class Plan(Struct, frozen=True):
    """A mock that is yet to be started."""

    spec: MockFile
    slug: str
    container: Container
    folder: Path | None = None
    """None for a container that has no mock file."""


class Response(Struct, frozen=True):
    spec: ResponseFile
    text: str
    file: Path


class Stub(Struct, frozen=True):
    """What the files say of one operation."""

    spec: OperationFile
    file: Path
    responses: list[Response]


def plans(project: Project, names: tuple[str, ...]) -> list[Plan]:
    """The mocks that are named, or all. A container without a mock file gets a default one."""
    found = [
        (_read(project, file, MockFile, file.parent.name), file.parent)
        for file in project.root.glob(f"{FOLDER}/[!.]*/mock.yaml")
    ]
    found.sort(key=lambda pair: sibling_order(pair[0].order, pair[0].name))
    if not names:
        written = [_plan(project, *pair) for pair in found]
        mocked = {plan.container.file for plan in written}
        return written + [_bare(api) for api in project.containers if api.file not in mocked]
    chosen = [plan for name in names for plan in _named(project, name, found)]
    return list({(plan.folder, plan.container.file): plan for plan in chosen}.values())


def again(project: Project, old: Plan) -> Plan:
    """A running mock as its files now have it. A container may have gained a mock, or lost it."""
    found = plans(project, ())
    own = (plan for plan in found if old.folder and plan.folder == old.folder)
    first = (plan for plan in found if not old.folder and plan.container.file == old.container.file)
    return next(own, None) or next(first, None) or _bare(old.container)


def service(bench: Workbench, plan: Plan) -> Service:
    container = plan.container
    if not bench.catalog.has_contract(container):
        raise ProjectError(
            "definition-cache-missing",
            f"A mock answers from a WSDL or an OpenAPI document, and {container.name} has none. "
            f"If there is one, run: wirebench import SOURCE --update --name '{container.name}'",
        )
    contract = bench.catalog.contract(container)
    source = bench.catalog.source(container)
    service = bench.plugins.mock(contract, source, plan.spec.source.binding)
    if service is None:
        raise RefusedError(
            "unsupported-kind",
            f"No active plugin can mock {container.name}, which is of the kind '{container.kind}'.",
        )
    return service


def operations(bench: Workbench, plan: Plan, stub: Stub) -> list[Operation]:
    """The operations that a stub names. It may be several, as for a WSDL with two bindings."""
    name = stub.spec.operation.strip()
    return [
        bench.catalog.load(known).operation
        for known in bench.catalog.operations(plan.container)
        if name in (known.entry.key, known.entry.name, *known.entry.aliases)
    ]


def stubs(project: Project, plan: Plan) -> list[Stub]:
    paths = plan.folder.glob("operations/[!.]*/operation.yaml") if plan.folder else ()
    found = (_stub(project, path) for path in paths)
    return sorted(found, key=lambda stub: sibling_order(stub.spec.order or 0, stub.spec.name))


def place(project: Project, file: Path, key: str) -> str:
    """The file and the line of a key, to start a message with."""
    return project.reader.open(file).place((key,))


def _named(project: Project, name: str, found: list[tuple[MockFile, Path]]) -> list[Plan]:
    own = [
        (spec, folder)
        for spec, folder in found
        if name.casefold() in (spec.name.casefold(), spec.id.casefold(), folder.name.casefold())
    ]
    if not own and (container := project.find_container(name)):
        own = [pair for pair in found if _container(project, pair[0]) is container]
        if not own:
            return [_bare(container)]
    if not own:
        known = [spec.name for spec, _ in found] + [api.name for api in project.containers]
        hint = near_names(name, known) or f" It has: {', '.join(known) or 'none'}."
        raise UsageError(
            "mock-not-found", f"The project has no mock, interface or API '{name}'.{hint}"
        )
    return [_plan(project, *pair) for pair in own]


def _container(project: Project, spec: MockFile) -> Container | None:
    wanted = spec.source.container
    by_id = next((api for api in project.containers if api.id == wanted), None)
    return by_id or project.find_container(wanted)


def _plan(project: Project, spec: MockFile, folder: Path) -> Plan:
    if container := _container(project, spec):
        return Plan(spec, folder.name, container, folder)
    known = ", ".join(api.name for api in project.containers) or "none"
    raise ProjectError(
        "container-not-found",
        f"{place(project, folder / 'mock.yaml', 'source')}: The project has no interface or API "
        f"'{spec.source.container}'. It has: {known}.",
    )


def _bare(container: Container) -> Plan:
    spec = MockFile(name=container.name, source=MockSource(container=container.id))
    return Plan(spec, container.slug, container)


def _stub(project: Project, file: Path) -> Stub:
    spec = _read(project, file, OperationFile, file.parent.name)
    responses = [_response(project, path) for path in file.parent.glob(f"[!.]*{RESPONSE_SUFFIX}")]
    responses.sort(key=lambda response: sibling_order(response.spec.order or 0, response.spec.name))
    ids = [response.spec.id for response in responses]
    if spec.default and spec.default not in ids:
        known = ", ".join(ids) or "none"
        raise ProjectError(
            "project-file-invalid",
            f"{place(project, file, 'default')}: No response has the id '{spec.default}'. "
            f"The ids are: {known}.",
        )
    return Stub(spec, file, responses)


def _response(project: Project, file: Path) -> Response:
    slug = file.name.removesuffix(RESPONSE_SUFFIX)
    spec = _read(project, file, ResponseFile, slug)
    if spec.body == "none":
        return Response(spec, "", file)
    body = file.with_name(f"{slug}.body.{EXTENSIONS[spec.body]}")
    if not body.exists():
        raise ProjectError(
            "file-not-found",
            f"{place(project, file, 'body')}: Put '{body.name}' beside this file, "
            "or set 'body: none'.",
        )
    return Response(spec, files.read_text(project.reader.inside(body)), file)


def _read(project: Project, file: Path, file_type: type[_File], slug: str) -> _File:
    spec = project.reader.read(file, file_type)
    return replace(spec, id=spec.id or slug, name=spec.name or slug)
