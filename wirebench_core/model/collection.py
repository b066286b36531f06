"""Requests that another tool saved, as `wirebench_import_collection` hands them over."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from wirebench_core.model.findings import Defect
from wirebench_core.model.request import Draft
from wirebench_core.toolbox.jsontext import JsonObject

__all__ = ["CollectedRequest", "Collection"]


class CollectedRequest(Struct, frozen=True, kw_only=True):
    name: str
    folder: tuple[str, ...] = ()
    draft: Draft
    """The keys of its file, as its protocol's page lists them. Placeholders in it are live."""


class Collection(Struct, frozen=True, kw_only=True):
    """It becomes one new container, with no contract."""

    kind: str
    """The protocol of its requests, such as `rest`."""
    format: str
    name: str
    requests: Sequence[CollectedRequest]
    settings: JsonObject = {}
    """The protocol's keys in the container's file."""
    environments: Mapping[str, Mapping[str, str]] = {}
    """Properties, by the environment's name. A property that the project has keeps its value."""
    problems: tuple[Defect, ...] = ()
    """Each thing that was not carried over."""
