"""Inspect and drive a running app through its `/_nwire` surface.

`client` reads a surface for the tools, `serving` is a surface, and `asgi` gives one to an app.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from wirebench_core.hookspecs import hookimpl

if TYPE_CHECKING:
    from starlette.types import ASGIApp

    from wirebench_core.model.mocking import Inspected, Inspector
    from wirebench_core.model.verb import Verb


@hookimpl
def wirebench_verbs() -> "Iterable[Verb[Any, Any]]":
    from wirebench_nwire.client.verbs import VERBS

    return VERBS


@hookimpl
def wirebench_inspect(app: "ASGIApp", server: "Inspected") -> "Inspector":
    from wirebench_nwire.serving.mocks import inspector

    return inspector(app, server)
