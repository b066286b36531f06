"""What the caller may do. The terminal and the Python API have no gates; an agent has these."""

from msgspec import Struct

from wirebench_core import limits
from wirebench_core.errors import RefusedError
from wirebench_core.model.verb import Gate


class Gates(Struct, frozen=True, kw_only=True):
    agent: bool = False
    """The caller is a model: no protected environment unless it is named, no terminal field."""
    send: bool = True
    write: bool = True
    read_only: bool = False
    environments: tuple[str, ...] | None = None
    """The only environments that a send may use."""
    tools: tuple[str, ...] | None = None
    """The operations that may be called: containers, `CONTAINER/TAG`, or globs over tool names."""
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

    def require_safe(self, safe: bool, what: str) -> None:
        if self.read_only and not safe:
            raise RefusedError(
                "read-only",
                f"{what} may change data, and the server runs with --read-only. "
                "Restart it without that flag to allow this.",
            )
