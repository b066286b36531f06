"""`check`: tests a service against its contract, with cases that are made from the contract."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from wirebench_core.hookspecs import hookimpl

if TYPE_CHECKING:
    from wirebench_core.model.checks import Assertion
    from wirebench_core.model.verb import Verb


@hookimpl
def wirebench_verbs() -> "Iterable[Verb[Any, Any]]":
    from wirebench_check.verb import check

    return (check,)


@hookimpl
def wirebench_assertions() -> "Iterable[type[Assertion]]":
    from wirebench_check.symptoms import Conformance

    return (Conformance,)
