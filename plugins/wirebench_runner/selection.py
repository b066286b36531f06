"""Chooses the requests and sequences of a run, for `run`, `secrets list` and pytest alike."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, TypeAlias

from wirebench_core.errors import UsageError, WirebenchError, near_names
from wirebench_core.model.request import Request
from wirebench_core.project.project import Project, find_root
from wirebench_core.project.selection import find_item, is_named, select
from wirebench_core.sending.options import Sending
from wirebench_core.toolbox.files import typed_path
from wirebench_core.workbench import Workbench
from wirebench_runner.options import Selection

if TYPE_CHECKING:
    from wirebench_runner.sequences.loading import Library
    from wirebench_runner.sequences.steps import Sequence

_SLIP_SIMILARITY = 0.75
_FOLDER = "sequences"

Runnable: TypeAlias = "Request | Sequence"


def is_unasked_write(bench: Workbench, runnable: Runnable, selectors: Iterable[str]) -> bool:
    """Whether it is an unedited sample that may change data, and that no selector names."""
    if not isinstance(runnable, Request) or runnable.spec.safe or runnable.spec.assertions:
        return False
    if any(is_named(bench.project, runnable, selector) for selector in selectors):
        return False
    return bench.catalog.is_sample(runnable)


def split(project: Project, selection: Selection) -> tuple[list[str], list[str]]:
    """The selectors of requests, and the names of sequences. `sequences/NAME` is such a name."""
    selectors, names = [], list(selection.sequence)
    for selector in selection.selectors:
        top, _, name = selector.replace("\\", "/").removeprefix("./").partition("/")
        if top == _FOLDER and not project.find_container(top):
            names.append(name or "*")
        else:
            selectors.append(selector)
    return selectors, names


def choose(bench: Workbench, selection: Selection, row: Mapping[str, str] = {}) -> list[Runnable]:
    """Requests, then sequences. `row` is one of `--data`, which may give a request its values."""
    project = bench.project
    if selection.project and find_root(typed_path(selection.project)) != project.root:
        raise UsageError(
            "invalid-input", f"{selection.project} is not the open project. Open a Workbench on it."
        )
    selectors, names = split(project, selection)
    requests = select(project, selectors) if selectors or not names else []
    has_any = (project.root / _FOLDER).is_dir() or any(project.root.glob("*.sequence.yaml"))
    library = _library(bench) if names or has_any else None
    sequences = library.choose(names) if library and (names or not selectors) else []
    logins = _logins(project, library)
    sending = Sending(environment=selection.environment, variables=selection.var, data=row)
    left_out = logins | (_steps_only(bench, library, sending) if library and requests else set())
    chosen: list[Runnable] = [
        each
        for each in requests
        if each.file not in left_out or any(is_named(project, each, one) for one in selectors)
    ]
    named = [name for name in names if name != "*"]
    asked = {each.file for each in library.choose(named)} if library and named else set()
    chosen += [each for each in sequences if each.file not in logins - asked]
    if not chosen:
        raise UsageError(
            "empty-selection",
            "The selection has only logins and steps of sequences. Pass --sequence NAME."
            if requests or sequences
            else f"{project.root} has no saved request. Add one with 'wirebench import' or 'save'.",
        )
    return _tagged(project, chosen, selection)


def _library(bench: Workbench) -> "Library":
    from wirebench_runner.sequences.loading import Library

    return Library(bench)


def _logins(project: Project, library: "Library | None") -> set[object]:
    """The files of what `auth: {type: login}` sends, which is no test of its own."""
    auths = [each.spec.auth for each in project.containers]
    auths += [each.auth for each in project.readable_requests()]
    files: set[object] = set()
    for auth in {id(each): each for each in auths if each and each.type_name == "login"}.values():
        with suppress(WirebenchError):  # The send that needs this login says what is wrong.
            if name := getattr(auth, "request", None):
                by_id = [each for each in project.readable_requests() if each.id == name]
                files.add((by_id[0] if by_id else find_item(project, name)).file)
            elif library and (name := getattr(auth, "sequence", None)):
                login = library.get(name)
                files.add(login.file)
                files.update(step.request.file for step in login.every_step() if step.request)
    return files


def _steps_only(bench: Workbench, library: "Library", sending: Sending) -> set[object]:
    """The files of the requests that need their sequence: for a value, or to undo their write."""
    from wirebench_runner.sequences.parts import dependent_writes
    from wirebench_runner.sequences.values import placeholders_in, root_of

    expand = bench.pipeline.expander(sending, bench.redactor)
    files: set[object] = set()
    for sequence in library.usable():
        files.update(request.file for request in dependent_writes(sequence))
        if sequence.spec.settings.owns_requests:
            steps = (*sequence.steps, *sequence.teardown, *sequence.own_steps())
            files.update(step.request.file for step in steps if step.request)
        for step in sequence.every_step():
            if step.request is None or step.request.file in files:
                continue
            others = placeholders_in([step.request.spec.assertions, step.request.headers])
            for name in {*step.request_reads, *others}:
                is_given = sequence.spec.data or root_of(name, sequence.names)
                lack = _lack(name, expand)
                if lack and (is_given or "${#Sequence#" in lack):
                    files.add(step.request.file)
    return files


def _lack(name: str, expand: Callable[[str], str]) -> str | None:
    """The message, if a placeholder has no value outside a sequence."""
    try:
        if not name.startswith(("$", "secret:", "#System#")):
            expand(f"${{{name}}}")
    except WirebenchError as error:
        return error.message if error.code == "placeholder-unresolved" else None
    return None


def _tagged(project: Project, chosen: list[Runnable], selection: Selection) -> list[Runnable]:
    _check_tags(project, chosen, (*selection.tag, *selection.skip_tag))
    wanted, unwanted = set(selection.tag), set(selection.skip_tag)
    tagged = [
        each
        for each in chosen
        if (not wanted or wanted & set(each.spec.tags)) and not _is_held(project, each, unwanted)
    ]
    if not tagged:
        known = ", ".join(sorted({tag for each in chosen for tag in each.spec.tags})) or "none"
        raise UsageError(
            "empty-selection",
            f"--tag and --skip-tag leave nothing to run. The tags in the selection: {known}.",
        )
    return tagged


def _parts(runnable: Runnable) -> list[Runnable]:
    """The requests and sequences that it may send."""
    steps = () if isinstance(runnable, Request) else runnable.every_step()
    return [part for step in steps if (part := step.request or step.used)]


def _is_held(project: Project, runnable: Runnable, tags: set[str]) -> bool:
    """Whether it has one of the tags, or is a sequence that would send something which has."""
    if tags.intersection(runnable.spec.tags):
        return True
    for part in _parts(runnable) if tags else ():
        if tags.intersection(part.spec.tags):
            project.reader.warn(f"--skip-tag leaves out {runnable.path}: it sends {part.path}.")
            return True
    return False


def _check_tags(project: Project, chosen: list[Runnable], typed: tuple[str, ...]) -> None:
    """A mistyped --skip-tag would send the very requests that it was meant to hold back."""
    if not typed:
        return
    items = [*project.requests(), *chosen, *(part for each in chosen for part in _parts(each))]
    known = {tag for item in items for tag in item.spec.tags}
    for tag in (tag for tag in typed if tag not in known):
        if known.intersection(part.strip() for part in tag.split(",")):
            raise UsageError("invalid-input", f"'{tag}' is no tag. Repeat the option for each tag.")
        if hint := near_names(tag, known, cutoff=_SLIP_SIMILARITY):
            raise UsageError("invalid-input", f"Nothing has the tag '{tag}'.{hint}")
        project.reader.warn(f"Nothing has the tag '{tag}'.")
