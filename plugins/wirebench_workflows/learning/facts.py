"""Lists the facts that a choice may depend on."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows import names
from wirebench_workflows.machine import values
from wirebench_workflows.machine.memory import Memory
from wirebench_workflows.machine.sources import (
    Compared,
    Count,
    Input,
    Item,
    More,
    Pick,
    Present,
    Source,
    StepReply,
    StepRequest,
    Stored,
)


class Tier(IntEnum):
    """The kinds of fact, likeliest first."""

    LATEST = 0
    """The reply that has just come, or the item that has just been taken."""
    TASK = 1
    """The inputs, and the current item of each loop."""
    EARLIER = 2
    COMPARISON = 3
    NUMBER = 4


class Case(NamedTuple):
    """A choice that a recording made, and what was known at the time."""

    memory: Memory
    choice: object


def of_tier(tier: Tier, latest: Stored | None, memory: Memory) -> Iterator[Source]:
    """The facts of a tier. For `Tier.NUMBER`, the numbers that are yet to get a bound."""
    if tier == Tier.COMPARISON:
        yield from _comparisons(memory, latest)
    elif tier == Tier.NUMBER:
        yield from _quantities(memory, latest)
    else:
        for root in roots_of(tier, latest, memory):
            yield from field_facts(root, memory)
    if tier == Tier.EARLIER:
        yield from (More(loop=name) for name in memory.loops)
        yield from _searches(memory)


def roots_of(tier: Tier, latest: Stored | None, memory: Memory) -> list[Stored]:
    """The sources of the documents in which a tier's facts are looked for."""
    if tier == Tier.LATEST:
        return [latest] if latest else []
    if tier == Tier.TASK:
        roots: list[Stored] = [*(Item(loop=name) for name in memory.cursors), Input()]
    else:
        roots = [StepReply(step=step) for step in reversed(memory.replies)]
    return [root for root in roots if root != latest]


def field_facts(root: Stored, memory: Memory) -> Iterator[Source]:
    """The facts in a document: whether each field is filled, and values that could name a state."""
    document = root.root(memory)
    if document is values.ABSENT:
        return
    for path, value in values.fields(document):
        if path == "/headers":
            continue
        field = root.at(path)
        named_state = names.is_state_field(path) and isinstance(value, str | int)
        if named_state or names.is_plain(value):
            yield field
        yield Present(of=field)
        parent = path.rpartition("/")[0]
        if parent not in ("", "/body", "/headers"):
            yield Present(of=root.at(parent))


def _searches(memory: Memory) -> Iterator[Source]:
    """The facts that say whether a list in a reply has an item that one of the inputs names."""
    wanted = {values.identity(value): path for path, value in values.fields(memory.inputs)}
    for step in memory.replies:
        for path, items in values.fields(StepReply(step=step).read(memory)):
            for item in items if isinstance(items, list) else ():
                for by, value in values.fields(item):
                    if names.is_distinctive(value) and (key := wanted.get(values.text_of(value))):
                        whole = StepReply(step=step, path=path)
                        yield Present(of=Pick(of=whole, by=by, equals=Input(path=key)))


def _comparisons(memory: Memory, latest: Stored | None) -> Iterator[Source]:
    """The facts that compare paging progress with its limit, or a number with an input."""
    for step in reversed(memory.replies):
        yield from _paging(StepReply(step=step), memory)
    task = roots_of(Tier.TASK, None, memory)
    task_numbers = [number for root in task for number in _numbers(root, memory)]
    for root in roots_of(Tier.LATEST, latest, memory) + roots_of(Tier.EARLIER, latest, memory):
        for left in _numbers(root, memory):
            yield from (Compared(of=left, to=right) for right in task_numbers if right != left)


def _paging(reply: StepReply, memory: Memory) -> Iterator[Source]:
    numbers = [*_numbers(reply, memory), *_numbers(StepRequest(step=reply.step), memory)]
    roles = {number: names.paging_role(number.path) for number in numbers}
    lists = [path for path, value in values.fields(reply.read(memory)) if type(value) is list]
    pages_read = [number for number in numbers if roles[number] == "page"]
    progress: dict[str, list[Source]] = {
        "pages": [*pages_read, Count(of=reply.across(""))],
        "total": [Count(of=reply.across(f"{path}/*")) for path in lists],
        "size": [Count(of=reply.at(path)) for path in lists],
    }
    for role, lefts in progress.items():
        bounds = [number for number in numbers if roles[number] == role]
        yield from (Compared(of=left, to=bound) for left in lefts for bound in bounds)


def _quantities(memory: Memory, latest: Stored | None) -> Iterator[Source]:
    """The numbers that may have one special value, such as none left, or cross a threshold."""
    for tier in (Tier.LATEST, Tier.TASK, Tier.EARLIER):
        for root in roots_of(tier, latest, memory):
            yield from _numbers(root, memory)
            if isinstance(root, StepReply):
                fields = values.fields(root.read(memory))
                yield from (Count(of=root.at(at)) for at, value in fields if type(value) is list)


def readings(source: Source, cases: Sequence[Case]) -> list[Json]:
    return [values.or_null(source.read(case.memory)) for case in cases]


def _numbers(root: Stored, memory: Memory) -> list[Stored]:
    return [
        root.at(path)
        for path, value in values.fields(root.root(memory))
        if values.number_of(value) is not None and "id" not in names.key_words(path)
    ]
