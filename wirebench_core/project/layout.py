"""The names in a project folder, and the types of the files that belong to no protocol."""

import os
from typing import Annotated, ClassVar

from msgspec import Meta, Struct

from wirebench_core import limits
from wirebench_core.model.base import Record
from wirebench_core.model.files import Head

__all__ = [
    "ENVIRONMENTS",
    "GOLDEN_SUFFIX",
    "PROJECT_FILE",
    "REQUEST_SUFFIX",
    "EnvironmentFile",
    "ProjectFile",
    "sibling_order",
]

FORMAT_VERSION = 11
PROJECT_FILE = "wirebench.yaml"
ENVIRONMENTS = "environments"
ATTACHMENTS = "attachments"
DEFINITION = "definition"
FOLDER_FILE = "folder.yaml"
REQUEST_SUFFIX = ".request.yaml"
GOLDEN_SUFFIX = ".golden.yaml"

SET_ASIDE_PREFIX = ".replaced-"
"""Marks an earlier copy of a container, which a killed update left. It is never loaded."""


class Settings(Record, frozen=True, kw_only=True):
    ignored_keys: ClassVar = ("cacheDefinitions", "prettyPrintResponses")

    default_timeout_ms: Annotated[int, Meta(ge=0)] = limits.TIMEOUT_MS
    """The deadline of a send that sets none."""
    resource_root: str | None = None
    """The folder, inside the project, that attachment paths start from."""


class CredentialNames(Record, frozen=True, kw_only=True):
    """Changes to the list of names whose values are masked."""

    add: tuple[str, ...] = ()
    """Names that are masked like passwords."""
    exempt: tuple[str, ...] = ()
    """Names that stay readable."""


class Properties(Head, frozen=True, kw_only=True):
    properties: dict[str, str] = {}
    """Values for placeholders."""
    disabled: tuple[str, ...] = ()
    """The names among `properties` to treat as absent."""

    @property
    def enabled_properties(self) -> dict[str, str]:
        if not self.disabled:
            return self.properties
        return {key: value for key, value in self.properties.items() if key not in self.disabled}


class ProjectFile(Properties, frozen=True, kw_only=True):
    """`wirebench.yaml`."""

    ignored_keys: ClassVar = ("activeEnvironmentId", "writtenBy")

    format_version: Annotated[int, Meta(ge=1)] = FORMAT_VERSION
    settings: Settings = Settings()
    credential_names: CredentialNames = CredentialNames()


class EnvironmentFile(Properties, frozen=True, kw_only=True):
    """`environments/<slug>.yaml`."""

    ignored_keys: ClassVar = ("color",)

    endpoints: dict[str, str] = {}
    """An address for each container, by its slug or name. It beats every other address."""
    protected: bool = False
    """An agent may use it only if `mcp -e` names it, or a person approves."""


class Environment(Struct, frozen=True):
    name: str
    slug: str
    spec: EnvironmentFile


def is_head_file(path: str) -> bool:
    """Whether a path is that of a project's own file or a container's, as in `apis/A/api.yaml`."""
    *folders, name = path.rsplit(os.sep, 3)
    stem = name.removesuffix(".yaml")
    return name == PROJECT_FILE or folders[-2:-1] == [f"{stem}s"] or folders[-1:] == [stem]


def sibling_order(order: int | None, name: str) -> tuple[bool, int, str, str]:
    """Siblings sort by `order`, then by name; those with no order come last."""
    return order is None, order or 0, name.casefold(), name
