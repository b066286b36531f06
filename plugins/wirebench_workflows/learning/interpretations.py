"""Learns a machine, and while something is unexplained, reinterprets the recordings and retries.

It may find that one operation does several things, that a step was a detour, or that a value or a
number of rounds is an input that nobody named.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from msgspec import Struct, structs

from wirebench_core.toolbox.identifiers import unused
from wirebench_workflows import names
from wirebench_workflows.learning.assembly import Learned
from wirebench_workflows.learning.indexes import Indexes
from wirebench_workflows.learning.inferred_inputs import InferredInput, infer_inputs, step_name
from wirebench_workflows.learning.learner import learn
from wirebench_workflows.learning.traces import (
    LearnOptions,
    Selectors,
    label_of,
    recordings_of,
    sends,
)
from wirebench_workflows.machine import values
from wirebench_workflows.machine.sources import StepField
from wirebench_workflows.recording import Recording

_ROUNDS = 10
_MAX_SELECTOR_VALUES = 24


class Interpretation(LearnOptions, frozen=True, kw_only=True):
    """How the recordings are adjusted before they are learned from."""

    detours: frozenset[tuple[str, str]] = frozenset()
    """The label and outcome of steps to leave out: refused ones, and reads that nothing uses."""
    inferred_inputs: tuple[InferredInput, ...] = ()

    def apply(self, recording: Recording) -> Recording:
        """A recording without its detours, and with the inferred inputs."""
        selectors, steps = self.selectors, recording.steps
        kept = (s for s in steps if (label_of(s, selectors), s.outcome) not in self.detours)
        recording = structs.replace(recording, steps=tuple(kept))
        found = {new.name: new.value_in(recording, selectors) for new in self.inferred_inputs}
        added = {name: value for name, value in found.items() if value is not values.ABSENT}
        return structs.replace(recording, inputs=recording.inputs | added) if added else recording


class Fit(Struct, frozen=True):
    """A learned machine, with the interpretation that it needed."""

    interpretation: Interpretation
    recordings: dict[int, Recording]
    """After the interpretation was applied."""
    learned: Learned


def fit(recordings: Mapping[int, Recording], indexes: Indexes) -> Fit:
    """Learn with and without selectors, and keep the fit that leaves least unexplained."""
    named = any(recording.inputs for recording in recordings.values())
    plain = Interpretation(inputs_named=named, indexes=indexes)
    fits = []
    if selectors := _selectors(recordings.values(), indexes):
        fits.append(_refined(recordings, structs.replace(plain, selectors=selectors)))
    if not fits or fits[0].learned.unexplained or fits[0].interpretation.inferred_inputs:
        fits.append(_refined(recordings, plain))
    return min(
        fits, key=lambda fit: (fit.learned.unexplained, len(fit.interpretation.inferred_inputs))
    )


def _refined(recordings: Mapping[int, Recording], first: Interpretation) -> Fit:
    def fit_with(interpretation: Interpretation) -> Fit:
        applied = {number: interpretation.apply(recordings[number]) for number in recordings}
        return Fit(interpretation, applied, learn(applied, interpretation))

    best = fit_with(first)
    for _ in range(_ROUNDS):
        shorter = map(fit_with, _without_detours(best.interpretation, best.learned))
        if better := next(
            (fit for fit in shorter if fit.learned.unexplained < best.learned.unexplained), None
        ):
            best = better
        elif with_more_inputs := _with_inputs(best) or _with_count(best):
            best = fit_with(with_more_inputs)
        else:
            break
    return best


def _without_detours(current: Interpretation, learned: Learned) -> list[Interpretation]:
    """Interpretations that each leave out one more likely detour, and one that leaves out all."""
    suspects = [visit.following for visit in learned.undecided_visits() if visit.following]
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


def _with_inputs(current: Fit) -> Interpretation | None:
    """The interpretation with an input for each unexplained argument; None if it is unchanged."""
    old, arguments = current.interpretation, current.learned.unexplained_arguments
    inputs = infer_inputs(arguments, old.inferred_inputs, current.recordings.values(), old)
    return None if inputs == old.inferred_inputs else structs.replace(old, inferred_inputs=inputs)


def _with_count(current: Fit) -> Interpretation | None:
    """The interpretation in which an input says how often a write is repeated, if one is."""
    old, visits = current.interpretation, current.learned.undecided_visits()
    writes = (visit for visit, step in sends(visits) if step.ok and not step.safe)
    again = ((visit, visit.following) for visit in writes if visit.choice == visit.label)
    repeated = (visit.label for visit, then in again if then and then.arguments == visit.arguments)
    label = next((label for label in repeated if label not in old.counted), None)
    if label is None:
        return None
    counts = Counter(visit.recording for visit in current.learned.states if visit.label == label)
    inputs = {number: recording.inputs for number, recording in current.recordings.items()}
    for path in (path for given in inputs.values() for path, _ in values.fields(given)):
        if all(values.at(inputs[number], path) == counts[number] for number in inputs):
            return structs.replace(old, counted={**old.counted, label: path})
    name = unused(f"{step_name(label)}Count", set[str]().union(*inputs.values()))
    added = (*old.inferred_inputs, InferredInput(name=name, label=label, shape="count"))
    return structs.replace(old, counted={**old.counted, label: f"/{name}"}, inferred_inputs=added)


def _selectors(recordings: Iterable[Recording], indexes: Indexes) -> Selectors:
    """Find operations that do several things, told apart by one argument, as an RPC's method."""
    steps: dict[str, list[tuple[Recording, int]]] = defaultdict(list)
    for recording in recordings:
        for index, step in enumerate(recording.steps):
            steps[step.ref].append((recording, index))
    found = {}
    for ref, uses in steps.items():
        recording, index = uses[0]
        paths = (path for path, _ in values.fields(recording.steps[index].arguments))
        if path := next((path for path in paths if _selects(path, uses, indexes)), None):
            found[ref] = path
    return found


def _selects(path: str, uses: list[tuple[Recording, int]], indexes: Indexes) -> bool:
    """Whether an argument repeats a few words that come from neither the inputs nor the service."""
    words = [values.at(recording.steps[index].arguments, path) for recording, index in uses]
    if not all(map(names.is_plain, words)):
        return False
    if not 1 < len(set(words)) <= min(_MAX_SELECTOR_VALUES, (len(words) + 1) // 2):
        return False
    pairs = {(id(recording), word) for (recording, _), word in zip(uses, words, strict=True)}
    varies_within = len(pairs) > len({key for key, _ in pairs})
    if not varies_within and not uses[0][0].inputs:
        return False
    sourced = (_has_source(word, *use, indexes) for word, use in zip(words, uses, strict=True))
    return sum(sourced) * 2 < len(words)


def _has_source(word: str, recording: Recording, index: int, indexes: Indexes) -> bool:
    inputs = indexes.index(recording.inputs)
    keyed = any(
        path and isinstance(entries, dict) and word in entries
        for path, entries in inputs.collections
    )
    replies = (indexes.index(step.reply) for step in recording.steps[:index])
    return keyed or word in inputs.scalars or any(word in reply.scalars for reply in replies)
