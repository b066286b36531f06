"""The kernel's own verbs, assertions and auth. They register as any plugin's do."""

from collections.abc import Iterable
from typing import Any

from wirebench_core.hookspecs import hookimpl
from wirebench_core.model.auth import Auth, Inherit, NoAuth
from wirebench_core.model.checks import Assertion
from wirebench_core.model.verb import Verb


@hookimpl
def wirebench_assertions() -> Iterable[type[Assertion]]:
    from wirebench_core.checking.assertions import BUILT_IN

    return BUILT_IN


@hookimpl
def wirebench_auth_schemes() -> Iterable[type[Auth]]:
    return Inherit, NoAuth


@hookimpl
def wirebench_verbs() -> Iterable[Verb[Any, Any]]:
    from wirebench_core.verbs import call, generate, importing, plugins, send, validate

    of_hooks = (
        importing.import_contract,
        generate.generate,
        call.call,
        send.send,
        validate.validate,
    )
    return (*of_hooks, plugins.plugins)
