"""Regression suites: `run` with its sequences, data files and reports, and `secrets list`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from wirebench_core.hookspecs import hookimpl

if TYPE_CHECKING:
    from wirebench_core.model.verb import Verb


@hookimpl
def wirebench_verbs() -> "Iterable[Verb[Any, Any]]":
    from wirebench_runner import verbs

    return verbs.run, verbs.list_secrets, verbs.list_tests, verbs.run_test


@hookimpl
def wirebench_file_types() -> dict[str, type]:
    from wirebench_runner.sequences.files import SequenceFile

    return {"sequence": SequenceFile}
