"""What the caller may do. An agent has all of these gates; a person has few."""

from pathlib import Path

from msgspec import Struct

from wirebench_core import limits
from wirebench_core.errors import RefusedError
from wirebench_core.model.caller import caller
from wirebench_core.model.verb import Gate

__all__ = ["Gates"]


class Gates(Struct, frozen=True, kw_only=True):
    agent: bool = False
    """The caller is a model. It names few files, and no protected environment unless allowed."""
    terminal_fields: bool = True
    """The caller may set the fields that are `only="terminal"`. An agent never may."""
    send: bool = True
    write: bool = True
    read_only: bool = False
    ask: bool = False
    """A person approves each write, and each use of a protected environment."""
    environments: tuple[str, ...] | None = None
    """The only environments that a send may use."""
    tools: tuple[str, ...] | None = None
    """The operations that may be sent: containers, `CONTAINER/TAG`, or globs over tool names."""
    files: tuple[Path, ...] = ()
    """The real paths of the folders that an agent may read besides the usual ones."""
    allow_env: tuple[str, ...] = ()
    """The process variables that the project may read, besides those in WIREBENCH_ALLOW_ENV."""
    secret_sources: str | None = None
    """Which of a workspace's may run: `any`, or those with this hash. `none` passes them over."""
    max_result: int = limits.RESULT_CHARACTERS

    def require(self, gate: Gate | None) -> None:
        if gate == "send" and not self.send:
            raise RefusedError(
                "send-not-allowed", "Sending is off. Restart the server with --allow-send."
            )
        if gate == "write" and not self.write:
            raise RefusedError(
                "write-not-allowed", "Writing is off. Restart the server with --allow-write."
            )
        if gate == "write":
            self.approve("write to the project or to a file?", once=True)

    def approve(self, action: str, *, once: bool = False) -> None:
        """Under `ask`, go on only if the person allows it. `action` ends "May the agent"."""
        if not self.ask:
            return
        if (front := caller.get()) is None:
            raise RefusedError(
                "approval-unavailable",
                "The server runs with --ask, and this part of it cannot reach the person. "
                "Run it at the terminal.",
            )
        front.approve(action, once=once)

    def require_safe(self, safe: bool, what: str) -> None:
        if self.read_only and not safe:
            raise RefusedError(
                "read-only",
                f"{what} may change data, and the server runs with --read-only. "
                "Restart it without that flag to allow this.",
            )
