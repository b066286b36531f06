"""Learns one machine: builds a prefix tree of the traces, and folds it by red-blue merging.

Red nodes are final. Each child of a red node, called blue, is merged into a red node or becomes red
itself. Recordings give no counterexamples, so a merge is tested on their data: sources must still
explain all the requests, and a fact each choice.
"""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TypeAlias

from msgspec import structs

from wirebench_workflows.learning.assembly import Assembly, Learned
from wirebench_workflows.learning.branch_points import with_branch_points
from wirebench_workflows.learning.dataflow import Explainer
from wirebench_workflows.learning.decisions import decide
from wirebench_workflows.learning.evidence import Hints
from wirebench_workflows.learning.facts import Case
from wirebench_workflows.learning.indexes import holds
from wirebench_workflows.learning.loops import with_loops
from wirebench_workflows.learning.order import Order
from wirebench_workflows.learning.traces import LearnOptions, Node, Trace, Visit, sends, take_label
from wirebench_workflows.machine import values
from wirebench_workflows.machine.sources import Item
from wirebench_workflows.recording import Recording


def learn(recordings: Mapping[int, Recording], options: LearnOptions) -> Learned:
    loops, traces = with_loops(recordings, options)
    order = Order(traces)
    inner_first = sorted(loops, key=lambda name: not isinstance(loops[name].over, Item))
    hints = Hints(
        indexes=options.indexes,
        loops={take_label(name): name for name in inner_first},
        mandatory=order.mandatory,
        creations=_creations(traces, order),
        data_inputs=_data_inputs(traces, order),
    )
    traces = with_branch_points(traces, order, hints)
    order = Order(traces)
    labels = frozenset(visit.label for trace in traces for visit in trace if visit.is_branch_point)
    hints = structs.replace(hints, mandatory=order.mandatory, branch_points=labels)
    compatible = partial(_compatible, Explainer(options, choose=False), hints)
    nodes = _merge(_prefix_tree(traces, order.milestones), order.milestones, compatible)
    return Assembly(nodes, loops, order, hints, options).learned(recordings, traces)


def _compatible(explainer: Explainer, hints: Hints, parts: list[list[Visit]]) -> bool:
    """Allow a merge of nodes unless it leaves unexplained what was explained in each of them."""
    merged = [visit for part in parts for visit in part]
    unexplained = set(explainer.arguments(merged).unexplained)
    if unexplained and unexplained.difference(*(explainer.arguments(p).unexplained for p in parts)):
        return False
    return all(
        _decided(merged, outcome, hints) or not all(_decided(p, outcome, hints) for p in parts)
        for outcome in {visit.outcome for part in parts[1:] for visit in part}
    )


def _decided(visits: Sequence[Visit], outcome: str, hints: Hints) -> bool:
    visits = [visit for visit in visits if visit.outcome == outcome]
    if len({visit.choice for visit in visits}) < 2:
        return True
    cases = [Case(visit.after, visit.choice) for visit in visits]
    return decide(cases, structs.replace(hints, latest=visits[0].latest), rivals=False) is not None


def _creations(traces: Sequence[Trace], order: Order) -> dict[str, list[str]]:
    steps = {v.label: s for trace in traces for v, s in sends(trace) if s.ok and not s.safe}
    found: dict[str, list[str]] = {}
    for label, step in steps.items():
        if label not in order.mandatory and not step.operation.startswith(("PATCH ", "PUT ")):
            for path, _ in values.fields(step.reply):
                found.setdefault(path, []).append(label)
    return found


def _data_inputs(traces: Sequence[Trace], order: Order) -> frozenset[str]:
    """The paths of the inputs that a mandatory step sends in every recording that fills them."""
    data_inputs, unsent = set[str](), set[str]()
    for trace in traces:
        steps = [step for visit, step in sends(trace) if visit.label in order.mandatory]
        sent = [field for step in steps for field in values.fields(step.arguments)]
        for path, value in values.fields(trace[0].after.inputs):
            if isinstance(value, bool):
                found = any(sent_path.endswith(path) for sent_path, _ in sent)
            else:
                found = any(holds(sent_value, value) for _, sent_value in sent)
            if not values.is_empty(value):
                (data_inputs if found else unsent).add(path)
    return frozenset(data_inputs - unsent)


Compatible: TypeAlias = Callable[[list[list[Visit]]], bool]
"""Whether the visits of several nodes can be those of one."""


def _prefix_tree(traces: Sequence[Trace], milestones: frozenset[str]) -> Node:
    root = Node(traces[0][0].label, 0)
    for trace in traces:
        node = root
        for visit in trace:
            node.visits.append(visit)
            if visit.following:
                key = (visit.outcome, visit.following.label)
                if key not in node.children:
                    node.children[key] = Node(key[1], node.phase + (visit.label in milestones))
                node = node.children[key]
    return root


def _merge(root: Node, milestones: frozenset[str], compatible: Compatible) -> list[Node]:
    """Fold the tree, and return the nodes that remain, the root first."""
    red, kept = [root], {root}
    while blues := [
        (node, key) for node in red for key in node.children if node.children[key] not in kept
    ]:
        parent, key = max(blues, key=lambda blue: len(blue[0].children[blue[1]].visits))
        blue = parent.children[key]
        same = [
            node
            for node in red
            if node.label == blue.label and (node.phase == blue.phase or node.label in milestones)
        ]
        same.sort(key=lambda node: -len(node.visits))
        if not any(_fold(parent, key, node, compatible) for node in same):
            red.append(blue)
            kept.add(blue)
    return red


def _fold(parent: Node, key: tuple[str, str], into: Node, compatible: Compatible) -> bool:
    """Merge a blue node's subtree into the graph; if incompatible, undo it and return False."""
    blue = parent.children[key]
    parent.children[key] = into
    parts: dict[Node, list[list[Visit]]] = {}
    attached = []
    pending = deque([(into, blue)])
    while pending:
        node, folded = pending.popleft()
        parts.setdefault(node, [node.visits]).append(folded.visits)
        for edge, child in list(folded.children.items()):
            if edge in node.children:
                pending.append((node.children[edge], child))
            else:
                node.children[edge] = child
                attached.append((node, edge))
    if all(map(compatible, parts.values())):
        for node, merged in parts.items():
            node.visits = [visit for part in merged for visit in part]
        return True
    for node, edge in attached:
        del node.children[edge]
    parent.children[key] = blue
    return False
