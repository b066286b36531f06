"""The secrets that this process knows by value."""

import threading

from wirebench_core.redaction import shapes
from wirebench_core.redaction.index import ValueIndex


class Secrets:
    """None is ever forgotten. Thread-safe, and its readers take no lock."""

    def __init__(self) -> None:
        self._common: set[str] = set()
        self._lock = threading.Lock()
        self.index = ValueIndex()
        """All but the common ones, which no text is searched for."""
        self._configured = ValueIndex()
        self._permanent: set[str] = set()
        self.used: list[str] = []
        """The user's own that were read for a request or a script, each once."""

    def __contains__(self, value: str) -> bool:
        return value in self._common or value in self.index

    def add(self, value: str, *, permanent: bool = False) -> None:
        """`permanent` marks one of the user's own, as against one that a service issued."""
        if value in self._permanent or not value.strip():
            return
        with self._lock:
            if shapes.is_common(value):
                self._common.add(value)
            else:
                self.index.add(value, as_word=not shapes.is_distinctive(value))
            if permanent and value not in self._permanent:
                self.used.append(value)
                self._permanent.add(value)
                if shapes.is_distinctive(value):
                    self._configured.add(value)

    def preload(self, value: str) -> None:
        """Know one of the user's own before anything has read it."""
        self.add(value)
        if shapes.is_distinctive(value):
            self._configured.add(value)

    def is_configured(self, text: str) -> bool:
        """Whether a text holds one of the user's own secrets, and not by chance."""
        return bool(self._configured.spans(text))
