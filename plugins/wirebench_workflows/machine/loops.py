"""A loop over a list, the entries of an object, or a number of rounds."""

from wirebench_core.model.base import Record
from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows.machine.conditions import Condition, all_hold
from wirebench_workflows.machine.memory import Cursor, Memory, UnseenError
from wirebench_workflows.machine.sources import Reply, Stored

MOST_ROUNDS = 100_000


class Loop(Record, frozen=True, kw_only=True, forbid_unknown_fields=True):
    over: Stored
    take: tuple[Condition, ...] = ()
    skip: tuple[Condition, ...] = ()
    """What marks an item that the recordings passed over. One that fits neither is unseen."""

    def cursor(self, name: str, memory: Memory) -> Cursor:
        """The loop's place in its list as the list is now; -1 before the first item."""
        root = self.over.root(memory)
        cursor = memory.cursors.get(name)
        if cursor and cursor.root is root:
            return cursor
        grown = isinstance(self.over, Reply) and self.over.nth == "all"
        position = cursor.position if cursor and grown else -1
        return Cursor(root, items_of(self.over.read(memory)), position)

    def upcoming(self, name: str, memory: Memory) -> Cursor | None:
        """The loop's place after its next move; None if it has no more items."""
        cursor = self.cursor(name, memory)
        for position in range(cursor.position + 1, len(cursor.items)):
            if self._takes(name, memory.holding(cursor.items[position])):
                return Cursor(cursor.root, cursor.items, position)
        return None

    def _takes(self, name: str, memory: Memory) -> bool:
        if all_hold(self.take, memory):
            return True
        if self.skip and all_hold(self.skip, memory):
            return False
        raise UnseenError(
            "unseen-item", f"No recording shows whether '{name}' takes the item {memory.element}."
        )


def items_of(value: Json) -> list[Json]:
    if isinstance(value, dict):
        return [{"key": key, "value": inner} for key, inner in value.items()]
    if type(value) is int:
        return list(range(min(value, MOST_ROUNDS)))
    return value if isinstance(value, list) else []
