"""Writes new project files, and edits existing ones. Each file is always either old or new."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from wirebench_core import limits
from wirebench_core.errors import RefusedError
from wirebench_core.model.files import InterfaceFile
from wirebench_core.model.request import Container, Draft, Request
from wirebench_core.project import layout
from wirebench_core.project.project import Project
from wirebench_core.project.requests import operation_folders
from wirebench_core.toolbox import files, yamltext
from wirebench_core.toolbox.ids import new_id
from wirebench_core.toolbox.jsontext import Json, JsonObject, map_scalars
from wirebench_core.toolbox.slugs import Slugs, slug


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


def edit_file(root: Path, path: Path, change: Callable[[Any], object]) -> None:
    """Change a YAML file of the project, or start one, keeping its comments."""
    text = files.read_text(path) if files.inside(root, path).exists() else ""
    files.write_atomically(path, yamltext.edited(text, change).encode())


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
        path = files.inside(root, root / layout.ATTACHMENTS / slug(digest))
        if not path.exists():
            files.write_atomically(path, content)


def request_folder(container: Container, key: str, folders: tuple[str, ...]) -> Path:
    """Where the requests of an operation belong."""
    if not isinstance(container.spec, InterfaceFile):
        return container.folder.joinpath(layout.LAYOUTS["api"].requests, *map(slug, folders))
    if listed := operation_folders(container.folder, container.spec).get(key):
        return listed[1]
    raise RefusedError(
        "cannot-save",
        f"{container.file} does not list '{key}' under operations, so a request of it would not "
        "be loaded. Run 'wirebench import SOURCE --update' first.",
    )


def slugs_in(folder: Path) -> Slugs:
    """The slugs that a folder's requests, and any goldens left behind, already use."""
    suffixes = (layout.REQUEST_SUFFIX, layout.GOLDEN_SUFFIX)
    names = os.listdir(folder) if folder.is_dir() else []
    return Slugs(name.rsplit(".", 2)[0] for name in names if name.endswith(suffixes))


def next_order(requests: list[Request], folder: Path) -> int:
    orders = (each.spec.order or 0 for each in requests if each.file and each.file.parent == folder)
    return max(orders, default=-1) + 1


def add_request(
    project: Project,
    container: Container,
    folder: Path,
    name: str,
    draft: Draft,
    *,
    escaped: bool = False,
) -> Path:
    """Save a draft as a new request. It replaces nothing, and returns the request's file."""
    files.inside(project.root, folder)
    stem = slugs_in(folder).claim(name)
    head = {"name": name, "order": next_order(project.requests([container]), folder)}
    store_attachments(project.root, draft)
    for file, content in request_files(container.kind, draft, stem, head, escaped=escaped).items():
        files.write_atomically(folder / file, content)
    return folder / (stem + layout.REQUEST_SUFFIX)
