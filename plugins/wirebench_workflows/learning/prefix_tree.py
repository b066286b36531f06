"""Builds a prefix tree of the traces, and folds it into a graph by red-blue merging.

Red nodes are final. Each child of a red node, called blue, is merged into a red node or becomes red
itself. Recordings give no counterexamples, so a merge is tested on their data: sources must still
explain all the requests, and a fact each choice.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from wirebench_workflows.learning.traces import Trace, Visit


@dataclass(eq=False, slots=True)
class Node:
    label: str
    phase: int
    """How many milestones come before it. No merge may lead back across a milestone."""
    visits: list[Visit] = field(default_factory=list)
    children: dict[tuple[str, str], "Node"] = field(default_factory=dict)
    """By this node's outcome and the child's label."""


Compatible: TypeAlias = Callable[[list[list[Visit]]], bool]
"""Whether the visits of several nodes can be those of one."""


def prefix_tree(traces: Sequence[Trace], milestones: frozenset[str]) -> Node:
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


def merge(root: Node, milestones: frozenset[str], compatible: Compatible) -> list[Node]:
    """Fold the tree, and return the nodes that remain, the root first."""
    red = [root]
    while blues := list(_blues(red)):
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
    return red


def _blues(red: list[Node]) -> Iterator[tuple[Node, tuple[str, str]]]:
    kept = set(red)
    return (
        (node, key) for node in red for key, child in node.children.items() if child not in kept
    )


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
