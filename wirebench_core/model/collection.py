"""What another tool saved, as `wirebench_import_collection` hands it over.

Placeholders in all of it are live, so escape text that must stay as it is. Hand over no credential:
name a secret in its place. An `id` is what a sequence or a mock refers to; make one with `new_id`.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, TypeAlias

from msgspec import Struct

from wirebench_core.model.findings import Defect
from wirebench_core.model.request import Draft
from wirebench_core.toolbox.jsontext import JsonObject

if TYPE_CHECKING:
    from wirebench_core.contracts.fetching import FetchedSource
    from wirebench_core.model.contract import Contract

__all__ = [
    "CollectedContainer",
    "CollectedContract",
    "CollectedEnvironment",
    "CollectedFiles",
    "CollectedFolder",
    "CollectedRequest",
    "Collection",
    "Item",
    "requests_in",
]


class CollectedRequest(Struct, frozen=True, kw_only=True):
    name: str
    draft: Draft
    """The keys of its file, as its protocol's page lists them, its siblings and attachments."""
    id: str = ""
    operation: str | None = None
    """In an interface: the key of the operation whose folder it goes in."""
    is_sample: bool = False
    """Nobody wrote it as a test. If it is a write, `run` skips it until it is edited or named."""


class CollectedFolder(Struct, frozen=True, kw_only=True):
    name: str
    items: Sequence["Item"]
    """In order."""
    settings: JsonObject = {}
    """Keys of `folder.yaml`, such as `auth`, `headers` and `scripts`."""
    files: Mapping[str, str] = {}
    """Texts beside that file, by name."""


Item: TypeAlias = CollectedRequest | CollectedFolder


class CollectedContract(Struct, frozen=True):
    """The answer of `bench.opener.embedded`: a contract that the other tool kept a copy of."""

    source: "FetchedSource"
    compiled: "Contract"


class CollectedContainer(Struct, frozen=True, kw_only=True):
    kind: str
    """The protocol of its requests, such as `rest`."""
    name: str
    items: Sequence[Item]
    id: str = ""
    settings: JsonObject = {}
    """Keys of the container's file. Each replaces the one that its contract gives."""
    files: Mapping[str, str] = {}
    """Texts beside that file, by name."""
    contract: CollectedContract | None = None
    """It is stored, and no sample requests are made of it."""


class CollectedEnvironment(Struct, frozen=True, kw_only=True):
    name: str
    properties: Mapping[str, str] = {}
    disabled: Sequence[str] = ()
    endpoints: Mapping[str, str] = {}
    """By the name of a container of the collection."""


class CollectedFiles(Struct, frozen=True, kw_only=True):
    """Something that a plugin keeps in a folder of its own, such as a sequence or a mock."""

    folder: str
    """Such as `sequences`."""
    name: str
    """Gives the slug. If that is taken, both get a number, and so does a file's `name` key."""
    files: Mapping[str, JsonObject | str | bytes]
    """By what follows the slug, as `.sequence.yaml` or `/mock.yaml`. An object is saved as YAML."""


class Collection(Struct, frozen=True, kw_only=True):
    """All of it is added, or none. Whatever the project already has stays as it is."""

    format: str
    containers: Sequence[CollectedContainer] = ()
    properties: Mapping[str, str] = {}
    disabled: Sequence[str] = ()
    """The properties that are off."""
    environments: Sequence[CollectedEnvironment] = ()
    files: Sequence[CollectedFiles] = ()
    secrets: Mapping[str, str] = {}
    """For each secret that stands for a credential, by name: where the credential is."""
    problems: Sequence[Defect] = ()
    """Each thing that was not carried over."""
    notes: Sequence[str] = ()
    """What the user should know or do next."""


def requests_in(items: Sequence[Item]) -> Iterator[CollectedRequest]:
    for item in items:
        if isinstance(item, CollectedFolder):
            yield from requests_in(item.items)
        else:
            yield item
