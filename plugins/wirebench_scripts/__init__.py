"""The script sandbox, and the runs of collections that need it."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from wirebench_core.hookspecs import hookimpl

if TYPE_CHECKING:
    from wirebench_runner.hookspecs import CollectionFormat


@hookimpl
def wirebench_collection_formats() -> "Iterable[CollectionFormat]":
    from wirebench_runner.hookspecs import CollectionFormat
    from wirebench_scripts.bruno import plan as bruno
    from wirebench_scripts.postman import plan as postman

    return [
        CollectionFormat("bruno", bruno.open_collection),
        CollectionFormat("postman", postman.open_collection),
    ]
