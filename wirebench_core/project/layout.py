"""The names in a project folder, and the types of the files that belong to no protocol."""

from typing import Annotated

from msgspec import Meta, Struct

from wirebench_core import limits
from wirebench_core.model.base import Record
from wirebench_core.model.files import Head

FORMAT_VERSION = 11
PROJECT_FILE = "wirebench.yaml"
ENVIRONMENTS = "environments"
ATTACHMENTS = "attachments"
DEFINITION = "definition"
FOLDER_FILE = "folder.yaml"
REQUEST_SUFFIX = ".request.yaml"
GOLDEN_SUFFIX = ".golden.yaml"
FOLDER_DEPTH = 8

SET_ASIDE_PREFIX = ".replaced-"
"""A container has this name for the instant in which an update takes its place."""


class Layout(Struct, frozen=True):
    """Where one sort of container keeps its files."""

    folder: str
    file: str
    requests: str


LAYOUTS = {
    "interface": Layout("interfaces", "interface.yaml", "operations"),
    "api": Layout("apis", "api.yaml", "requests"),
}


class Settings(Record, frozen=True, kw_only=True):
    cache_definitions: bool = True
    default_timeout_ms: Annotated[int, Meta(ge=0)] = limits.TIMEOUT_MS
    pretty_print_responses: bool = True
    resource_root: str | None = None


class CredentialNames(Record, frozen=True, kw_only=True):
    """Changes to the list of names whose values are masked."""

    add: tuple[str, ...] = ()
    exempt: tuple[str, ...] = ()


class _Properties(Head, frozen=True, kw_only=True):
    properties: dict[str, str] = {}
    disabled: tuple[str, ...] = ()

    @property
    def enabled_properties(self) -> dict[str, str]:
        if not self.disabled:
            return self.properties
        return {key: value for key, value in self.properties.items() if key not in self.disabled}


class ProjectFile(_Properties, frozen=True, kw_only=True):
    """`wirebench.yaml`."""

    format_version: Annotated[int, Meta(ge=1)] = FORMAT_VERSION
    settings: Settings = Settings()
    credential_names: CredentialNames = CredentialNames()
    active_environment_id: str | None = None
    written_by: str | None = None


class EnvironmentFile(_Properties, frozen=True, kw_only=True):
    """`environments/<slug>.yaml`."""

    endpoints: dict[str, str] = {}
    color: str | None = None
    protected: bool = False


class Environment(Struct, frozen=True):
    name: str
    slug: str
    spec: EnvironmentFile


def sibling_order(order: int | None, name: str) -> tuple[bool, int, str, str]:
    """Siblings sort by `order`, then by name; those with no order come last."""
    return order is None, order or 0, name.casefold(), name
