"""Learns one machine from a set of recordings."""

from collections.abc import Mapping, Sequence

from msgspec import structs

from wirebench_workflows.learning.assembly import Assembly, Learned
from wirebench_workflows.learning.branch_points import with_branch_points
from wirebench_workflows.learning.dataflow import Explainer
from wirebench_workflows.learning.decisions import Hints, decide
from wirebench_workflows.learning.facts import Case
from wirebench_workflows.learning.indexes import holds
from wirebench_workflows.learning.loops import with_loops
from wirebench_workflows.learning.order import Order
from wirebench_workflows.learning.prefix_tree import merge, prefix_tree
from wirebench_workflows.learning.traces import LearnOptions, Trace, Visit, sends, take_label
from wirebench_workflows.machine import values
from wirebench_workflows.machine.sources import Item
from wirebench_workflows.recording import Recording


def learn(recordings: Mapping[int, Recording], options: LearnOptions) -> Learned:
    loops, traces = with_loops(recordings, options)
    order = Order(traces)
    inner_first = sorted(loops, key=lambda name: not isinstance(loops[name].over, Item))
    hints = Hints(
        loops={take_label(name): name for name in inner_first},
        mandatory=order.mandatory,
        data_inputs=_data_inputs(traces, order),
    )
    traces = with_branch_points(traces, order, hints)
    order = Order(traces)
    labels = frozenset(visit.label for trace in traces for visit in trace if visit.is_branch_point)
    hints = structs.replace(hints, mandatory=order.mandatory, branch_points=labels)
    test = _MergeTest(Explainer(options, choose=False), hints)
    nodes = merge(prefix_tree(traces, order.milestones), order.milestones, test.compatible)
    return Assembly(nodes, loops, order, hints, options).learned(recordings, traces)


class _MergeTest:
    """Allows a merge of nodes unless it leaves unexplained what was explained in each of them."""

    def __init__(self, explainer: Explainer, hints: Hints) -> None:
        self._explainer = explainer
        self._hints = hints

    def compatible(self, parts: list[list[Visit]]) -> bool:
        merged = [visit for part in parts for visit in part]
        unexplained = self._unexplained(merged)
        if unexplained and unexplained.difference(*map(self._unexplained, parts)):
            return False
        return all(
            self._decided(merged, outcome)
            or not all(self._decided(part, outcome) for part in parts)
            for outcome in {visit.outcome for part in parts[1:] for visit in part}
        )

    def _unexplained(self, visits: list[Visit]) -> set[str]:
        return set(self._explainer.arguments(visits).unexplained)

    def _decided(self, visits: Sequence[Visit], outcome: str) -> bool:
        visits = [visit for visit in visits if visit.outcome == outcome]
        if len({visit.choice for visit in visits}) < 2:
            return True
        cases = [Case(visit.after, visit.choice) for visit in visits]
        hints = structs.replace(self._hints, latest=visits[0].latest)
        return decide(cases, hints, rivals=False) is not None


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
