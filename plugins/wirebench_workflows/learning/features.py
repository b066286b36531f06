"""The facts that a choice between two ways on may depend on, likeliest first."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows import names
from wirebench_workflows.learning.candidates import across_replies
from wirebench_workflows.learning.places import moved
from wirebench_workflows.machine import values
from wirebench_workflows.machine.memory import Memory
from wirebench_workflows.machine.sources import (
    Compared,
    Constant,
    Count,
    Input,
    Item,
    Pick,
    Present,
    Reply,
    Request,
    Source,
    Stored,
)


class Tier(IntEnum):
    FRESH = 0
    """The reply that has just come, or the item that has just been taken."""
    TASK = 1
    EARLIER = 2
    COMPARISON = 3
    NUMBER = 4


class Case(NamedTuple):
    """One moment at which a choice was made."""

    memory: Memory
    choice: object


def roots_of(tier: Tier, fresh: Stored | None, memory: Memory) -> list[Stored]:
    if tier == Tier.FRESH:
        return [fresh] if fresh else []
    if tier == Tier.TASK:
        roots: list[Stored] = [*(Item(loop=name) for name in memory.cursors), Input()]
    else:
        roots = [Reply(step=step) for step in reversed(memory.replies)]
    return [root for root in roots if root != fresh]


def facts(root: Stored, memory: Memory) -> Iterator[Source]:
    """Each field's value where it could name a state, and whether the field is filled."""
    document = root.root(memory)
    if document is values.ABSENT:
        return
    for path, value in values.fields(document):
        if path == "/headers":
            continue
        field = moved(root, path)
        named_state = names.tells_state(path) and isinstance(value, str | int)
        if named_state or names.is_plain(value):
            yield field
        yield Present(of=field)
        parent = path.rpartition("/")[0]
        if parent not in ("", "/body", "/headers"):
            yield Present(of=moved(root, parent))


def searches(memory: Memory) -> Iterator[Source]:
    """Whether a reply's list has an item that one of the inputs names."""
    wanted = {values.identity(value): path for path, value in values.fields(memory.inputs)}
    for step in memory.replies:
        for path, items in values.fields(Reply(step=step).read(memory)):
            for item in items if isinstance(items, list) else ():
                for by, value in values.fields(item):
                    if names.is_distinctive(value) and (key := wanted.get(values.text_of(value))):
                        whole = Reply(step=step, path=path)
                        yield Present(of=Pick(of=whole, by=by, equals=Input(path=key)))


def comparisons(memory: Memory, fresh: Stored | None) -> Iterator[Source]:
    """How far paging has come against its bound, and a number against one of the task's own."""
    for step in reversed(memory.replies):
        yield from _paging(Reply(step=step), memory)
    task = roots_of(Tier.TASK, None, memory)
    given = [each for root in task for each in _numbers(root, memory)]
    for root in roots_of(Tier.FRESH, fresh, memory) + roots_of(Tier.EARLIER, fresh, memory):
        for left in _numbers(root, memory):
            yield from (Compared(of=left, to=right) for right in given if right != left)


def _paging(reply: Reply, memory: Memory) -> Iterator[Source]:
    numbers = [*_numbers(reply, memory), *_numbers(Request(step=reply.step), memory)]
    roles = {each: names.paging_role(each.path) for each in numbers}
    lists = [path for path, value in values.fields(reply.read(memory)) if type(value) is list]
    pages_read = [each for each in numbers if roles[each] == "page"]
    progress: dict[str, list[Source]] = {
        "pages": [*pages_read, Count(of=across_replies(reply, ""))],
        "total": [Count(of=across_replies(reply, f"{path}/*")) for path in lists],
        "size": [Count(of=moved(reply, path)) for path in lists],
    }
    for role, lefts in progress.items():
        bounds = [each for each in numbers if roles[each] == role]
        yield from (Compared(of=left, to=bound) for left in lefts for bound in bounds)


def quantities(memory: Memory, fresh: Stored | None) -> Iterator[Source]:
    """Numbers that may have one telling value, such as none left, or cross a threshold."""
    for tier in (Tier.FRESH, Tier.TASK, Tier.EARLIER):
        for root in roots_of(tier, fresh, memory):
            yield from _numbers(root, memory)
            if isinstance(root, Reply):
                fields = values.fields(root.read(memory))
                yield from (Count(of=moved(root, at)) for at, each in fields if type(each) is list)


def against(source: Source, number: Json) -> Source:
    return Compared(of=source, to=Constant(value=number))


def readings(source: Source, cases: Sequence[Case]) -> list[Json]:
    found = [source.read(case.memory) for case in cases]
    return [None if value is values.ABSENT else value for value in found]


def _numbers(root: Stored, memory: Memory) -> list[Stored]:
    return [
        moved(root, path)
        for path, value in values.fields(root.root(memory))
        if values.number_of(value) is not None and "id" not in names.words(names.last_name(path))
    ]
