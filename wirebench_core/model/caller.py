"""What a front can do for a verb while it runs: ask the person, tell of progress, show an image."""

from contextvars import ContextVar
from typing import Protocol

__all__ = ["Caller", "caller"]


class Caller(Protocol):
    def approve(self, action: str, *, once: bool) -> None:
        """Return if the person allows the action, and else raise a `RefusedError`.

        With `once`, a yes holds for the same action until the verb ends.
        """

    def report(self, activity: str) -> None:
        """Say what is under way."""

    def show(self, content_type: str, image: bytes) -> None:
        """Add an image to the verb's result."""


caller: ContextVar[Caller | None] = ContextVar("caller", default=None)
"""A front sets this around a verb. A verb that starts threads must copy its context to them."""
