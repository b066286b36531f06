"""Groups visits into states, and finds the sources and the rules of each.

Visits with one label at one place in the task share a state. A state is split only if that explains
something and leaves nothing else unexplained: a retry from a first try, a later page from the
first, or one kind of request from another.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, takewhile
from typing import TypeAlias

from msgspec import structs

from wirebench_workflows import names
from wirebench_workflows.learning.dataflow import Explainer
from wirebench_workflows.learning.decisions import GuardedChoice, decide
from wirebench_workflows.learning.evidence import Hints
from wirebench_workflows.learning.facts import Case
from wirebench_workflows.learning.order import Order
from wirebench_workflows.learning.traces import (
    Trace,
    Visit,
    grouped,
    recordings_of,
    sends,
    take_label,
)
from wirebench_workflows.machine import Source, values
from wirebench_workflows.machine.base import Condition
from wirebench_workflows.machine.checks import More
from wirebench_workflows.machine.composed import Filtered
from wirebench_workflows.machine.stored import Stored

_Nodes: TypeAlias = Mapping[Visit, "Node"]
_Feature: TypeAlias = Callable[[Visit], Hashable]


@dataclass(eq=False, slots=True)
class Node:
    """A state that has no name yet."""

    visits: list[Visit]
    sources: dict[str, Source]
    unexplained: list[str]
    """The paths of the arguments that no source explains."""


class Graph:
    def __init__(self, traces: Sequence[Trace], order: Order, explainer: Explainer, hints: Hints):
        self._traces, self._explainer, self._hints = traces, explainer, hints
        self._decided: dict[Hashable, list[GuardedChoice] | None] = {}
        places = sorted(grouped(chain(*traces), order.place).values(), key=len, reverse=True)
        self.nodes = _by_visit(Node(visits, *explainer.arguments(visits)) for visits in places)
        while list(filter(self._split, dict.fromkeys(self.nodes.values()))):
            pass
        explainer.by_case = True
        for node in (node for node in dict.fromkeys(self.nodes.values()) if node.unexplained):
            node.sources, node.unexplained = explainer.arguments(node.visits, node.sources)

    def rules(self, visits: Sequence[Visit], nodes: _Nodes) -> list[GuardedChoice] | None:
        """The rules of visits with one outcome, to nodes or ends; None if no fact explains them."""
        ways = {visit.successor(nodes): visit.choice for visit in visits}
        key = tuple((visit, visit.successor(nodes)) for visit in visits)
        if (loop := visits[0].head) and len(set(ways.values())) == len(ways):
            take, test = take_label(loop), partial(Condition, value=More(loop=loop))
            return [GuardedChoice((test(among=(ways[to] == take,)),), to) for to in ways]
        if key not in self._decided:
            named: dict[object, object] = {}
            for to, choice in ways.items():
                named[choice if choice not in named else f"{choice} {len(named)}"] = to
            name_of = {to: name for name, to in named.items()}
            needs = {name: _reads(to) for name, to in named.items() if isinstance(to, Node)}
            hints = structs.replace(
                self._hints, latest=visits[0].latest, needs=needs, filters=_filters(nodes)
            )
            found = decide([Case(visit.after, name_of[to]) for visit, to in key], hints)
            self._decided[key] = found and [GuardedChoice(when, named[to]) for when, to in found]
        return self._decided[key]

    def _problems(self, visits: Iterable[Visit], nodes: _Nodes) -> set[tuple[str, str]]:
        """The unexplained arguments and choices in the states of some visits, by label."""
        found: set[tuple[str, str]] = set()
        for node in {nodes[visit] for visit in visits}:
            by_key = grouped(node.visits, lambda visit: visit.key)
            found.update(key for key, same in by_key.items() if not self.rules(same, nodes))
            found.update((node.visits[0].label, path) for path in node.unexplained)
        return found

    def _split(self, node: Node) -> bool:
        """The parts keep the sources that explain the whole, as more recordings speak for them."""
        if not self._problems(node.visits, self.nodes):
            return False
        leading = (visit for visit in self.nodes if visit.successor(self.nodes) is node)
        around = [*node.visits, *leading]
        for feature in self._features(node):
            parts = list(grouped(node.visits, feature).values())
            if len(parts) > 1:
                explain = partial(self._explainer.arguments, known=node.sources)
                nodes = self.nodes | _by_visit(Node(part, *explain(part)) for part in parts)
                if self._problems(around, nodes) < self._problems(around, self.nodes):
                    self.nodes = nodes
                    return True
        return False

    def _features(self, node: Node) -> Iterator[_Feature]:
        """What may tell the parts of a state apart, if the recordings are enough to show it."""
        yield lambda visit: visit.is_retry
        yield lambda visit: bool(visit.before.refused)
        yield lambda visit: visit.before.outdated
        if node.visits[0].step is None:
            steps = {(each.recording, each.index + 1): each.key for each, _ in sends(self.nodes)}
            yield lambda visit: steps.get((visit.recording, visit.index))
            return
        if node.unexplained:
            yield lambda visit: frozenset(dict(values.fields(visit.arguments)))
        turns = {visit: _turn(visit, node) for visit in node.visits}
        counts = Counter(turns.values())
        again = [step for visit, step in sends(turns) if turns[visit]]
        is_common = len(recordings_of(filter(turns.get, turns))) * 2 >= len(self._traces)
        if is_common or all(step.safe for step in again):
            yield lambda visit: turns[visit] > 0
        if len(set(counts.values())) == 1:
            yield turns.__getitem__
        for path in node.unexplained:
            words = {visit: values.at(visit.arguments, path) for visit in node.visits}
            is_word = (names.is_plain(word) or type(word) is bool for word in words.values())
            if all(is_word) and len(set(words.values())) <= (len(words) + 1) // 2:
                yield words.__getitem__


def _turn(visit: Visit, node: Node) -> int:
    """How often a state has succeeded before one of its visits, in the same round of any loop."""
    own = visit.recording, visit.before.positions
    return sum(
        other.ok and (other.recording, other.before.positions) == own
        for other in takewhile(lambda other: other is not visit, node.visits)
    )


def _by_visit(nodes: Iterable[Node]) -> dict[Visit, Node]:
    return {visit: node for node in nodes for visit in node.visits}


def _filters(nodes: _Nodes) -> list[Source]:
    """The parts of lists that the task goes through, or takes a value from."""
    loops = next(iter(nodes)).after.loops.values()
    sources = (source for node in dict.fromkeys(nodes.values()) for source in node.sources.values())
    found = [part for source in sources for part in source.parts() if isinstance(part, Filtered)]
    return found + [loop.rows for loop in loops if loop.skip]


def _reads(node: Node) -> list[Stored]:
    parts = (part for source in node.sources.values() for part in source.parts())
    return [part for part in parts if isinstance(part, Stored)]
