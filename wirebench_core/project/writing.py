"""Writes new project files, and edits existing ones. Each file is always either old or new."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from wirebench_core import limits
from wirebench_core.errors import RefusedError, UsageError
from wirebench_core.model.containers import Layout
from wirebench_core.model.contract import Operation
from wirebench_core.model.files import ContainerFile
from wirebench_core.model.request import Container, Draft, Request
from wirebench_core.project import layout
from wirebench_core.project.project import Project
from wirebench_core.toolbox import files, yamltext
from wirebench_core.toolbox.ids import new_id
from wirebench_core.toolbox.jsontext import Json, JsonObject, map_scalars
from wirebench_core.toolbox.slugs import Slugs, shortened, slug

__all__ = [
    "Placement",
    "added_request",
    "create_project",
    "edit_environment",
    "edit_file",
    "free_name",
    "literal",
    "next_order",
    "overlay",
    "slugs_in",
    "store_attachments",
]


def literal(value: Json) -> Json:
    """Escape `${` throughout, so that text from a contract or a response is never expanded."""
    return map_scalars(value, lambda each: each.replace("${", "$${") if type(each) is str else each)


def yaml_bytes(document: JsonObject) -> bytes:
    return yamltext.dump(document).encode()


def create_project(root: Path, name: str | None = None) -> None:
    document = {
        "formatVersion": layout.FORMAT_VERSION,
        "id": new_id(),
        "name": name or root.name,
        "properties": {},
        "settings": {
            "cacheDefinitions": True,
            "defaultTimeoutMs": limits.TIMEOUT_MS,
            "prettyPrintResponses": True,
        },
    }
    files.write_atomically(root / layout.PROJECT_FILE, yaml_bytes(document))


def keep_line_ends(project: Project) -> None:
    """Stop git from converting the line ends of bodies and attachments, as it does on Windows."""
    path = files.inside(project.root, project.root / ".gitattributes")
    old = files.read_bytes(path) if path.exists() else b""
    folders = sorted({layout.ATTACHMENTS, *(place.folder for place in project.layouts)})
    rules = [f"/{folder}/** -text".encode() for folder in folders]
    if missing := [rule for rule in rules if rule not in old.splitlines()]:
        ended = old if old.endswith(b"\n") or not old else old + b"\n"
        files.write_atomically(path, ended + b"\n".join([*missing, b""]))


def edit_file(root: Path, path: Path, change: Callable[[Any], object]) -> None:
    """Change a YAML file of the project, or start one, keeping its comments."""
    text = files.read_text(path) if files.inside(root, path).exists() else ""
    files.write_atomically(path, yamltext.edited(text, change).encode())


def edit_environment(project: Project, name: str, change: Callable[[Any], object]) -> str:
    """Change an environment's file, or start one. Returns its slug."""
    head: JsonObject = {}
    try:
        stem = project.environment(name).slug
    except UsageError:
        stem = Slugs(environment.slug for environment in project.environments).claim(name)
        head = {"id": new_id(), "name": name, "order": len(project.environments)}
    file = project.root / layout.ENVIRONMENTS / f"{stem}.yaml"
    edit_file(project.root, file, lambda document: (document.update(head), change(document)))
    return stem


def overlay(document: Any, fields: JsonObject) -> None:
    """Set only the values that differ, so that the comments and keys around them stay."""
    for key, value in fields.items():
        if isinstance(value, dict) and isinstance(document.get(key), dict):
            overlay(document[key], value)
        elif document.get(key) != value:
            document[key] = value


def request_files(
    kind: str, draft: Draft, stem: str, head: JsonObject, *, escaped: bool = False
) -> dict[str, bytes]:
    """A draft's files by name, the request's own last. `escaped` text keeps its placeholders."""
    renamed = {name: stem + name.removeprefix(draft.stem) for name in draft.files}
    fields, texts = draft.fields, dict(draft.files)
    if not escaped:
        fields, texts = literal(fields), literal(texts)
    fields = map_scalars(fields, lambda each: renamed.get(each, each))
    written = {renamed[name]: text.encode() for name, text in texts.items()}
    written[stem + layout.REQUEST_SUFFIX] = yaml_bytes(
        {**fields, "kind": kind, "id": new_id(), **head}
    )
    return written


