"""Learns a machine, and while something is unexplained, reinterprets the recordings and retries.

It may find that a step was a detour, or that a value or a count is an input that nobody named.
"""

from collections import Counter
from collections.abc import Mapping
from itertools import chain

from msgspec import Struct, structs

from wirebench_core.toolbox.identifiers import unused
from wirebench_workflows.learning.indexes import Indexes
from wirebench_workflows.learning.inferred_inputs import InferredInput, infer_inputs, step_name
from wirebench_workflows.learning.learner import Learned, learn
from wirebench_workflows.learning.traces import LearnOptions, Visit, recordings_of, sends
from wirebench_workflows.machine import values
from wirebench_workflows.machine.stored import StepField
from wirebench_workflows.recording import Recording

_ROUNDS = 10


class Interpretation(LearnOptions, frozen=True, kw_only=True):
    """How the recordings are adjusted before they are learned from."""

    detours: frozenset[tuple[str, str]] = frozenset()
    """The label and outcome of steps to leave out: refused ones, and reads that nothing uses."""
    inferred_inputs: tuple[InferredInput, ...] = ()

    def apply(self, recording: Recording) -> Recording:
        """A recording without its detours, and with the inferred inputs."""
        kept = (step for step in recording.steps if (step.ref, step.outcome) not in self.detours)
        recording = structs.replace(recording, steps=tuple(kept))
        found = {new.name: new.value_in(recording) for new in self.inferred_inputs}
        added = {name: value for name, value in found.items() if value is not values.ABSENT}
        return structs.replace(recording, inputs=recording.inputs | added) if added else recording


class Fit(Struct, frozen=True):
    """A learned machine, with the interpretation that it needed."""

    interpretation: Interpretation
    recordings: dict[int, Recording]
    """After the interpretation was applied."""
    learned: Learned


def fit(recordings: Mapping[int, Recording], indexes: Indexes) -> Fit:
    def fit_with(interpretation: Interpretation) -> Fit:
        applied = {number: interpretation.apply(recordings[number]) for number in recordings}
        return Fit(interpretation, applied, learn(applied, interpretation))

    named = any(recording.inputs for recording in recordings.values())
    best = fit_with(Interpretation(inputs_named=named, indexes=indexes))
    for _ in range(_ROUNDS):
        old, learned = best.interpretation, best.learned
        shorter = map(fit_with, _without_detours(old, learned))
        if better := next(
            (f for f in shorter if f.learned.unexplained < learned.unexplained), None
        ):
            best = better
            continue
        inputs = infer_inputs(learned, old.inferred_inputs, best.recordings.values(), indexes)
        new = _with_named_count(best)
        if new is None and inputs != old.inferred_inputs:
            new = structs.replace(old, inferred_inputs=inputs)
        new = new or _with_new_count(best)
        if new is None:
            break
        best = fit_with(new)
    return best


def _without_detours(current: Interpretation, learned: Learned) -> list[Interpretation]:
    """Interpretations that each leave out one more likely detour, and one that leaves out all."""
    suspects = [visit.following for visit in chain(*learned.unexplained_choices) if visit.following]
    for argument in learned.unexplained_arguments:
        suspects += [visit for visit in argument.visits if not visit.ok]
    used = {source.step for source in learned.machine.sources() if isinstance(source, StepField)}
    found = set()
    kinds = {(visit.label, step.outcome, step.ok, step.safe) for visit, step in sends(suspects)}
    for label, outcome, ok, safe in kinds:
        alike = [visit for visit in learned.states if visit.label == label]
        refused = recordings_of(visit for visit in alike if visit.outcome == outcome)
        needless = safe and label not in used and len(recordings_of(alike)) < len(learned.traces)
        if needless if ok else len(refused) == 1 < len(learned.traces):
            found.add((label, outcome))
    additions = [{detour} for detour in sorted(found)] + [found] * (len(found) > 1)
    return [structs.replace(current, detours=current.detours | added) for added in additions]


def _repeated(current: Fit) -> list[tuple[Visit, Visit]]:
    """The writes after which nothing tells what comes next, each with the step that did."""
    visits, counted = chain(*current.learned.unexplained_choices), current.interpretation.counted
    writes = (visit for visit, step in sends(visits) if step.ok and not step.safe)
    ways = ((visit, visit.following) for visit in writes if visit.following)
    return [(visit, then) for visit, then in ways if then.label not in counted]


def _with_named_count(current: Fit) -> Interpretation | None:
    """The interpretation in which an input says how often a step is made, if one does."""
    old, inputs = current.interpretation, {n: r.inputs for n, r in current.recordings.items()}
    for label in dict.fromkeys(then.label for _, then in _repeated(current)):
        counts = Counter(each.recording for each in current.learned.states if each.label == label)
        for path in (path for given in inputs.values() for path, _ in values.fields(given)):
            if max(counts.values()) > 1 and all(
                values.at(inputs[n], path) == counts[n] for n in inputs
            ):
                return structs.replace(old, counted={**old.counted, label: path})
    return None


def _with_new_count(current: Fit) -> Interpretation | None:
    """The interpretation with a new input for how often the very same write is made."""
    old, taken = current.interpretation, chain(*(r.inputs for r in current.recordings.values()))
    for visit, then in _repeated(current):
        if (label := visit.label) == then.label and visit.arguments == then.arguments:
            name = unused(f"{step_name(label)}Count", set(taken))
            added = (*old.inferred_inputs, InferredInput(name=name, label=label, shape="count"))
            counted = {**old.counted, label: f"/{name}"}
            return structs.replace(old, counted=counted, inferred_inputs=added)
    return None
