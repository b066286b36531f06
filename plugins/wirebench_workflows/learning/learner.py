"""Learns one machine from a set of recordings."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct, structs

from wirebench_workflows.learning import assembly, merging
from wirebench_workflows.learning.dataflow import Explainer
from wirebench_workflows.learning.decisions import Hints, decide
from wirebench_workflows.learning.features import Case
from wirebench_workflows.learning.junctions import with_junctions
from wirebench_workflows.learning.looping import with_loops
from wirebench_workflows.learning.order import Order
from wirebench_workflows.learning.places import Places, holds
from wirebench_workflows.learning.traces import Selectors, Trace, Visit, sends, take_label
from wirebench_workflows.machine import values
from wirebench_workflows.machine.driver import Machine
from wirebench_workflows.machine.sources import Item
from wirebench_workflows.recording import Recording


class Learned(NamedTuple):
    machine: Machine
    traces: list[Trace]
    states: dict[Visit, str]
    holes: list[assembly.Hole]
    forks: list[assembly.Fork]


class Setting(Struct, frozen=True, kw_only=True):
    selectors: Selectors = {}
    counted: Mapping[str, str] = {}
    """For a step that is simply repeated, the path of the input that says how often."""
    inputs_named: bool
    """Whoever made the recordings named the task's inputs."""
    places: Places


def learn(recordings: Mapping[int, Recording], setting: Setting) -> Learned:
    loops, traces = with_loops(recordings, setting.selectors, setting.counted, setting.places)
    order = Order(traces)
    inner_first = sorted(loops, key=lambda name: not isinstance(loops[name].over, Item))
    hints = Hints(
        loops={take_label(name): name for name in inner_first},
        usual=order.usual,
        carried=_carried(traces, order),
    )
    traces = with_junctions(traces, order, hints)
    order = Order(traces)
    junctions = frozenset(visit.label for trace in traces for visit in trace if visit.is_junction)
    hints = structs.replace(hints, usual=order.usual, junctions=junctions)
    test = _MergeTest(
        Explainer(setting.places, choose=False, inputs_named=setting.inputs_named), hints
    )
    tree = merging.prefix_tree(traces, order.milestones)
    nodes = merging.merge(tree, order.milestones, test.compatible)
    explainer = Explainer(setting.places, choose=True, inputs_named=setting.inputs_named)
    built = assembly.Assembly(nodes, loops, order, hints, explainer, setting.places)
    return Learned(built.machine(recordings), traces, built.states, built.holes, built.forks)


class _MergeTest:
    """A merge may keep a gap that one of its parts had, but must not open a new one."""

    def __init__(self, explainer: Explainer, hints: Hints) -> None:
        self._explainer = explainer
        self._hints = hints

    def compatible(self, parts: list[list[Visit]]) -> bool:
        merged = [visit for part in parts for visit in part]
        holes = self._holes(merged)
        if holes and holes.difference(*map(self._holes, parts)):
            return False
        return all(
            self._decided(merged, outcome)
            or not all(self._decided(part, outcome) for part in parts)
            for outcome in {visit.outcome for part in parts[1:] for visit in part}
        )

    def _holes(self, visits: list[Visit]) -> set[str]:
        return set(self._explainer.arguments(visits).holes)

    def _decided(self, visits: Sequence[Visit], outcome: str) -> bool:
        visits = [visit for visit in visits if visit.outcome == outcome]
        if len({visit.choice for visit in visits}) < 2:
            return True
        cases = [Case(visit.after, visit.choice) for visit in visits]
        return (
            decide(cases, structs.replace(self._hints, fresh=visits[0].news), rivals=False)
            is not None
        )


def _carried(traces: Sequence[Trace], order: Order) -> frozenset[str]:
    """The inputs that a usual step sends as data."""
    carried, kept_back = set[str](), set[str]()
    for trace in traces:
        usual = [step.arguments for visit, step in sends(trace) if visit.label in order.usual]
        sent = [each for arguments in usual for each in values.fields(arguments)]
        for path, value in values.fields(trace[0].after.inputs):
            if isinstance(value, bool):
                found = any(each.endswith(path) for each, _ in sent)
            else:
                found = any(holds(each, value) for _, each in sent)
            if not values.is_empty(value):
                (carried if found else kept_back).add(path)
    return frozenset(carried - kept_back)
