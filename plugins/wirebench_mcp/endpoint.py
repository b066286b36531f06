"""The port and the token of the HTTP transport."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from wirebench_core.errors import UsageError
from wirebench_core.toolbox import loopback
from wirebench_core.workbench import Workbench

PATH = "/mcp"
TOKEN_VARIABLE = "WIREBENCH_MCP_TOKEN"
_SHORTEST_TOKEN = 16


class Endpoint(NamedTuple):
    listener: socket.socket
    token: str
    token_is_new: bool


@contextmanager
def listen(port: int) -> Iterator[Endpoint]:
    """Take the port, and read the token or make one."""
    if port == 80 or not 1 <= port <= 65535:
        raise UsageError(
            "invalid-input", f"--http takes a port from 1 to 65535 other than 80, not {port}."
        )
    token = os.environ.get(TOKEN_VARIABLE)
    if token and (len(token) < _SHORTEST_TOKEN or any(map(str.isspace, token))):
        raise UsageError(
            "invalid-token",
            f"{TOKEN_VARIABLE} must have at least {_SHORTEST_TOKEN} characters, and no spaces. "
            "Set another, or unset it to have one made.",
        )
    with loopback.listen(port) as listener:
        yield Endpoint(listener, token or loopback.new_token(), token_is_new=not token)


def announce(endpoint: Endpoint, bench: Workbench) -> None:
    """Say where the server is. A new token is shown this once, and masked ever after."""
    lines = [f"Serving MCP on {loopback.url_of(endpoint.listener)}{PATH}"]
    if endpoint.token_is_new:
        lines.append(f"Authorization: Bearer {endpoint.token}")
    bench.console.note("\n".join(lines))
    bench.redactor.conceal(endpoint.token, permanent=True)
