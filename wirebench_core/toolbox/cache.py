"""Things that are made once, shared between threads, and closed together."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

_Made = TypeVar("_Made")


class Cache:
    def __init__(self, sharing: "Cache | None" = None) -> None:
        """Caches whose values are made from each other must share one lock, or could deadlock."""
        self._made: dict[Hashable, Any] = {}
        self._lock: threading.RLock = sharing._lock if sharing else threading.RLock()

    def once(self, key: Hashable, make: Callable[[], _Made]) -> _Made:
        if key not in self._made:
            with self._lock:
                if key not in self._made:
                    self._made[key] = make()
        made: _Made = self._made[key]
        return made

    def __contains__(self, key: Hashable) -> bool:
        return key in self._made

    def close(self) -> None:
        """Close each thing that has a `close`, the newest first."""
        while self._made:
            _, made = self._made.popitem()
            if hasattr(made, "close"):
                made.close()
