"""Starts the mocks, each on its port and under its path."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from urllib.parse import quote, unquote

from wirebench_core.errors import RefusedError, UsageError, WirebenchError
from wirebench_core.workbench import Workbench
from wirebench_mock import plans, request_log
from wirebench_mock.mock import Mock
from wirebench_mock.reach import Reach
from wirebench_mock.request_log import inspector_of
from wirebench_mock.site import Site
from wirebench_mock.verbs import MockInput


@contextmanager
def serving(bench: Workbench, arguments: MockInput) -> Iterator[dict[str, str]]:
    """Serve for as long as the block runs, and give each mock's URL by its name."""
    urls = {}
    lines = []
    reach = Reach.of(bench, arguments.host, arguments.origin)
    if arguments.inspect and not reach.is_local:
        raise RefusedError(
            "unsupported-feature",
            "--inspect shows what clients sent, so it is only for a mock on a loopback address. "
            "Leave out --inspect or --host.",
        )
    with ExitStack() as servers:
        for port, mocks in _by_port(_mocks(bench, arguments), arguments.port):
            mounted = _by_path(mocks)
            site = Site(mounted)
            if not arguments.quiet:
                site.watchers.append(partial(request_log.log, bench))
            app = reach.for_pages(site)
            inspector = inspector_of(bench, site, app) if arguments.inspect else None
            url = servers.enter_context(reach.running(inspector.app if inspector else app, port))
            for path, mock in mounted.items():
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
    for plan in plans.plans(bench.project, arguments.names):
        try:
            service = plans.service(bench, plan)
        except WirebenchError as error:
            if arguments.names or plan.folder:
                raise
            bench.console.warn(f"{plan.spec.name} is not served. {error.message}")
        else:
            mocks.append(
                Mock(
                    bench,
                    plan,
                    service,
                    from_goldens=arguments.from_goldens,
                    stateful=arguments.stateful,
                )
            )
    if not mocks:
        raise UsageError(
            "mock-not-found",
            "The project has no contract to mock. Add one with 'wirebench import SOURCE'.",
        )
    return mocks


def _by_port(mocks: list[Mock], port: int | None) -> list[tuple[int, list[Mock]]]:
    """Group the mocks by port. Those that name the same port share it; others get their own."""
    groups: dict[int | Mock, tuple[int, list[Mock]]] = {}
    for mock in mocks:
        wanted = mock.plan.spec.port if port is None else port
        groups.setdefault(wanted or mock, (wanted, []))[1].append(mock)
    return list(groups.values())


def _by_path(mocks: list[Mock]) -> dict[str, Mock]:
    """Mount the mocks by path. Those that would share a path each get their slug after it."""
    paths = [path_of(mock.plan.spec.path) for mock in mocks]
    counts = Counter(paths)
    mounted: dict[str, Mock] = {}
    for path, mock in zip(paths, mocks, strict=True):
        while counts[path] > 1 or path in mounted:
            path += path_of(mock.plan.slug)
        mounted[path] = mock
    return mounted


def path_of(text: str) -> str:
    return quote("/" + unquote(text).strip("/ "), safe="/:@!$&'()*+,;=").rstrip("/")
