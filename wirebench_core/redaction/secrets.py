"""The values that this process masks wherever they stand."""

import threading

from wirebench_core.redaction.forms import Forms

SHORTEST_ECHO = 8
"""A shorter value turns up by chance, so outside its own exchange it must be a whole word."""

KEPT = 512
"""How many fetched tokens are remembered at the least; they would otherwise grow without end."""


class Secrets:
    """Thread-safe, and its readers take no lock."""

    def __init__(self) -> None:
        self._lasting: dict[tuple[str, bool], None] = {}
        self._recent: dict[tuple[str, bool], None] = {}
        self._lock = threading.Lock()
        self.forms = Forms()

    def add(self, value: str, *, for_good: bool = False, as_word: bool = False) -> None:
        """Remember a secret. When full, those that were last added longest ago are forgotten."""
        secret = (value, as_word)
        if secret in self._lasting or not value.strip():
            return
        with self._lock:
            if secret in self._recent:
                del self._recent[secret]
            else:
                self.forms.add(value, as_word=as_word)
            (self._lasting if for_good else self._recent)[secret] = None
            if len(self._recent) >= 2 * KEPT:
                self._forget_the_older_half()

    def was_fetched(self, value: str) -> bool:
        """Whether it is known only because a service issued it."""
        return (value, False) in self._recent and (value, False) not in self._lasting

    def _forget_the_older_half(self) -> None:
        self._recent = dict.fromkeys(list(self._recent)[KEPT:])
        forms = Forms()
        for value, as_word in (*self._lasting, *self._recent):
            forms.add(value, as_word=as_word)
        self.forms = forms
