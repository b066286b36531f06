"""One tool call under way, in its thread. Through it a verb asks the person, and reports."""

import asyncio
import base64
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from wirebench_core.errors import RefusedError
from wirebench_core.model.caller import caller
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.deadline import cancellation, pause
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_mcp.toolset import Toolset

ANSWER_SECONDS = 600
"""How long a person may take over a question."""

_VALUE_CHARACTERS = 300
_ARGUMENT_CHARACTERS = 4000
_POLL_SECONDS = 0.1


class Question(NamedTuple):
    text: str
    answer: Future[bool | None]
    """Whether the person said yes; None if the client cannot ask."""


class ToolCall:
    """Implements `Caller`. Make it on the event loop, and `run` it in a thread."""

    def __init__(self, toolset: Toolset, name: str, arguments: JsonObject) -> None:
        self._toolset = toolset
        self.name, self.arguments = name, arguments
        self.started = time.monotonic()
        self.cancelled = threading.Event()
        self._activity = f"Running {name}"
        self._loop = asyncio.get_running_loop()
        self._approved: set[str] = set()
        self._images: list[JsonObject] = []

    def run(self) -> JsonObject:
        """The result in its wire form, which the SDK checks as it would a model."""
        cancellation.set(self.cancelled)
        caller.set(self)
        output = self._toolset.call(self.name, self.arguments)
        content = [{"type": "text", "text": output.text}, *self._images]
        return {"content": content, "isError": output.is_error, "resultType": "complete"}

    @cached_property
    def questions(self) -> asyncio.Queue[Question]:
        """Use it only on the event loop."""
        return asyncio.Queue()

    @property
    def activity(self) -> str:
        return self._toolset.bench.console.clean(self._activity)

    def approve(self, action: str, *, once: bool) -> None:
        if action in self._approved:
            return
        question = Question(self._worded(action), Future())
        self._loop.call_soon_threadsafe(lambda: self.questions.put_nowait(question))
        answer = self._wait_for(question)
        if answer is None:
            raise RefusedError(
                "approval-unavailable",
                "The server runs with --ask, so the person must approve this, and the client "
                "cannot ask them (it lacks elicitation). Use another client, or drop --ask.",
            )
        if not answer:
            raise RefusedError(
                "approval-declined", "The person did not approve this. Ask them before you retry."
            )
        if once:
            self._approved.add(action)

    def report(self, activity: str) -> None:
        self._activity = activity

    def show(self, content_type: str, image: bytes) -> None:
        data = base64.b64encode(image).decode()
        self._images = [{"type": "image", "mimeType": content_type, "data": data}]

    def _wait_for(self, question: Question) -> bool | None:
        for _ in range(int(ANSWER_SECONDS / _POLL_SECONDS)):
            pause()
            with suppress(TimeoutError):
                return question.answer.result(_POLL_SECONDS)
        return False

    def _worded(self, action: str) -> str:
        """Long values are cut one by one, so that none can push another out of sight."""
        bench = self._toolset.bench
        masked = bench.masker().value(self.arguments)
        shown = jsontext.map_scalars(
            masked, lambda value: _cut(value, _VALUE_CHARACTERS) if type(value) is str else value
        )
        asked = f"{self.name} {_cut(jsontext.dump(shown), _ARGUMENT_CHARACTERS)}"
        return bench.console.clean(f"May the agent {action}\n\n{asked}")


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}... ({len(text) - limit:,} more)"
