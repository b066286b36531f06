"""Where a verb speaks while it works. All that it says is redacted, and cannot drive a terminal."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from wirebench_core.redaction import Redactor
from wirebench_core.toolbox.controls import escape_text

__all__ = ["Console", "ProgressLine", "is_terminal", "printable"]

_TICK_SECONDS = 0.5
_WARNINGS_KEPT = 200


def printable(text: str) -> str:
    """Escape a text so that it cannot move the cursor, recolour, or command a CI runner."""
    return escape_text(text)


def is_terminal(stream: TextIO | None) -> bool:
    """Whether a line written there can be wiped again."""
    return bool(stream and stream.isatty()) and os.environ.get("TERM") != "dumb"


class ProgressLine:
    """The last line of a terminal, which each write replaces. Other streams get no such line."""

    def __init__(self, stream: TextIO | None) -> None:
        self._is_live = is_terminal(stream)
        self._shown = ""

    def update(self, progress: str, above: str = "") -> str:
        """The text to write: it wipes the line, prints `above`, and then shows `progress`."""
        wipe = f"\r{' ' * len(self._shown)}\r" if self._shown else ""
        self._shown = progress if self._is_live else ""
        return wipe + above + self._shown


class Console:
    """`out` is None where stdout is not for prose: under `--json`, MCP and the Python API."""

    def __init__(self, redactor: Redactor, out: TextIO | None, err: TextIO | None) -> None:
        self._redactor = redactor
        self.out = out
        self.err = err
        self.warnings: dict[str, None] = {}
        """The latest warnings, in order and not yet redacted, for a report to repeat."""
        self._progress = ProgressLine(err)
        self._lock = threading.Lock()

    def clean(self, text: str) -> str:
        """For text that a verb writes to `out` itself, such as with colour."""
        return printable(self._redactor.text(text))

    def say(self, text: str = "") -> None:
        if self.out:
            print(self.clean(text), file=self.out, flush=True)

    def note(self, text: str) -> None:
        """Say something beside the output, on stderr."""
        self._write_beside("", above=f"{self.clean(text)}\n")

    def warn(self, text: str) -> None:
        with self._lock:
            self.warnings[text] = None
            if len(self.warnings) > _WARNINGS_KEPT:
                del self.warnings[next(iter(self.warnings))]
        self.note(f"warning: {text}")

    @contextmanager
    def working(self, task: str) -> Iterator[None]:
        """On a terminal, name a task and count its seconds. A quick one shows nothing."""
        if not (self.out and is_terminal(self.err)):
            yield
            return
        started, done = time.monotonic(), threading.Event()

        def tick() -> None:
            while not done.wait(_TICK_SECONDS):
                self._write_beside(f"{self.clean(task)}... {time.monotonic() - started:.0f} s")

        ticker = threading.Thread(target=tick, daemon=True)
        ticker.start()
        try:
            yield
        finally:
            done.set()
            ticker.join()
            self._write_beside("")

    def _write_beside(self, progress: str, above: str = "") -> None:
        if self.out:
            with suppress(OSError):  # Whoever wrote it meets the error too.
                self.out.flush()  # A log of both streams keeps their order.
        if self.err:
            with self._lock:
                print(self._progress.update(progress, above), end="", file=self.err, flush=True)
