"""Learns what the replies at one point have in common, so that a run notices one that differs."""

from collections.abc import Collection, Sequence

from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows import names, outcomes
from wirebench_workflows.learning.places import Places
from wirebench_workflows.learning.traces import Visit, recordings_of, sends
from wirebench_workflows.machine import values
from wirebench_workflows.machine.expectation import Expectation, wording

_ENOUGH = 3
"""The recordings that must agree before a field with no telling name is held to its value."""


def expectation(
    visits: Sequence[Visit], peers: Sequence[Visit], free: Collection[str], places: Places
) -> Expectation:
    """`peers` had the same step and outcome anywhere; `free` paths are read by the machine."""
    replies = [dict(values.fields(step.reply["body"], "/body")) for _, step in sends(visits)]
    others = [dict(values.fields(step.reply["body"], "/body")) for _, step in sends(peers)]
    well_seen = len(recordings_of(visits)) >= _ENOUGH
    fields, among, empty = {}, {}, []
    for path in replies[0]:
        seen = [reply.get(path, values.ABSENT) for reply in replies]
        everywhere = [reply.get(path, values.ABSENT) for reply in others]
        pairs = zip(seen, visits, strict=True)
        if values.ABSENT in seen or all(
            _echoes(path, each, visit, places) for each, visit in pairs
        ):
            continue
        kinds = set(map(values.kind_of, everywhere))
        if values.ABSENT not in everywhere and "object" not in kinds and kinds != {"null"}:
            fields[path] = kinds.pop() if len(kinds) == 1 else "any"
        if path in free:
            continue
        if all(each is None or each == [] or each == "" for each in everywhere):
            if well_seen or names.words(names.last_name(path)) & names.PAGING:
                empty.append(path)
        elif _is_fixed(
            path, seen if well_seen or names.tells_state(path) else everywhere, well_seen
        ):
            among[path] = tuple(dict.fromkeys(seen))
    return Expectation(fields=fields, among=among, empty=tuple(empty), words=_words(visits))


def _echoes(path: str, value: Json, visit: Visit, places: Places) -> bool:
    """Whether a field only gives back what the task brought, which may be anything next time."""
    inputs = places.index(visit.before.inputs)
    name = names.last_name(path)
    if names.is_distinctive(value) and not names.tells_state(path):
        return values.identity(value) in inputs.scalars
    return any(values.keys_of(each)[-1:] == (name,) for each, _ in values.nodes(inputs.document))


def _is_fixed(path: str, seen: list[Json], well_seen: bool) -> bool:
    if not all(isinstance(value, str | int) for value in seen):
        return False
    distinct = set(seen)
    if names.tells_state(path) and all(map(names.is_plain, seen)):
        return len(distinct) <= max(2, len(seen) // 2)
    if len(distinct) > 1:
        return False
    value, name = seen[0], names.words(names.last_name(path))
    if isinstance(value, bool):
        return well_seen or bool(name & (names.STATE | names.PAGING))
    if isinstance(value, int):
        return names.tells_state(path) or names.paging_role(path) == "pages"
    return well_seen and names.is_plain(value) and " " not in value


def _words(visits: Sequence[Visit]) -> tuple[str, ...]:
    """Leaves out the words that are data: those of the inputs and of the requests."""
    if visits[0].ok or outcomes.has_code(visits[0].outcome):
        return ()
    common = set.intersection(*(wording(step.reply) for _, step in sends(visits)))
    for visit in visits:
        earlier = [list(each) for each in visit.after.requests.values()]
        later = [each.arguments for each in visit.later()]
        common -= wording([visit.after.inputs, earlier, later])
    return tuple(sorted(common))
