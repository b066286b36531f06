"""What a protocol may decide about its containers: where requests go, and what an update keeps."""

from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from wirebench_core.model.contract import Contract, Operation
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject

if TYPE_CHECKING:
    from wirebench_core.model.files import ContainerFile, FolderFile

__all__ = ["Layout", "Merge", "RequestFolder", "UpdateRules"]

FOLDER_DEPTH = 8


class RequestFolder(Struct, frozen=True):
    """A folder at which the search for a container's requests starts."""

    path: Path
    name: str = ""
    """Its part of an item path, if it has one."""
    operation_key: str | None = None
    """The operation that its requests call. None: any, as each request's file says."""


class Layout(Struct, frozen=True, kw_only=True):
    """Where containers keep their files. By default: `apis/SLUG/api.yaml`, and free folders."""

    name: str = "api"
    """A container is the folder `NAMEs/SLUG`, with the file `NAME.yaml`."""
    requests: str = "requests"
    """The folder in it that holds all its requests."""
    depth: int = FOLDER_DEPTH
    """How deep folders may nest in each of `request_folders`."""
    own_keys: tuple[str, ...] = ()
    """The keys of the container's file that an update leaves to `rearrange`."""
    folder_file: "type[FolderFile] | None" = None
    """The type of its `folder.yaml`, if that has keys of its own."""

    @property
    def folder(self) -> str:
        return f"{self.name}s"

    @property
    def file(self) -> str:
        return f"{self.name}.yaml"

    def request_folders(self, container: Path, spec: "ContainerFile") -> list[RequestFolder]:
        """The folders that hold a container's requests, in project order."""
        return [RequestFolder(container / self.requests)]

    def request_name(self, operation: Operation) -> str:
        """The name of the request that `import` saves, where the operation gives none."""
        return operation.name

    def new_keys(self, current: JsonObject, settings: JsonObject) -> dict[str, str]:
        """The keys that operations take in an update, by their old keys.

        `current` is the container's file, and `settings` are those of the new contract.
        """
        return {}

    def rearrange(self, container: Path, keys: dict[str, str], settings: JsonObject) -> None:
        """Fit a copy of the container's folder to the new contract. `keys` are `new_keys`."""


class Merge(Struct, frozen=True):
    """What an update does to a container's file."""

    settings: JsonObject
    """The keys to set."""
    notes: dict[str, str]
    """What the contract changed and the file does not follow, by key."""


class UpdateRules(Struct, frozen=True, kw_only=True):
    """What `import --update` takes from a new contract.

    A setting stays as it is unless it is listed here, so that a contract cannot move a project to
    another address or another secret.
    """

    follows: tuple[str, ...] = ("definition",)
    """The settings that follow the contract, unless the user has edited them."""

    def manifest(self, old: Contract, new: Contract) -> JsonObject:
        """Keys to hand down in the manifest. With any, the new contract is compiled again."""
        return {}

    def merge(self, current: JsonObject, old: Contract | None, new: Contract) -> Merge:
        """Merge the new contract's settings into `current`, which is the container's file.

        `old` is None if the contract that is replaced cannot be read.
        """
        before = old.settings if old else {}
        merge = Merge({}, {})
        for key, value in new.settings.items():
            if value in (before.get(key), current.get(key)):
                continue
            if current.get(key) == before.get(key) and (key in self.follows or key not in current):
                merge.settings[key] = value
            else:
                merge.notes[key] = (
                    f"The contract's '{key}' is now {jsontext.as_text(value) or 'empty'}. "
                    "The project keeps its own; edit it to follow the contract."
                )
        return merge
