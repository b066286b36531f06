"""The verbs that only the page needs: the project's tree, a saved request, and its golden."""

from collections import defaultdict
from contextlib import suppress

from wirebench_core.checking import goldens
from wirebench_core.errors import UsageError, WirebenchError
from wirebench_core.model.base import Record
from wirebench_core.model.exchange import Message
from wirebench_core.model.request import BrokenRequest, Container, Request
from wirebench_core.model.verb import Input, Result, verb
from wirebench_core.project.project import Project
from wirebench_core.project.selection import find_item, item_name
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.workbench import Workbench

_NOT_SETTINGS = ("id", "name", "order", "kind", "sampleDigest")


class Leaf(Record, frozen=True, kw_only=True):
    item: str
    """What names this request, and no other, to a verb."""
    name: str
    folder: str
    """The folders or the operation between the container and the request."""
    method: str
    problem: str | None = None
    """Why its file cannot be used."""


class Branch(Record, frozen=True, kw_only=True):
    name: str
    kind: str
    requests: list[Leaf]
    problem: str | None = None
    """Why its requests cannot be read."""


class Tree(Result, frozen=True, kw_only=True):
    name: str
    containers: list[Branch]


@verb("tree", terminal=False, example="POST /api/tree")
def tree(bench: Workbench, arguments: Input) -> Tree:
    """List the project's containers with their saved requests, in project order."""
    project = bench.project
    readable: list[tuple[Container, list[Request], str | None]] = []
    namesakes: defaultdict[str, list[Request]] = defaultdict(list)
    for container in project.containers:
        try:
            readable.append((container, project.listed_requests([container]), None))
        except WirebenchError as error:
            readable.append((container, [], error.message))
        for each in readable[-1][1]:
            namesakes[each.path].append(each)
    branches = [
        Branch(
            name=container.name,
            kind=container.kind,
            requests=[_leaf(project, each, namesakes[each.path]) for each in requests],
            problem=problem,
        )
        for container, requests, problem in readable
    ]
    return Tree(name=project.name, containers=branches)


def _leaf(project: Project, saved: Request, namesakes: list[Request]) -> Leaf:
    # Two bindings of an interface name their operations alike, but their keys differ.
    key = saved.operation_key if not saved.container.layout.depth else None
    return Leaf(
        item=item_name(project, saved, namesakes),
        name=saved.name,
        folder=key or saved.group[len(saved.container.name) + 1 :],
        method=_method(saved),
        problem=saved.error.message if isinstance(saved, BrokenRequest) else None,
    )


def _method(saved: Request) -> str:
    """A method in capitals, such as GET, says more than the kind. Any other is only a name."""
    method = str((saved.spec.listing or {}).get("method", ""))
    return method if method.isupper() else saved.container.kind


class RequestInput(Input, frozen=True, kw_only=True):
    item: str


class Opened(Result, frozen=True, kw_only=True):
    name: str
    group: str
    method: str
    operation: str | None
    settings: JsonObject
    """What its file says, with placeholders unfilled, and every scalar as text."""
    body: str | None
    """None if it has no body that a text could replace."""
    files: dict[str, str]
    """The other texts beside it that its file names."""
    goldens: bool
    newest_id: str | None
    """Its newest entry in History."""


@verb("request", terminal=False, example="POST /api/request")
def request(bench: Workbench, arguments: RequestInput) -> Opened:
    """Read one saved request, with its credentials masked."""
    saved = find_item(bench.project, arguments.item)
    masker = bench.masker()
    fields = jsontext.plain(saved.spec)
    settings = {key: value for key, value in fields.items() if key not in _NOT_SETTINGS}
    file = saved.spec.body_file(saved.slug)
    texts = {
        name: masker.message(Message.of_text(text)).text or ""
        for name in filter(None, (file, *_files_named(fields)))
        if (text := bench.project.sibling(saved, name)) is not None
    }
    protocol = bench.plugins.protocols.get(saved.container.kind)
    newest = None
    with suppress(WirebenchError):  # A damaged History never stops a send.
        newest = bench.history.newest_of(saved, bench.project.root)
    return Opened(
        name=saved.name,
        group=saved.group,
        method=_method(saved),
        operation=saved.operation_key,
        # JavaScript would round a long number, and drop the zero of 19.90.
        settings=jsontext.map_scalars(masker.settings(settings), jsontext.as_text),
        body=texts.pop(file or "", None),
        files=texts,
        goldens=bool(protocol and protocol.goldens),
        newest_id=newest.id if newest else None,
    )


class GoldenHead(Result, frozen=True, kw_only=True):
    file: str
    saved_at: str
    ignore: tuple[str, ...]


@verb("golden", terminal=False, example="POST /api/golden")
def golden(bench: Workbench, arguments: RequestInput) -> GoldenHead:
    """Describe a request's golden without its body, which may be megabytes and is seldom shown."""
    saved, root = find_item(bench.project, arguments.item), bench.project.root
    found = goldens.read(goldens.path_of(saved), root)
    if found is None:
        raise UsageError("golden-not-found", f"'{saved.path}' has no snapshot. Save one first.")
    return GoldenHead(
        file=goldens.name_of(goldens.path_of(saved), root),
        saved_at=found.saved_at,
        ignore=found.ignore,
    )


def _files_named(fields: JsonObject) -> list[str]:
    """Those of its body and of its rows, such as the messages of a socket."""
    parts = [each for value in fields.values() if isinstance(value, list) for each in value]
    parts.append(fields.get("body"))
    names = (each.get("file") for each in parts if isinstance(each, dict))
    return [name for name in names if isinstance(name, str)]