def store_attachments(root: Path, draft: Draft) -> None:
    for digest, content in draft.attachments.items():
        if not (path := _attachment(root, digest)).exists():
            files.write_atomically(path, content)


class Placement:
    """Says in which folder of a container an operation's requests belong."""

    def __init__(self, place: Layout, container: Path, spec: ContainerFile) -> None:
        self._place = place
        folders = place.request_folders(container, spec)
        self._tops = {folder.operation_key: folder.path for folder in folders}

    def folders(self, operation: Operation) -> tuple[Path, dict[Path, str]]:
        """The folder, and the name of each free folder on the way to it."""
        folder = self._tops.get(operation.key) or self._tops.get(None)
        if folder is None:
            raise RefusedError(
                "cannot-save",
                f"{self._place.file} gives '{operation.key}' no folder, so a request of it would "
                "not be loaded. Run 'wirebench import SOURCE --update' first.",
            )
        names = {}
        for name in operation.folder[: self._place.depth]:
            # A folder named `x.examples` would be passed over as a request's examples.
            whole, short = (
                folder / slug(each).replace(".examples", "_examples")
                for each in (name, shortened(name, is_folder=True))
            )
            folder = whole if whole.is_dir() else short
            names[folder] = name
        return folder, names


def slugs_in(folder: Path) -> Slugs:
    """The slugs that a folder's requests, and any goldens left behind, already use."""
    suffixes = (layout.REQUEST_SUFFIX, ".request.yml", layout.GOLDEN_SUFFIX)
    names = os.listdir(folder) if folder.is_dir() else []
    return Slugs(name.rsplit(".", 2)[0] for name in names if name.endswith(suffixes))


def free_name(project: Project, container: Container, folder: Path, wanted: str) -> str:
    """The name for a request in a folder, with its spaces tidied. One that is taken is refused."""
    if not (name := " ".join(wanted.split())):
        raise UsageError("invalid-input", "The name is empty. Give the request a name.")
    for request in project.listed_requests([container]):
        if request.name == name and request.file and request.file.parent == folder:
            raise UsageError("item-exists", f"'{request.path}' exists. Choose another name.")
    return name


def next_order(requests: list[Request], folder: Path) -> int:
    orders = (each.spec.order or 0 for each in requests if each.file and each.file.parent == folder)
    return max(orders, default=-1) + 1


@contextmanager
def added_request(
    project: Project,
    container: Container,
    folder: Path,
    name: str,
    draft: Draft,
    *,
    escaped: bool = False,
) -> Iterator[Path]:
    """Save a draft as a new request, and yield its file. An error in the block takes it back."""
    files.inside(project.root, folder)
    stem = slugs_in(folder).claim(name)
    head = {"name": name, "order": next_order(project.readable_requests([container]), folder)}
    contents = request_files(container.kind, draft, stem, head, escaped=escaped)
    attachments = [_attachment(project.root, digest) for digest in draft.attachments]
    paths = [*(folder / file for file in contents), *attachments]
    new = {path for file in paths for path in (file, *file.parents) if not os.path.lexists(path)}
    try:
        store_attachments(project.root, draft)
        for file, content in contents.items():
            files.write_atomically(folder / file, content)
        yield folder / (stem + layout.REQUEST_SUFFIX)
    except BaseException:
        for path in sorted(new, reverse=True):
            with suppress(OSError):
                path.rmdir() if path.is_dir() else path.unlink()
        raise


def _attachment(root: Path, digest: str) -> Path:
    return files.inside(root, root / layout.ATTACHMENTS / slug(digest))
