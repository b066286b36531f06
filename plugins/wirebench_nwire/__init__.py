"""Inspect and drive a running app through its `/_nwire` surface.

`client` reads a surface for the tools, `serving` is a surface, and `asgi` gives one to an app.
"""

from typing import TYPE_CHECKING

from wirebench_core.hookspecs import hookimpl

if TYPE_CHECKING:
    from starlette.types import ASGIApp

    from wirebench_core.model.mocking import Inspected, Inspector


@hookimpl
def wirebench_inspect(app: "ASGIApp", server: "Inspected") -> "Inspector":
    from wirebench_nwire.serving.mocks import inspector

    return inspector(app, server)
