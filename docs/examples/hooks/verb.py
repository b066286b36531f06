"""The command `wirebench count`, which is also the MCP tool `count`."""

from typing import Annotated

from wirebench_core.hookspecs import hookimpl
from wirebench_core.model.verb import Input, Result, about, verb


class CountInput(Input, frozen=True, kw_only=True):
    under: Annotated[str, about("The start of their paths.", positional=True)] = ""


class Counted(Result, frozen=True, kw_only=True):
    requests: int


@verb("count", tool="count", example="wirebench count Shop/orders")
def count(bench, arguments: CountInput) -> Counted:
    """Count the saved requests."""
    paths = [request.path for request in bench.project.requests()]
    return Counted(requests=sum(path.startswith(arguments.under) for path in paths))


@hookimpl
def wirebench_verbs():
    return [count]
