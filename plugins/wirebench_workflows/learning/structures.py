"""Explains a list or an object as one that is made from another."""

from collections.abc import Iterator, Sequence
from itertools import chain

from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows.learning import candidates
from wirebench_workflows.learning.decisions import filtered
from wirebench_workflows.learning.indexes import holds
from wirebench_workflows.learning.ranking import Argument, agreed, index_in, list_of, origin
from wirebench_workflows.learning.samples import (
    Sample,
    Search,
    explains,
    given,
    inside,
    read,
    representatives,
)
from wirebench_workflows.learning.subsets import Rows, tables, whole_lists
from wirebench_workflows.machine import Source, values
from wirebench_workflows.machine.composed import Array, Each, Object, Sorted
from wirebench_workflows.machine.computed import call
from wirebench_workflows.machine.memory import Memory
from wirebench_workflows.machine.stored import Element, Input, StepReply, Stored
from wirebench_workflows.machine.values import ABSENT, Ordering

_BY_VALUE = Ordering(by="")


def made_list(path: str, samples: Sequence[Sample], search: Search) -> Source | None:
    """Another list reshaped; or item by item; or some of another's rows; or two lists in one."""
    present, memory = given(samples), representatives(samples)[0].memory
    wholes = Argument(path, samples).ordered(list(candidates.lists(memory, search.indexes)))
    rows = Argument(path, samples).ordered(
        list(whole_lists([s.memory for s in samples], search.indexes))
    )
    if each := next(filter(None, (_reshaped(path, it, samples, search) for it in rows)), None):
        return each
    array = None
    if present != samples:
        return None
    if len({len(sample.value) for sample in samples}) == 1:
        steps = [f"/{index}" for index in range(len(samples[0].value))]
        items = [search.whole(path + step, inside(samples, step)) for step in steps]
        array = Array(items=tuple(filter(None, items))) if all(items) else None
        if array and all(index_in(origin(item)) is None for item in array.items):
            return array
    known = tables([sample.memory for sample in samples], search.indexes)
    stages = chain(
        (_extended(path, whole, samples, search) for whole in wholes),
        (_drawn(path, rows, samples, search) for rows in known),
        (_tallied(path, whole, samples, search) for whole in wholes),
    )
    fitting = ([each for each in stage if explains(each, samples)] for stage in stages)
    return next((agreed(found[0], found[1:]) for found in fitting if found), array)


def _reshaped(
    path: str, source: Source, samples: Sequence[Sample], search: Search
) -> Source | None:
    pairs = [(each, read(source, each.memory) or []) for each in samples]
    if any(type(own) is not list or len(own) != len(each.value or []) for each, own in pairs):
        return None
    elements = [
        Sample(value, memory.holding(element), visit)
        for (items, memory, visit), own in pairs
        for value, element in zip(items or [], own, strict=True)
    ]
    make = search.whole(f"{path}/*", elements) if elements else None
    uses_element = make and any(isinstance(part, Element) for part in make.parts())
    each = Each(of=source, make=make) if make and uses_element else None
    return (
        each
        if each and all(read(source, it.memory) is not ABSENT for it in given(samples))
        else None
    )


def _drawn(path: str, rows: Rows, samples: Sequence[Sample], search: Search) -> Iterator[Source]:
    """The rows that the items quote, in the order of the items."""
    for key in dict(values.fields(rows.row(0))):
        column = [values.at(memory.element, key) for memory in rows.held]
        places = _places(rows, column, samples)
        if places is None or len({repr(column[at]) for own in chain(*places) for at in own}) < 2:
            continue
        if any(own[1:] for own in chain(*places)) and dict in map(
            type, chain(*(s.value for s in samples))
        ):
            continue  # The key does not tell which row an object is made from.
        subset = frozenset(chain(*chain(*places)))
        some = rows.source if len(subset) == len(column) else filtered(rows, subset)
        firsts = [[rows.row(own[0]) for own in each] for each in places]
        orders = [
            order
            for order in candidates.orderings([rows.row(0)])
            if all(
                order.apply([row for at in span if (row := rows.row(at)) in own]) == own
                for span, own in zip(rows.spans, firsts, strict=True)
            )
        ]
        elements = [
            Sample(value, rows.held[own[0]], sample.visit)
            for sample, each in zip(samples, places, strict=True)
            for value, own in zip(sample.value, each, strict=True)
        ]
        if some is rows.source and Ordering() in orders and len(elements) == len(column):
            return  # Each row in its place, which has been tried.
        if some and (make := search.whole(f"{path}/*", elements)):
            # The order of the list itself needs no rival.
            ordered = [some] if Ordering() in orders else [Sorted(of=some, order=o) for o in orders]
            for each in (Each(of=rows, make=make) for rows in ordered or [some]):
                each_once = call("distinct", each)
                forms = (
                    each,
                    each_once,
                    Sorted(of=each, order=_BY_VALUE),
                    Sorted(of=each_once, order=_BY_VALUE),
                )
                yield from [form for form in forms if explains(form, samples)][:1]
            return


