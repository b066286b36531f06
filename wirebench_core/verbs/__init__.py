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
    from wirebench_core.verbs import (
        call,
        describe,
        environments,
        generate,
        history,
        importing,
        init,
        lint,
        operations,
        plugins,
        query,
        save,
        schemas,
        send,
        snapshot,
        validate,
    )

    return (
        init.init,
        plugins.plugins,
        schemas.schemas,
        importing.import_contract,
        lint.lint,
        environments.list_environments,
        environments.set_environment,
        operations.operations,
        describe.describe,
        generate.generate,
        call.call,
        send.send,
        validate.validate,
        query.query,
        history.list_entries,
        history.show_entry,
        history.diff_entries,
        history.prune,
        save.save,
        snapshot.save,
        snapshot.update,
        snapshot.show,
        snapshot.compare,
        snapshot.ignore,
        snapshot.delete,
    )
