"""What must be true of a run for it to take a way."""

from wirebench_core.model.base import Record
from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows.machine.memory import Memory
from wirebench_workflows.machine.sources import Source
from wirebench_workflows.machine.values import ABSENT


class Condition(Record, frozen=True, kw_only=True, forbid_unknown_fields=True):
    value: Source
    among: tuple[Json, ...]
    """Null stands for an absent value too."""

    def holds(self, memory: Memory) -> bool:
        value = self.value.read(memory)
        return (None if value is ABSENT else value) in self.among


def all_hold(conditions: tuple[Condition, ...], memory: Memory) -> bool:
    return all(condition.holds(memory) for condition in conditions)