def _places(
    rows: Rows, column: list[Json], samples: Sequence[Sample]
) -> list[list[list[int]]] | None:
    """For each item of each sample, the rows whose value it holds; None if an item holds none."""
    found: list[list[list[int]]] = []
    for sample, span in zip(samples, rows.spans, strict=True):
        found.append([])
        for item in sample.value:
            sent = [node for _, node in values.nodes(item)]
            own = [at for at in span if any(holds(each, column[at]) for each in sent)]
            if not own:
                return None
            longest = max((column[at] for at in own), key=lambda value: len(str(value)))
            found[-1].append([at for at in own if column[at] == longest])
    return found


def _extended(
    path: str, whole: Source, samples: Sequence[Sample], search: Search
) -> Iterator[Source]:
    """All or some items of a list, with others before or after them, and perhaps sorted."""
    olds = [whole.read(sample.memory) or [] for sample in samples]
    if not all(type(old) is list for old in olds):
        return
    kept, added = list[Sample](), list[Sample]()
    for sample, old in zip(samples, olds, strict=True):
        is_start = sample.value[: len(old)] == old
        kept.append(sample._replace(value=[item for item in old if item in sample.value]))
        rest = sample.value[len(old) :] if is_start else [i for i in sample.value if i not in old]
        added.append(sample._replace(value=rest))
    if not any(each.value for each in kept) or not any(each.value for each in added):
        return
    start = whole if [each.value for each in kept] == olds else search.whole(path, kept)
    if start and (more := search.whole(path, added)):
        both = call("chain", start, more)
        forms = (both, call("chain", more, start), Sorted(of=both, order=_BY_VALUE))
        for form in [form for form in forms if explains(form, samples)][:1]:
            # No recording may show whether an item that is there already is added again.
            yield from (form, call("distinct", form))


def _tallied(
    path: str, whole: Source, samples: Sequence[Sample], search: Search
) -> Iterator[Source]:
    """An item for each value that a column has."""
    kinds = call("distinct", whole)
    if "*" in getattr(whole, "path", "") and any(
        kinds.read(m) != whole.read(m) for _, m, _ in samples
    ):
        forms = (
            _reshaped(path, each, samples, search)
            for each in (Sorted(of=kinds, order=_BY_VALUE), kinds)
        )
        yield from filter(None, forms)


def written_back(path: str, samples: Sequence[Sample], search: Search) -> Source | None:
    """A record of the service with all its fields, of which some are set or added."""
    for record in _objects(samples[0].memory, search, is_given=False):
        pairs = [(record.read(sample.memory), sample) for sample in samples]
        if all(type(old) is dict and old.keys() <= new.value.keys() for old, new in pairs):
            changes = [
                new._replace(value={k: v for k, v in new.value.items() if old.get(k, ...) != v})
                for old, new in pairs
            ]
            if all(
                len(it.value) < len(new.value) for it, new in zip(changes, samples, strict=True)
            ):
                for change in _changes(path, record, changes, samples, search):
                    if explains(merged := call("merged", record, change), samples):
                        return merged
    return None


def _objects(memory: Memory, search: Search, *, is_given: bool) -> Iterator[Stored]:
    """The objects in the inputs, or those in the replies."""
    for root, index in search.indexes.roots(memory):
        if isinstance(list_of(root, memory), Input if is_given else StepReply | Element):
            paths = (path for path, value in index.collections if isinstance(value, dict))
            yield from (root.at(path) for path in paths if not index.lists_on(path))


def _changes(
    path: str, record: Stored, changes: Sequence[Sample], samples: Sequence[Sample], search: Search
) -> Iterator[Source]:
    """What is set in a record: the same fields each time, an object of the task, or one entry."""
    steps = [values.child("", key) for key in dict.fromkeys(k for c in changes for k in c.value)]
    fields: dict[str, Source] = {}
    for step in steps:
        own = inside(samples, step)
        if given(own) == own and (source := search.whole(path + step, own)):
            # No recording shows whether an inner object is replaced, or only its fields are set.
            kept = call("merged", record.at(record.path + step), source)
            fields[step] = agreed(source, [kept] * (type(source) is Object and explains(kept, own)))
    yield from [Object(fields=fields)] * (len(fields) == len(steps))
    yield from (
        each for each in _objects(samples[0].memory, search, is_given=True) if each != Input()
    )
    single = [
        (each, *item) for each in changes if len(each.value) == 1 for item in each.value.items()
    ]
    key = single and search.whole(f"{path}/key", [s._replace(value=key) for s, key, _ in single])
    value = key and search.whole(f"{path}/value", [s._replace(value=it) for s, _, it in single])
    if key and value:
        yield call("entry", key, value)
