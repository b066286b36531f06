"""A target: a stateful system, other than a contract's operations, that a workflow can drive."""

from collections.abc import Callable
from typing import Protocol

from msgspec import Struct

from wirebench_core.toolbox.jsontext import Json, JsonObject

__all__ = ["Command", "Connection", "Reply", "Target"]


class Command(Struct, frozen=True):
    """One request to a target."""

    operation: str
    """What is asked for, with no id or other data in it, such as `subscribe`."""
    arguments: JsonObject = {}


class Reply(Struct, frozen=True, kw_only=True):
    """A target's answer to one command. The caller redacts it."""

    status: str
    """The kind of answer, with no id or other data in it, such as `250` or `subscribed`."""
    ok: bool
    body: Json = None
    headers: dict[str, str] = {}


class Connection(Protocol):
    """One conversation with a target. It lasts for one recording or one run."""

    def send(self, command: Command) -> Reply:
        """Send a command and wait, under a deadline, for its reply; else raise `SendError`."""

    def close(self) -> None: ...


class Target(Struct, frozen=True, kw_only=True):
    """An answer of `wirebench_targets`. Making one opens nothing.

    The caller applies --allow-send, --read-only, and --tools to the target's name.
    """

    name: str
    description: str
    connect: Callable[[str | None], Connection]
    """Takes the name of an environment that the caller may use. The project chooses the host."""
    read: Callable[[str, JsonObject], Command] = Command
    """Turns a step's `command` and `arguments`, as they were typed, into a command."""
    commands: tuple[str, ...] = ()
    """Its vocabulary, as it is shown to an agent."""
    safe: frozenset[str] = frozenset()
    """The operations that change nothing."""
    sandbox: bool = False
    """It lives in this process and changes nothing real, so it needs no environment."""
