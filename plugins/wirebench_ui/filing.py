"""Makes, copies, renames and deletes saved requests, each with the files that belong to it."""

import shutil
from pathlib import Path

from wirebench_core.errors import RefusedError, UsageError
from wirebench_core.model.request import Draft
from wirebench_core.model.verb import Input, Result, verb
from wirebench_core.project import writing
from wirebench_core.project.layout import GOLDEN_SUFFIX, REQUEST_SUFFIX
from wirebench_core.project.selection import item_name
from wirebench_core.schemas.sample import sample
from wirebench_core.toolbox import files, jsontext
from wirebench_core.toolbox.ids import new_id
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.slugs import slug
from wirebench_core.workbench import Workbench
from wirebench_ui.editing import Done, ItemInput
from wirebench_ui.edits import SavedRequest
from wirebench_ui.forms import file_names, form_of
from wirebench_ui.patches import patched

_KEPT_BESIDE = (GOLDEN_SUFFIX, ".goldens", ".examples")


class CreateInput(Input, frozen=True, kw_only=True):
    container: str
    name: str
    operation: str | None = None
    """Its key. Without one, the request is blank."""
    folder: str = ""
    """On disk, below the container's requests. Default: the operation's, or the top."""


class Filed(Result, frozen=True, kw_only=True):
    item: str


@verb("request create", terminal=False, gate="write", example="POST /api/request/create")
def create(bench: Workbench, arguments: CreateInput) -> Filed:
    """Save a new request: a sample of an operation, or a blank one."""
    container = bench.project.container(arguments.container)
    place = container.layout
    folder = container.folder / place.requests
    if arguments.operation:
        target = bench.catalog.by_key(container, arguments.operation)
        values = sample(target.operation.input, target.contract.definitions)
        draft = bench.plugins.generate(target.contract, target.operation, values, "import")
        placement = writing.Placement(place, container.folder, container.spec)
        folder = (
            folder if arguments.folder and place.depth else placement.folders(target.operation)[0]
        )
    elif (blank := form_of(bench, container.kind).blank) is not None:
        draft = Draft(fields=blank)
    else:
        raise UsageError("invalid-input", "Choose the operation that the request calls.")
    steps = [slug(step) for step in arguments.folder.split("/") if step.strip()]
    folder = folder.joinpath(*steps[: place.depth])
    name = writing.free_name(bench.project, container, folder, arguments.name)
    with writing.added_request(bench.project, container, folder, name, draft) as file:
        return _filed(bench, file)


class NameInput(ItemInput, frozen=True, kw_only=True):
    name: str
    anyway: bool = False


@verb("request copy", terminal=False, gate="write", example="POST /api/request/copy")
def copy(bench: Workbench, arguments: NameInput) -> Filed:
    """Copy a request with its comments and its texts, but not its golden."""
    saved = SavedRequest(bench, arguments.item)
    container, folder = saved.request.container, saved.file.parent
    name = writing.free_name(bench.project, container, folder, arguments.name)
    order = writing.next_order(bench.project.readable_requests([container]), folder)
    head = {"name": name, "id": new_id(), "order": order}
    return _filed(bench, _written_as(bench, saved, writing.slugs_in(folder).claim(name), head))


@verb("request rename", terminal=False, gate="write", example="POST /api/request/rename")
def rename(bench: Workbench, arguments: NameInput) -> Filed:
    """Rename a request and its files. The new ones are whole before the old ones go."""
    saved = SavedRequest(bench, arguments.item)
    request, folder = saved.request, saved.file.parent
    if arguments.name.strip() == request.name:
        return Filed(item=arguments.item)
    name = writing.free_name(bench.project, request.container, folder, arguments.name)
    if not arguments.anyway:
        _refuse_if_named(bench, {request.name, request.slug})
    if slug(name).casefold() == request.slug.casefold():
        files.write_atomically(saved.file, _with_keys(saved, {"name": name}).encode())
        return _filed(bench, saved.file)
    stem, own = writing.slugs_in(folder).claim(name), _own_files(bench, saved)
    file = _written_as(bench, saved, stem, {"name": name})
    for suffix in _KEPT_BESIDE:
        if (kept := folder / (request.slug + suffix)).exists():
            kept.rename(folder / (stem + suffix))
    _remove(own)
    return _filed(bench, file)


class DeleteInput(ItemInput, frozen=True, kw_only=True):
    anyway: bool = False


@verb("request delete", terminal=False, gate="write", example="POST /api/request/delete")
def delete(bench: Workbench, arguments: DeleteInput) -> Done:
    """Delete a request with its golden, and the texts that no other request sends."""
    saved = SavedRequest(bench, arguments.item)
    request = saved.request
    if not arguments.anyway:
        _refuse_if_named(bench, {request.name, request.slug, request.id})
    beside = (saved.file.with_name(request.slug + suffix) for suffix in _KEPT_BESIDE)
    _remove([*_own_files(bench, saved), *beside])
    bench.reload()
    return Done()


def _written_as(bench: Workbench, saved: SavedRequest, stem: str, head: JsonObject) -> Path:
    root, folder, old = bench.project.root, saved.file.parent, saved.request.slug
    names = {
        name: stem
        + (name.removeprefix(old) if name.startswith(f"{old}.") else f".{Path(name).name}")
        for name in saved.files
        if (folder / name).exists()
    }
    if taken := next((name for name in names.values() if (folder / name).exists()), None):
        raise UsageError("item-exists", f"The file '{taken}' exists. Choose another name.")
    rest = {key: value for key, value in saved.document.items() if key != "assertions"}
    text = _with_keys(saved, jsontext.map_scalars(rest, lambda it: names.get(it, it)) | head)
    for name, new_name in names.items():
        content = files.read_bytes(files.inside(root, folder / name))
        files.write_atomically(folder / new_name, content)
    files.write_atomically(file := folder / (stem + REQUEST_SUFFIX), text.encode())
    return file


def _with_keys(saved: SavedRequest, keys: JsonObject) -> str:
    new = {key: value for key, value in keys.items() if saved.document.get(key) != value}
    return patched(saved.text, {key: saved.document.get(key) for key in new}, new)


def _own_files(bench: Workbench, saved: SavedRequest) -> list[Path]:
    """Its own file first, so that it is never left without its body."""
    shared = {
        (other.file.parent / name).resolve()
        for other in bench.project.readable_requests([saved.request.container])
        if other.file and other.file != saved.file
        for name in file_names(other)
    }
    texts = (saved.file.with_name(name) for name in saved.files if Path(name).name == name)
    return [saved.file, *(path for path in texts if path.resolve() not in shared)]


def _remove(paths: list[Path]) -> None:
    for path in paths:
        try:
            is_folder = path.is_dir() and not path.is_symlink()
            shutil.rmtree(path) if is_folder else path.unlink(missing_ok=True)
        except OSError as error:
            raise files.write_failed(path, error) from None


def _refuse_if_named(bench: Workbench, names: set[str]) -> None:
    """A sequence's step, or a login, would be left without its request."""
    project = bench.project
    for path in [*project.root.glob("*/*.yaml"), *(each.file for each in project.containers)]:
        lines = files.read_bytes(path).decode(errors="replace").splitlines()
        if any("request" in line and name in line for line in lines for name in names):
            where = path.relative_to(project.root).as_posix()
            raise RefusedError("item-in-use", f"{where} seems to name this request.")


def _filed(bench: Workbench, file: Path) -> Filed:
    bench.reload()
    requests = bench.project.listed_requests()
    (request,) = (each for each in requests if each.file == file)
    return Filed(item=item_name(bench.project, request, requests))
