"""The MCP front: each verb with a tool name, and each operation, becomes a tool."""

from collections.abc import Iterable
from typing import Any

from wirebench_core.hookspecs import hookimpl
from wirebench_core.model.verb import Verb


@hookimpl
def wirebench_verbs() -> Iterable[Verb[Any, Any]]:
    from wirebench_mcp.verb import mcp

    return (mcp,)
