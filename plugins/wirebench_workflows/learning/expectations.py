"""Learns what a reply must have: the fields that the driver uses, and a state that is known."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec import structs

from wirebench_core.sending.paging import role_of
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_workflows import names, outcomes
from wirebench_workflows.learning.indexes import Index
from wirebench_workflows.learning.traces import Visit, grouped, sends
from wirebench_workflows.machine import values
from wirebench_workflows.machine.driver import ExpectedReply, Filter, Machine, items_of, wording
from wirebench_workflows.machine.stored import Input, Item, StepField
from wirebench_workflows.pages import is_read

_UNDONE = frozenset({"failed", "rejected", "skipped", "invalid"})


def with_expectations(machine: Machine, states: Mapping[Visit, str]) -> Machine:
    sources = [source for source in machine.sources() if not isinstance(source, Input)]
    paths = (getattr(source, field, None) or "" for source in sources for field in ("path", "by"))
    used = {None, *(key for path in paths for key in values.keys_of(path))}
    read = {(each.step, each.path) for each in sources if isinstance(each, StepField)}
    steps = [visit for visit, _ in sends(states)]
    peers = grouped(steps, lambda visit: visit.key)
    for (name, key), own in grouped(steps, lambda visit: (states[visit], visit.outcome)).items():
        among = {
            path: seen for path, seen in _states(own).items() if (own[0].label, path) not in read
        }
        is_used = any(step == own[0].label for step, _ in read)
        fields = _fields(peers[own[0].key], used if is_used else set(), among)
        known = machine.states[name].outcomes
        empty, zero = _no_trouble(own)
        expect = ExpectedReply(
            fields=fields,
            among=among | zero,
            empty=empty,
            words=_words(own),
            filters=tuple(_filters(own)),
        )
        known[key] = structs.replace(known[key], expect=expect)
    return machine


def _fields(
    visits: Sequence[Visit], used: set[str | None], states: Iterable[str]
) -> dict[str, str]:
    """The type of each used field that every reply had, also in the items of its lists."""
    replies = [step.reply for _, step in sends(visits)]
    fields = {"/body": "object"} if all(type(reply["body"]) is dict for reply in replies) else {}
    for path, _ in values.fields(replies[0]["body"], "/body"):
        if path in states or used.issuperset(values.keys_of(path)):
            seen = [values.at(reply, path) for reply in replies]
            kinds = set(map(values.kind_of, seen))
            if values.ABSENT in seen or "object" in kinds or kinds == {"null"}:
                continue
            fields[path] = kinds.pop() if len(kinds) == 1 else "any"
            rows = values.at(replies, f"/*{path}/*") if fields[path] == "array" else []
            for key in rows[0] if rows and all(isinstance(row, dict) for row in rows) else ():
                if key in used and all(key in row for row in rows):
                    fields[values.child(f"{path}/*", key)] = "array"
    return fields


def _states(visits: Sequence[Visit]) -> dict[str, tuple[Json, ...]]:
    """The values seen in each field that tells a state, unless it repeats what was known."""
    found = {}
    replies, first = [step.reply for _, step in sends(visits)], sends(visits)[0][1]
    # A record that was there before may be in any state, if the recordings went on in several.
    is_data = first.safe or first.operation.startswith(("PATCH ", "PUT "))
    for path in _own_fields(replies[0]["body"], "/body", is_record=False):
        seen = [values.at(reply, path) for reply in replies]
        if not names.is_state_field(path) or not all(isinstance(v, str | int) for v in seen):
            continue
        most = max(2, len(seen) // 2) if all(map(names.is_plain, seen)) and not is_data else 1
        echoes = (value in _known(path, visit) for value, visit in zip(seen, visits, strict=True))
        if len(set(seen)) <= most and not all(echoes):
            found[path] = tuple(dict.fromkeys(seen))
    return found


def _filters(visits: Sequence[Visit]) -> Iterator[Filter]:
    """The arguments of a read that varied, and that each row of its list had."""
    steps = [step for _, step in sends(visits) if step.ok and is_read(step)]
    lists = {
        at: None
        for step in steps
        for at, it in values.fields(step.reply["body"], "/body")
        if type(it) is list
    }
    for rows in lists:
        filled = [step for step in steps if items_of(values.at(step.reply, rows))]
        for argument, value in (
            field for step in filled[:1] for field in values.fields(step.arguments)
        ):
            sent = {values.identity(values.at(step.arguments, argument)) for step in filled}
            if (
                len(sent - {None}) < 2
                or argument.startswith("/path/")
                or role_of(names.last_name(argument))
            ):
                continue
            index = Index(values.at(filled[0].reply, f"{rows}/0"))
            places = dict.fromkeys(map(index.column, index.paths_of(value)))
            tests = (Filter(argument=argument, rows=rows, fields=(at,)) for at in places)
            held = [
                t.fields[0] for t in tests if not any(t.stray(s.arguments, s.reply) for s in filled)
            ]
            if held:
                yield Filter(argument=argument, rows=rows, fields=tuple(held))


def _no_trouble(visits: Sequence[Visit]) -> tuple[tuple[str, ...], dict[str, tuple[Json, ...]]]:
    """The fields in which a write reports what it did not do: those always empty, and always 0."""
    replies = [step.reply for _, step in sends(visits) if step.ok and not step.safe]
    paths = (at for reply in replies[:1] for at, _ in values.fields(reply["body"], "/body"))
    own = (at for at in paths if at.count("/") == 2 and names.key_words(at) & _UNDONE)
    seen = {at: [values.at(reply, at) for reply in replies] for at in own}
    empty = tuple(at for at in seen if all(map(values.is_empty, seen[at])))
    return empty, {at: (0,) for at in seen if all(values.same(each, 0) for each in seen[at])}


def _own_fields(value: Json, path: str, *, is_record: bool) -> Iterator[str]:
    """The paths of a reply's fields, less those of other records in it, such as an author."""
    if not isinstance(value, dict):
        yield path
    elif not (is_record and "id" in value):
        for key, inner in value.items():
            inside = is_record or "id" in value
            yield from _own_fields(inner, values.child(path, key), is_record=inside)


def _known(path: str, visit: Visit) -> list[Json]:
    """The values of the same name in the inputs and in the items that are being worked on."""
    memory, name = visit.before, names.last_name(path)
    items: list[JsonObject] = [
        memory.inputs,
        *(Item(loop=at).root(memory) for at in memory.cursors),
    ]
    return [item[name] for item in items if isinstance(item, dict) and name in item]


def _words(visits: Sequence[Visit]) -> tuple[str, ...]:
    """The words that every recorded error without a code has, less those of inputs and requests."""
    if visits[0].ok or outcomes.has_code(visits[0].outcome):
        return ()
    common = set.intersection(*(wording(step.reply) for _, step in sends(visits)))
    for visit in visits:
        earlier = [list(requests) for requests in visit.after.requests.values()]
        later = [later.arguments for later in visit.later()]
        common -= wording([visit.after.inputs, earlier, later])
    return tuple(sorted(common))
