"""The hooks through which a run gets the readers of collections, which `import` uses too."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Protocol

from wirebench_core.hookspecs import hookspec

if TYPE_CHECKING:
    from pathlib import Path

    from wirebench_importers.postman.model import Collection, Environment
    from wirebench_importers.saved import Suite

__all__ = ["BrunoReader", "PostmanReader", "wirebench_bruno_readers", "wirebench_postman_readers"]


class PostmanReader(Protocol):
    """`source` is a file's text, and `name` is what an error calls it."""

    def read_collection(self, source: str, name: str) -> "Collection": ...

    def read_environment(self, source: str, name: str) -> "Environment": ...


@hookspec
def wirebench_postman_readers() -> Iterable[PostmanReader] | None:
    """Supply the reader of Postman's files. Called when `run` is given a file."""


class BrunoReader(Protocol):
    def read_collection(self, path: "Path") -> "Suite":
        """`path` is the collection's folder, or a collection that is all in one YAML file."""


@hookspec
def wirebench_bruno_readers() -> Iterable[BrunoReader] | None:
    """Supply the reader of Bruno's files. Called when `run` is given a path that is no project."""
