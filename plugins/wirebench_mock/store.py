"""The records of a stateful mock, in memory."""

from collections import Counter

from wirebench_core import limits
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_mock.shapes import Place

MAX_RECORDS = 10_000
"""Of one mock. A record that was deleted counts, if the mock has to remember that it was."""

MAX_BYTES = 16 * limits.MIB
"""Of one mock's records and their keys, as JSON."""


class StoreFullError(Exception):
    pass


class Store:
    """A record that is None was deleted."""

    def __init__(self) -> None:
        self._collections: dict[Place, dict[str, JsonObject | None]] = {}
        self._sizes: dict[Place, int] = {}
        self._bytes = 0
        self._numbers: Counter[Place] = Counter()
        self._forgettable: dict[Place, None] = {}
        """Deleted records that are kept only to answer 404 for what was under them."""

    def records(self, collection: Place) -> dict[str, JsonObject | None]:
        """By key, in the order of their creation."""
        return self._collections.get(collection, {})

    def next_number(self, collection: Place) -> int:
        """Like a table's, the numbers run on across the parents of a collection."""
        self._numbers[collection[-1:]] += 1
        return self._numbers[collection[-1:]]

    def is_under_deleted(self, collection: Place) -> bool:
        return any(
            self.records(collection[:at]).get(key, {}) is None for at, key in enumerate(collection)
        )

    def put(self, collection: Place, key: str, record: JsonObject | None) -> None:
        address = (*collection, key)
        size, before = len(jsontext.encode([address, record])), self._sizes.get(address, 0)
        if not before and (len(self._sizes) >= MAX_RECORDS or self._bytes + size > MAX_BYTES):
            self._forget_deleted()
        is_full = not before and len(self._sizes) >= MAX_RECORDS
        if is_full or self._bytes + size - before > MAX_BYTES:
            raise StoreFullError
        self._collections.setdefault(collection, {})[key] = record
        self._sizes[address] = size
        self._bytes += size - before

    def delete(self, collection: Place, key: str, *, must_remember: bool) -> None:
        """Delete a record with all that is under it."""
        address = (*collection, key)
        self.put(collection, key, None)
        if not must_remember:
            self._forgettable[address] = None
        for under in [name for name in self._collections if name[: len(address)] == address]:
            for inner in list(self._collections[under]):
                self._drop((*under, inner))

    def _forget_deleted(self) -> None:
        for address in self._forgettable:
            if self.records(address[:-1]).get(address[-1], {}) is None:
                self._drop(address)
        self._forgettable.clear()

    def _drop(self, address: Place) -> None:
        records = self._collections[address[:-1]]
        del records[address[-1]]
        self._bytes -= self._sizes.pop(address)
        if not records:
            del self._collections[address[:-1]]
