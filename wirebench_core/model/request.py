"""Containers and requests, saved or made for one call."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Generic, Literal

from msgspec import Struct

from wirebench_core.errors import ProjectError
from wirebench_core.model.auth import Auth
from wirebench_core.model.containers import Layout
from wirebench_core.model.contract import Contract, Operation
from wirebench_core.model.files import ContainerFile, RequestFile, Row
from wirebench_core.toolbox.jsontext import Json, JsonObject

if TYPE_CHECKING:
    from typing_extensions import TypeVar  # Before Python 3.13, only this one takes a default.

    _RequestFile = TypeVar("_RequestFile", bound=RequestFile, default=RequestFile, covariant=True)
    _ContainerFile = TypeVar(
        "_ContainerFile", bound=ContainerFile, default=ContainerFile, covariant=True
    )
else:
    from typing import TypeVar

    _RequestFile, _ContainerFile = TypeVar("_RequestFile"), TypeVar("_ContainerFile")

__all__ = [
    "BrokenRequest",
    "Container",
    "Draft",
    "Form",
    "FormRows",
    "Purpose",
    "Request",
    "ScriptLevel",
]

Purpose = Literal["import", "generate", "call"]


class Container(Struct, Generic[_ContainerFile], frozen=True, kw_only=True):
    """An interface or an API: one folder of the project, with at most one contract."""

    kind: str
    id: str
    name: str
    slug: str
    file: Path
    spec: _ContainerFile
    """Of the protocol's `container_file` type, unless its plugin is absent."""
    layout: Layout = Layout()

    @property
    def folder(self) -> Path:
        return self.file.parent


class Draft(Struct, frozen=True, kw_only=True):
    """The answer of `wirebench_generate`: a request in the form in which it would be saved.

    `import` and `save` write a draft to the project, and `call` sends one. Its text is literal;
    the kernel escapes `${` when it writes the files.
    """

    fields: JsonObject
    """The protocol's keys in the request's file."""
    files: Mapping[str, str] = {}
    """Its sibling files. Each name starts with `stem`, as in `request.body.json`."""
    attachments: Mapping[str, bytes] = {}
    """The bytes of each `CachedBytes` in `fields`, by SHA-256."""
    shown: JsonObject = {}
    """The protocol's fields in the result of `generate`."""
    arguments: JsonObject | None = None
    """What it was made from. A protocol may repair a sample, for rules beyond JSON Schema."""
    stem: str = "request"
    """Stands for the slug. On saving, the files are renamed, and so is a field that names one."""


class ScriptLevel(Struct, frozen=True):
    """The `scripts` of a container, a folder or a request."""

    name: str
    folder: Path
    stem: str
    """What the names of its files start with."""
    settings: Json

    @property
    def enabled(self) -> bool:
        return not isinstance(self.settings, dict) or self.settings.get("enabled") is not False


class Request(Struct, Generic[_RequestFile, _ContainerFile], frozen=True, kw_only=True):
    id: str
    name: str
    slug: str
    path: str
    """The item path: display names from the container down, joined by `/`."""
    container: Container[_ContainerFile]
    spec: _RequestFile
    """Of the protocol's `request_file` type, unless its plugin is absent."""
    auth: Auth | None
    """The first auth that is not `inherit`, from the request up to its container."""
    operation_key: str | None
    file: Path | None = None
    """Where a saved request is."""
    draft: Draft | None = None
    """What a call was made from."""
    scripted: bool = False
    """It, or something that holds it, has `scripts` that are on."""
    headers: tuple[Row, ...] = ()
    """What its folders and its container hand down. The pipeline adds them."""
    scripts: tuple[ScriptLevel, ...] = ()
    """From its container down to itself, with those that are off."""

    @property
    def group(self) -> str:
        """The item path of the folder or operation that holds it."""
        return self.path[: -len(self.name) - 1]


class BrokenRequest(Request, frozen=True, kw_only=True):
    """Stands in a list for a request whose file cannot be used. It must never be sent."""

    error: ProjectError
    possible_names: tuple[str, ...]
    """What it may be called once its file is repaired."""


class FormRows(Struct, frozen=True, rename="camel"):
    """A key of a request's file that holds a list of `Row`."""

    key: str
    title: str
    argument: str | None = None
    """The property of an operation's input that describes these rows."""
    in_url: bool = False
    """Each `{name}` in the request's `url` needs one of them."""


class Form(Struct, frozen=True, kw_only=True):
    """The answer of `wirebench_forms`: how a person edits the requests of one kind."""

    kind: str
    rows: tuple[FormRows, ...] = ()
    """Default: every list of `Row` in the request's file."""
    methods: tuple[str, ...] = ()
    """What to offer for the key `method`."""
    bodies: Mapping[str, JsonObject] = {}
    """What to offer for the key `body`, by title. In a file's name, `*` stands for the slug."""
    blank: JsonObject | None = None
    """The keys of a new request that calls no operation, if there can be one."""
    read_arguments: Callable[[Contract, Operation, str], JsonObject] | None = None
    """Reads a body back into the arguments from which `wirebench_generate` would write it."""
