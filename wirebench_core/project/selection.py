"""Finds saved requests by the paths that people type."""

from collections import defaultdict
from collections.abc import Sequence

from wirebench_core.errors import ProjectError, UsageError, near_names
from wirebench_core.model.request import BrokenRequest, Container, Request
from wirebench_core.project import layout
from wirebench_core.project.index import RequestIndex, composed, path_on_disk
from wirebench_core.project.project import Project
from wirebench_core.project.reading import AbsentAuth

__all__ = [
    "disk_path",
    "find_item",
    "is_named",
    "item_name",
    "names_to_send",
    "refuse_broken",
    "select",
]


def select(project: Project, selectors: Sequence[str]) -> list[Request]:
    """The requests that any selector covers, in project order. Each must cover at least one.

    Any broken request of the project is an error, so that a run stops before it sends.
    """
    requests = project.requests()
    chosen: set[int] = set()
    for selector in selectors:
        covered = _covered(project, selector) or [find_item(project, selector)]
        chosen.update(map(id, covered))
    selected = [request for request in requests if not selectors or id(request) in chosen]
    for request in selected:
        if isinstance(request.auth, AbsentAuth):
            raise request.auth.error
    return selected


def is_named(project: Project, request: Request, selector: str) -> bool:
    """Whether a selector names this very request, and not a folder that holds it."""
    wanted = _normalised(selector)
    if wanted in (composed(request.path), composed(disk_path(project, request))):
        return True
    return request.name == selector and not _covered(project, selector)


def find_item(project: Project, item: str) -> Request:
    """One request: by its exact path, else by a selector that covers only it, else by its name."""
    matches = at_path(project, item)
    if not matches:
        matches = _covered(project, item)
        if len(matches) != 1:
            matches = [
                each for index in _indexes(project) for each in index.called(item)
            ] or matches
        if not matches:
            raise _not_found(item, project.listed_requests())
    refuse_broken(project, item, matches)
    if len(matches) > 1:
        listed = ", ".join(f"'{item_name(project, each, matches)}'" for each in matches[:5])
        raise UsageError(
            "item-ambiguous", f"'{item}' fits {len(matches)} requests. Name one, such as {listed}."
        )
    return matches[0]


def find_to_send(project: Project, item: str) -> Request:
    """Like `find_item`. Where operations share a name, a path means the one that its ref does.

    What writes a request's files guesses nothing, and uses `find_item`.
    """
    meant = _meant(at_path(project, item))
    return meant if meant and not isinstance(meant, BrokenRequest) else find_item(project, item)


def names_to_send(project: Project, requests: Sequence[Request]) -> list[str]:
    """For each, what `find_to_send` takes: its item path if that will do, else its path on disk."""
    namesakes = defaultdict(list)
    containers = {request.container.file: request.container for request in requests}
    for request in project.listed_requests(containers.values()):
        namesakes[request.path].append(request)
    meant = {path: _meant(sharing) for path, sharing in namesakes.items()}
    return [
        each.path if meant[each.path] is each else disk_path(project, each) for each in requests
    ]


def item_name(project: Project, request: Request, among: Sequence[Request]) -> str:
    """Its item path, or its path on disk where another request has the same item path."""
    shared = any(other.path == request.path and other is not request for other in among)
    return disk_path(project, request) if shared else request.path


def disk_path(project: Project, request: Request) -> str:
    return path_on_disk(project.root, request)


def at_path(project: Project, path: str) -> list[Request]:
    """The requests that have an item path, with any broken one that may have it."""
    likely = [each for each in project.containers if path.startswith(f"{each.name}/")]
    return [request for index in _indexes(project, likely) for request in index.at(path)]


def _indexes(project: Project, containers: list[Container] | None = None) -> list[RequestIndex]:
    return [
        project.index(each) for each in (project.containers if containers is None else containers)
    ]


def refuse_broken(project: Project, item: str, matches: list[Request]) -> None:
    """Raise the error of the first match that is broken, if any is."""
    broken = [request for request in matches if isinstance(request, BrokenRequest)]
    if not broken:
        return
    error = broken[0].error
    if other := next((each for each in matches if not isinstance(each, BrokenRequest)), None):
        raise ProjectError(
            error.code,
            f"'{item}' may mean a request that is broken. {error.message} "
            f"To send another, name it, such as '{disk_path(project, other)}'.",
        )
    raise error


def _meant(namesakes: list[Request]) -> Request | None:
    by_ref = [
        each for each in namesakes if each.group == f"{each.container.name}/{each.operation_key}"
    ]
    candidates = by_ref or namesakes
    return candidates[0] if len(candidates) == 1 else None


def _covered(project: Project, selector: str) -> list[Request]:
    prefix = _normalised(selector)
    return [request for index in _indexes(project) for request in index.under(prefix)]


def _normalised(selector: str) -> str:
    cleaned = selector.replace("\\", "/").removeprefix("./").removesuffix(layout.REQUEST_SUFFIX)
    return composed(cleaned.rstrip("/"))


def _not_found(item: str, requests: Sequence[Request]) -> UsageError:
    paths = {request.path for request in requests}
    hint = near_names(item, paths) or near_names(item, {request.name for request in requests})
    return UsageError(
        "item-not-found",
        f"No saved request matches '{item}'.{hint or ' `operations` lists them under items.'}",
    )
