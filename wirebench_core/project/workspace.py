"""A workspace of the desktop app: the environments and properties that its projects share."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import ClassVar

from msgspec import Struct, structs

from wirebench_core.errors import ProjectError
from wirebench_core.model.base import Record
from wirebench_core.project import layout
from wirebench_core.project.layout import EnvironmentFile, Properties
from wirebench_core.project.reading import Reader, YamlFile
from wirebench_core.toolbox.jsontext import JsonObject

FILE = "workspace.yaml"
_PROJECTS = "projects"


class Member(Record, frozen=True, kw_only=True):
    ignored_keys: ClassVar = ("source",)

    id: str = ""
    slug: str
    path: str | None = None
    """Where a linked project is. Any other is in `projects/SLUG`."""


class WorkspaceFile(Properties, frozen=True, kw_only=True):
    ignored_keys: ClassVar = ("activeEnvironmentId", "createdAt", "formatVersion", "writtenBy")

    projects: tuple[Member, ...] = ()
    secret_sources: dict[str, JsonObject] = {}
    """For each secret's name, where a secret manager has it."""


class Workspace(Struct, frozen=True):
    """As one of its projects sees it. The default stands for none."""

    spec: WorkspaceFile = WorkspaceFile()
    slug: str = ""
    """The project's."""
    environments: dict[str, EnvironmentFile] = {}

    def environment(self, slug: str, own: EnvironmentFile | None) -> EnvironmentFile:
        """One of its environments, under the project's own of that slug."""
        shared, own = self.environments[slug], own or EnvironmentFile()
        # Other projects' endpoints stay. They show that the environment is meant to set addresses.
        prefix = f"{self.slug}/"
        endpoints = {key.removeprefix(prefix): url for key, url in shared.endpoints.items()}
        return structs.replace(
            shared,
            properties=shared.enabled_properties | own.enabled_properties,
            disabled=(),
            endpoints=endpoints | own.endpoints,
            protected=shared.protected or own.protected,
        )


def find_workspace(root: Path, project_id: str, warn: Callable[[str], None]) -> Workspace:
    """The nearest above a project that lists it."""
    for file in _candidates(root):
        folder = file.parent
        is_inside = root.parent == folder / _PROJECTS
        try:
            opened = YamlFile(file)
            members = YamlFile(file).outline(WorkspaceFile, _PROJECTS).projects
        except ProjectError:
            if is_inside:
                raise
            continue  # Other tools have a file of this name too.
        # A linked project's path is that of the machine which linked it.
        found = [each for each in members if _place(folder, each) == root]
        found += [each for each in members if each.path and project_id and each.id == project_id]
        if found:
            reader = Reader(folder, lambda family: {}, warn, ())
            environments = reader.read_folder(folder / layout.ENVIRONMENTS, EnvironmentFile)
            return Workspace(reader.read(opened, WorkspaceFile), found[0].slug, environments)
        if is_inside and members:
            warn(f"{file} does not list this project, so its environments do not apply.")
    return Workspace()


def workspace_files(root: Path) -> Iterator[Path]:
    """Those that may bear on a project."""
    for file in _candidates(root):
        yield file
        yield from (file.parent / layout.ENVIRONMENTS).glob("[!.]*.yaml")


def _candidates(root: Path) -> Iterator[Path]:
    return (folder / FILE for folder in root.parents if (folder / FILE).is_file())


def _place(folder: Path, member: Member) -> Path:
    return (folder / (member.path or f"{_PROJECTS}/{member.slug}")).resolve()
