"""Pair the messages of an operation's two versions, and their media types."""

from collections.abc import Iterator, Set
from typing import NamedTuple

from wirebench_contract_diff.changes import Classified
from wirebench_contract_diff.graph import Graph, Pair
from wirebench_contract_diff.wire import WireMessage
from wirebench_core.model.contract import Schema
from wirebench_core.model.findings import Direction
from wirebench_core.toolbox.media import media_type


class Paired(NamedTuple):
    directions: Set[Direction]
    location: str
    pairs: list[tuple[str, Pair | None]]
    """Each with what its media type adds to the location; the usual one adds nothing."""

    def changes(self, clients: str) -> Iterator[Classified]:
        """What several media types share is told once."""
        told = set()
        for label, pair in self.pairs:
            for path, found in pair.reached() if pair else ():
                if (path, found) in told:
                    continue
                told.add((path, found))
                is_breaking = not found.breaks.isdisjoint(self.directions)
                broken = (found.only or clients) if is_breaking else ""
                message = found.message
                if broken:
                    message += f" It breaks {'only ' * bool(found.only)}{broken} clients."
                location = self.location + label + path
                yield Classified(found.kind, is_breaking, location, message, broken)


def pair_messages(
    old: dict[str, WireMessage], new: dict[str, WireMessage], graph: Graph
) -> Iterator[Paired | Classified]:
    added = {location: message for location, message in new.items() if location not in old}
    successors = set()
    for location, before in old.items():
        successor = _successor(before, new, added) if location not in new else location
        if successor is not None:
            successors.add(successor)
            if successor != location and before.outcome:
                message = f"It is now {successor}."
                yield Classified("response-renamed", False, location, message)
            yield from _pair(location, before, new[successor], graph)
            continue
        if before.outcome:
            is_breaking = before.outcome == "success"
            yield Classified("response-removed", is_breaking, location, "The response was removed.")
        # The service may still give it, as the range or the default that it is now part of.
        if (wider := _wider(before, new)) and new[wider].bodies != {}:
            yield from _pair(location, before, new[wider], graph)
    for location, after in added.items():
        if location in successors:
            continue
        if after.outcome:
            yield Classified("response-added", False, location, "The response was added.")
        # An old client reads it as it read the range or the default that it was part of.
        if (wider := _wider(after, old)) and after.bodies != {}:
            yield from _pair(location, old[wider], after, graph)


def _wider(message: WireMessage, among: dict[str, WireMessage]) -> str | None:
    return next((location for location in message.covered_by if location in among), None)


def _successor(
    gone: WireMessage, new: dict[str, WireMessage], added: dict[str, WireMessage]
) -> str | None:
    if (wider := _wider(gone, new)) in added:
        return wider
    return next((one for one in added if gone.successor and one.startswith(gone.successor)), None)


def _pair(
    location: str, old: WireMessage, new: WireMessage, graph: Graph
) -> Iterator[Paired | Classified]:
    if old.bodies is None or new.bodies is None:
        yield Paired(
            {old.direction}, location, [("", graph.add(old.schema or {}, new.schema or {}))]
        )
        return
    before, after = old.bodies, new.bodies
    is_read = old.direction == "response"
    kind = f"{old.direction}-media-type-changed"
    partners = {(name, _covering(name, after, is_read=is_read)): None for name in before}
    partners |= {(_covering(name, before, is_read=is_read), name): None for name in after}
    for name in (name for name in before if name not in after):
        # What the client reads may become more specific, and what it writes more general.
        kept = [
            other
            for other in after
            if _covers(*((name, other) if is_read else (other, name)), is_read=is_read)
        ]
        if kept or after or is_read:
            message = f"{name} is now {kept[0]}." if kept else f"{name} was removed."
            yield Classified(kind, not kept, location, f"The media type {message}")
    for name in after:
        if name not in before and (before or is_read):
            yield Classified(kind, False, location, f"The media type {name} was added.")
    pairs = [
        (f"({was})", graph.add(before[was], after[now])) for was, now in partners if was and now
    ]
    if pairs and pairs[0][0] == f"({next(iter(before))})":
        pairs[0] = ("", pairs[0][1])
    yield Paired({old.direction}, location, pairs)


def _covering(name: str, among: dict[str, Schema], *, is_read: bool) -> str:
    """The most specific media type that includes one; empty if none does."""
    if name in among:
        return name
    fitting = (other for other in among if _covers(other, name, is_read=is_read))
    return min(fitting, key=lambda other: (other.count("*"), -len(other)), default="")


def _covers(wide: str, narrow: str, *, is_read: bool) -> bool:
    """A client that reads JSON also reads `problem+json`, but a server need not take it."""
    outer, inner = media_type(wide), media_type(narrow)
    family, _, subtype = inner.name.partition("/")
    suffix = subtype.rpartition("+")[2]
    names = [inner.name, f"{family}/*", f"{family}/*+{suffix}", "*/*"]
    names += [f"application/{suffix}"] * (is_read and suffix != subtype)
    has_parameters = all(
        inner.parameters.get(name, value if name == "charset" else None) == value
        for name, value in outer.parameters.items()
    )
    return outer.name in names and has_parameters
