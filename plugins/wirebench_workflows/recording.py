"""A recording: one successful pass through a task, with no credential in it."""

import re
from typing import Literal

from wirebench_core.model.base import Record
from wirebench_core.toolbox.jsontext import JsonObject

DEFAULT_GOAL = "done"

CREDENTIAL = re.compile(r"<credential:[0-9A-Za-z]+>")
"""Stands for one credential throughout one recording, so that its flow can be traced."""


class Step(Record, frozen=True, kw_only=True):
    target: str
    operation: str
    arguments: JsonObject = {}
    unchecked: bool = False
    """The arguments were sent without a check against the contract."""
    outcome: str
    """The status, with the error's code if it has one."""
    ok: bool
    safe: bool = False
    reply: JsonObject
    """Its `headers` and `body`."""
    at: int = 0
    """When it was sent, in seconds since 1970."""
    pages: Literal["all", "first", "unread", "full"] | None = None
    """It joins pages, left some unread with or without a limit, or got all that it asked for."""

    @property
    def ref(self) -> str:
        return f"{self.target}/{self.operation}"


class Recording(Record, frozen=True, kw_only=True):
    id: str = ""
    goal: str = DEFAULT_GOAL
    inputs: JsonObject = {}
    steps: tuple[Step, ...]
    environment: str | None = None
    outdated: bool = False
    """The service has changed since. Only a driver's evidence keeps this."""
