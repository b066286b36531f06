"""The everyday commands that the kernel can live without: browsing, History and goldens."""

from collections.abc import Iterable
from typing import Any

from wirebench_core.hookspecs import hookimpl
from wirebench_core.model.verb import Verb


@hookimpl
def wirebench_verbs() -> Iterable[Verb[Any, Any]]:
    from wirebench_commands import (
        assertions,
        describe,
        environments,
        history,
        operations,
        query,
        save,
        setup,
        snapshot,
        varying,
    )

    browsing = (setup, environments, operations, describe, query, history)
    modules = (*browsing, save, assertions, snapshot, varying)
    return [verb for module in modules for verb in vars(module).values() if isinstance(verb, Verb)]
