"""Starts the mocks, each on its port and under its path."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from urllib.parse import quote, unquote

from starlette.types import ASGIApp

from wirebench_core.errors import ProjectError, RefusedError, UsageError, WirebenchError
from wirebench_core.model.mocking import Service
from wirebench_core.toolbox.loopback import Guard, running
from wirebench_core.workbench import Workbench
from wirebench_mock import request_log
from wirebench_mock.mock import Mock
from wirebench_mock.plans import Plan, plans
from wirebench_mock.request_log import inspector_of
from wirebench_mock.site import LocalPages, Site
from wirebench_mock.verbs import MockInput


@contextmanager
def serving(bench: Workbench, arguments: MockInput) -> Iterator[dict[str, str]]:
    """Serve for as long as the block runs, and give each mock's URL by its name."""
    urls = {}
    lines = []
    with ExitStack() as servers:
        for port, mocks in _by_port(_mocks(bench, arguments), arguments.port):
            site = Site(_by_path(mocks))
            if not arguments.quiet:
                site.watchers.append(partial(request_log.log, bench))
            app: ASGIApp = LocalPages(site)
            inspector = inspector_of(bench, site, app) if arguments.inspect else None
            guarded = Guard(inspector.app if inspector else app, any_origin=True)
            url = servers.enter_context(running(guarded, port))
            for path, mock in site.mocks.items():
                urls[mock.name] = url + path
                lines.append(f"listening {mock.name} {url}{path}")
            if inspector:
                bench.console.note(
                    f"inspect {', '.join(m.name for m in mocks)} {url}{inspector.path}"
                )
        (bench.console.say if bench.console.out else bench.console.note)("\n".join(lines))
        yield urls


def _mocks(bench: Workbench, arguments: MockInput) -> list[Mock]:
    mocks = []
    for plan in plans(bench.project, arguments.names):
        try:
            service = _service(bench, plan)
        except WirebenchError as error:
            if arguments.names or plan.folder:
                raise
            bench.console.warn(f"{plan.spec.name} is not served. {error.message}")
        else:
            mocks.append(Mock(bench, plan, service, arguments.from_goldens))
    if not mocks:
        raise UsageError(
            "mock-not-found",
            "The project has no contract to mock. Add one with 'wirebench import SOURCE'.",
        )
    return mocks


def _service(bench: Workbench, plan: Plan) -> Service:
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


def _by_port(mocks: list[Mock], port: int | None) -> list[tuple[int, list[Mock]]]:
    """Group the mocks by port. Those that name the same port share it; others get their own."""
    groups: dict[int | Mock, tuple[int, list[Mock]]] = {}
    for mock in mocks:
        wanted = mock.plan.spec.port if port is None else port
        groups.setdefault(wanted or mock, (wanted, []))[1].append(mock)
    return list(groups.values())


def _by_path(mocks: list[Mock]) -> dict[str, Mock]:
    """Mount the mocks by path. Those that would share a path each get their slug after it."""
    paths = [_path(mock.plan.spec.path) for mock in mocks]
    counts = Counter(paths)
    mounted: dict[str, Mock] = {}
    for path, mock in zip(paths, mocks, strict=True):
        while counts[path] > 1 or path in mounted:
            path += _path(mock.plan.slug)
        mounted[path] = mock
    return mounted


def _path(text: str) -> str:
    return quote("/" + unquote(text).strip("/ "), safe="/:@!$&'()*+,;=").rstrip("/")
