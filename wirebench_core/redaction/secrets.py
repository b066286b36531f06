"""The secrets that this process knows by value."""

import threading

from wirebench_core.redaction import shapes
from wirebench_core.redaction.index import ValueIndex

KEPT = 2048
"""How many issued tokens are remembered at the least; they would otherwise grow without end."""


class Secrets:
    """Thread-safe, and its readers take no lock."""

    def __init__(self) -> None:
        self._permanent: set[str] = set()
        self._recent: dict[str, None] = {}
        self._lock = threading.Lock()
        self.index = ValueIndex()
        """All but the common ones, which no text is searched for."""
        self._configured = ValueIndex()

    def __contains__(self, value: str) -> bool:
        return value in self._permanent or value in self._recent

    def add(self, value: str, *, permanent: bool = False) -> None:
        """Remember a secret. When full, those that were last added longest ago are forgotten."""
        if value in self._permanent or not value.strip():
            return
        with self._lock:
            if value not in self:
                _add_to(self.index, value)
            self._recent.pop(value, None)
            if permanent:
                self._permanent.add(value)
                if shapes.is_distinctive(value):
                    self._configured.add(value)
            else:
                self._recent[value] = None
            if len(self._recent) >= 2 * KEPT:
                self._forget_the_older_half()

    def is_configured(self, text: str) -> bool:
        """Whether a text holds one of the user's own secrets, and not by chance."""
        return bool(self._configured.spans(text))

    def _forget_the_older_half(self) -> None:
        self._recent = dict.fromkeys(list(self._recent)[KEPT:])
        index = ValueIndex()
        for value in (*self._permanent, *self._recent):
            _add_to(index, value)
        self.index = index


def _add_to(index: ValueIndex, value: str) -> None:
    if not shapes.is_common(value):
        index.add(value, as_word=not shapes.is_distinctive(value))
