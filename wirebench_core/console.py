"""Where a verb speaks while it works. All that it says is redacted, and cannot drive a terminal."""

import re
from typing import TextIO

from wirebench_core.redaction import Redactor

_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)")


def printable(text: str) -> str:
    """Spell out control characters, so that a server's text cannot move the cursor or recolour."""
    return _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)


class Console:
    """`out` is None where stdout is not for prose: under `--json`, MCP and the Python API."""

    def __init__(self, redactor: Redactor, out: TextIO | None, err: TextIO | None) -> None:
        self._redactor = redactor
        self.out = out
        self.err = err

    def clean(self, text: str) -> str:
        """For text that a verb writes to `out` itself, such as with colour."""
        return printable(self._redactor.text(text))

    def say(self, text: str = "") -> None:
        if self.out:
            print(self.clean(text), file=self.out, flush=True)

    def note(self, text: str) -> None:
        """Say something beside the output, on stderr."""
        if self.err:
            print(self.clean(text), file=self.err, flush=True)

    def warn(self, text: str) -> None:
        self.note(f"warning: {text}")
