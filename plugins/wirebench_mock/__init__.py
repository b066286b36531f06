"""`wirebench mock`: the project's contracts as servers. What is on the wire is each protocol's."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from wirebench_core.hookspecs import hookimpl

if TYPE_CHECKING:
    from wirebench_core.model.verb import Verb


@hookimpl
def wirebench_verbs() -> "Iterable[Verb[Any, Any]]":
    from wirebench_mock.verbs import check, mock, record

    return [mock, record, check]


@hookimpl
def wirebench_file_types() -> dict[str, type]:
    from wirebench_mock.files import MockFile, OperationFile, ResponseFile

    return {"mock": MockFile, "mock-operation": OperationFile, "mock-response": ResponseFile}
