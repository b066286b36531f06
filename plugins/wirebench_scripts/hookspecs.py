"""The hook through which a run gets the reader of Postman's files, which `import` uses too."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Protocol

from wirebench_core.hookspecs import hookspec

if TYPE_CHECKING:
    from wirebench_importers.postman.model import Collection, Environment

__all__ = ["PostmanReader", "wirebench_postman_readers"]


class PostmanReader(Protocol):
    """`source` is a file's text, and `name` is what an error calls it."""

    def read_collection(self, source: str, name: str) -> "Collection": ...

    def read_environment(self, source: str, name: str) -> "Environment": ...


@hookspec
def wirebench_postman_readers() -> Iterable[PostmanReader] | None:
    """Supply the reader of Postman's files. Called when `run` is given a file."""
