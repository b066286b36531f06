"""Learns what the replies at one point have in common, so that a run notices one that differs."""

from collections.abc import Collection, Sequence

from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows import names, outcomes
from wirebench_workflows.learning.indexes import Indexes
from wirebench_workflows.learning.traces import Visit, recordings_of, sends
from wirebench_workflows.machine import values
from wirebench_workflows.machine.driver import ExpectedReply, wording

_ENOUGH = 3
"""How many recordings must agree before a field is held to its value, unless it is a state's."""


def expectation(
    visits: Sequence[Visit], peers: Sequence[Visit], free: Collection[str], indexes: Indexes
) -> ExpectedReply:
    """Learn what the replies of some visits have in common.

    `peers` are all visits with the same step and outcome, in any state. The machine reads the paths
    in `free`, so their values may vary.
    """
    replies = [dict(values.fields(step.reply["body"], "/body")) for _, step in sends(visits)]
    others = [dict(values.fields(step.reply["body"], "/body")) for _, step in sends(peers)]
    well_seen = len(recordings_of(visits)) >= _ENOUGH
    fields, among, empty = {}, {}, []
    for path in replies[0]:
        seen = [reply.get(path, values.ABSENT) for reply in replies]
        everywhere = [reply.get(path, values.ABSENT) for reply in others]
        pairs = zip(seen, visits, strict=True)
        if values.ABSENT in seen or all(
            _echoes(path, value, visit, indexes) for value, visit in pairs
        ):
            continue
        kinds = set(map(values.kind_of, everywhere))
        if values.ABSENT not in everywhere and "object" not in kinds and kinds != {"null"}:
            fields[path] = kinds.pop() if len(kinds) == 1 else "any"
        if path in free:
            continue
        if all(value in (None, [], "") for value in everywhere):
            if well_seen or names.key_words(path) & names.PAGING:
                empty.append(path)
        elif _is_fixed(
            path, seen if well_seen or names.is_state_field(path) else everywhere, well_seen
        ):
            among[path] = tuple(dict.fromkeys(seen))
    return ExpectedReply(fields=fields, among=among, empty=tuple(empty), words=_words(visits))


def _echoes(path: str, value: Json, visit: Visit, indexes: Indexes) -> bool:
    """Whether a field only repeats an input, and so may be anything in the next run."""
    inputs = indexes.index(visit.before.inputs)
    name = names.last_name(path)
    if names.is_distinctive(value) and not names.is_state_field(path):
        return values.identity(value) in inputs.scalars
    return any(values.keys_of(other)[-1:] == (name,) for other, _ in values.nodes(inputs.document))


def _is_fixed(path: str, seen: list[Json], well_seen: bool) -> bool:
    """Whether a field should be held to the values that were recorded."""
    if not all(isinstance(value, str | int) for value in seen):
        return False
    distinct = set(seen)
    if names.is_state_field(path) and all(map(names.is_plain, seen)):
        return len(distinct) <= max(2, len(seen) // 2)
    if len(distinct) > 1:
        return False
    value, name = seen[0], names.key_words(path)
    if isinstance(value, bool):
        return well_seen or bool(name & (names.STATE | names.PAGING))
    if isinstance(value, int):
        return names.is_state_field(path) or names.paging_role(path) == "pages"
    return well_seen and names.is_plain(value) and " " not in value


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
