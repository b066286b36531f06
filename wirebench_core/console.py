"""Where a verb speaks while it works. All that it says is redacted, and cannot drive a terminal."""

import os
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from wirebench_core.redaction import Redactor

_TICK_SECONDS = 0.5
_WARNINGS_KEPT = 200
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)")


def printable(text: str) -> str:
    """Spell out control characters, so that a server's text cannot move the cursor or recolour."""
    return _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)


def is_terminal(stream: TextIO | None) -> bool:
    """Whether a line written there can be wiped again."""
    return bool(stream and stream.isatty()) and os.environ.get("TERM") != "dumb"


class Console:
    """`out` is None where stdout is not for prose: under `--json`, MCP and the Python API."""

    def __init__(self, redactor: Redactor, out: TextIO | None, err: TextIO | None) -> None:
        self._redactor = redactor
        self.out = out
        self.err = err
        self.warnings: dict[str, None] = {}
        """The latest warnings, in order and not yet redacted, for a report to repeat."""
        self._progress = ""
        self._lock = threading.RLock()

    def clean(self, text: str) -> str:
        """For text that a verb writes to `out` itself, such as with colour."""
        return printable(self._redactor.text(text))

    def say(self, text: str = "") -> None:
        if self.out:
            print(self.clean(text), file=self.out, flush=True)

    def note(self, text: str) -> None:
        """Say something beside the output, on stderr."""
        if self.err:
            with self._lock:
                self._show_progress("")
                print(self.clean(text), file=self.err, flush=True)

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
                self._show_progress(f"{self.clean(task)}... {time.monotonic() - started:.0f} s")

        ticker = threading.Thread(target=tick, daemon=True)
        ticker.start()
        try:
            yield
        finally:
            done.set()
            ticker.join()
            self._show_progress("")

    def _show_progress(self, line: str) -> None:
        with self._lock:
            if self._progress or line:
                wipe = f"\r{' ' * len(self._progress)}\r"
                print(wipe + line, end="", file=self.err, flush=True)
                self._progress = line
