"""The project's tree, and what a search needs to know of its operations."""

from collections import defaultdict
from contextlib import suppress

from wirebench_core.errors import WirebenchError
from wirebench_core.model.base import Record
from wirebench_core.model.request import BrokenRequest, Container, Request
from wirebench_core.model.verb import Input, Result, verb
from wirebench_core.project.project import Project
from wirebench_core.project.selection import disk_path, item_name
from wirebench_core.workbench import Workbench
from wirebench_ui.forms import form_of


class Leaf(Record, frozen=True, kw_only=True):
    item: str
    """What names this request, and no other, to a verb."""
    name: str
    folders: list[str]
    """The folders or the operation between the container and the request."""
    directory: str
    """The innermost of them on disk, which selects it for a run."""
    method: str
    operation: str | None = None
    words: str = ""
    """Its address and its description, for the search."""
    problem: str | None = None
    """Why its file cannot be used."""


class Branch(Record, frozen=True, kw_only=True):
    name: str
    slug: str
    directory: str
    kind: str
    has_blank: bool
    """A new request need not call an operation."""
    requests: list[Leaf]
    problem: str | None = None
    """Why its requests cannot be read."""


class Tree(Result, frozen=True, kw_only=True):
    name: str | None
    """None while the folder holds no project."""
    containers: list[Branch]
    sequences: dict[str, str]


@verb("tree", terminal=False, example="POST /api/tree")
def tree(bench: Workbench, arguments: Input) -> Tree:
    """List the project's containers with their saved requests, in project order."""
    if bench.root is None:
        return Tree(name=None, containers=[], sequences={})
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
            slug=container.slug,
            directory=container.folder.relative_to(project.root).as_posix(),
            kind=container.kind,
            has_blank=container.kind in bench.plugins.protocols
            and form_of(bench, container.kind).blank is not None,
            requests=[_leaf(project, each, namesakes[each.path]) for each in requests],
            problem=problem,
        )
        for container, requests, problem in readable
    ]
    listed = bench.invoke("list-sequences") if bench.plugins.verb("list-sequences") else {}
    return Tree(name=project.name, containers=branches, sequences=listed.get("sequences", {}))


def _leaf(project: Project, saved: Request, namesakes: list[Request]) -> Leaf:
    container, directory = saved.container, disk_path(project, saved).rpartition("/")[0]
    on_disk = directory.split("/")[3:]
    folders = saved.group[len(container.name) :].split("/")[1:]
    # Two bindings of an interface name their operations alike, but their keys differ.
    if not container.layout.depth and saved.operation_key:
        folders = [saved.operation_key]
    elif len(folders) != len(on_disk):  # A name holds a slash.
        folders = on_disk
    words = [*(saved.spec.listing or {}).values(), saved.spec.description or ""]
    return Leaf(
        item=item_name(project, saved, namesakes),
        name=saved.name,
        folders=folders,
        directory=directory,
        method=method_of(saved),
        operation=saved.operation_key,
        # A query may hold a credential.
        words=" ".join(str(word).partition("?")[0].rpartition("@")[2] for word in words[:-1])
        + f" {words[-1]}",
        problem=saved.error.message if isinstance(saved, BrokenRequest) else None,
    )


def method_of(saved: Request) -> str:
    """A method in capitals, such as GET, says more than the kind. Any other is only a name."""
    method = str((saved.spec.listing or {}).get("method", ""))
    return method if method.isupper() else saved.container.kind


class Operations(Result, frozen=True, kw_only=True):
    containers: dict[str, dict[str, str]]
    """By a container's slug and an operation's key: its id and all that describes it."""


@verb("operation words", terminal=False, example="POST /api/operation/words")
def operation_words(bench: Workbench, arguments: Input) -> Operations:
    """List the operations. It may compile contracts, so the tree does not wait for it."""
    found = {}
    for container in bench.project.containers:
        with suppress(WirebenchError):  # Its requests are still found by their own words.
            found[container.slug] = {
                (it := listed.entry).key: f"{it.name} {it.summary} {it.description}"
                for listed in bench.catalog.operations(container)
            }
    return Operations(containers=found)
