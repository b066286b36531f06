"""Learns, and where a value or a choice stays unexplained, reads the recordings anew and retries.

The readings are: an operation is several, a step was a detour, a value is an input that nobody
named, or the number of rounds is.
"""

from collections import Counter
from collections.abc import Iterator, Mapping

from msgspec import Struct, structs

from wirebench_workflows import names
from wirebench_workflows.learning.invention import Invention, invent, step_name
from wirebench_workflows.learning.learner import Learned, Setting, learn
from wirebench_workflows.learning.places import Places
from wirebench_workflows.learning.selectors import selectors_of
from wirebench_workflows.learning.traces import Visit, label_of, recordings_of, sends
from wirebench_workflows.machine import values
from wirebench_workflows.machine.sources import Earlier
from wirebench_workflows.recording import Recording

_ROUNDS = 10


class Reading(Struct, frozen=True, kw_only=True):
    setting: Setting
    detours: frozenset[tuple[str, str]] = frozenset()
    """Steps, by label and outcome, that are left out: refused ones, and reads that nothing uses."""
    inventions: tuple[Invention, ...] = ()

    def of(self, recording: Recording) -> Recording:
        selectors = self.setting.selectors
        if self.detours:
            kept = (
                s
                for s in recording.steps
                if (label_of(s, selectors), s.outcome) not in self.detours
            )
            recording = structs.replace(recording, steps=tuple(kept))
        found = {each.name: each.value_in(recording, selectors) for each in self.inventions}
        invented = {name: value for name, value in found.items() if value is not values.ABSENT}
        return (
            structs.replace(recording, inputs={**recording.inputs, **invented})
            if invented
            else recording
        )


class Fit(Struct, frozen=True):
    reading: Reading
    recordings: dict[int, Recording]
    """As they are read."""
    learned: Learned

    @property
    def gaps(self) -> int:
        return len(self.learned.holes) + len(self.learned.forks)


def fit(recordings: Mapping[int, Recording], places: Places) -> Fit:
    plain = Setting(inputs_named=any(each.inputs for each in recordings.values()), places=places)
    fits = []
    if selectors := selectors_of(recordings.values(), places):
        fits.append(_refined(recordings, structs.replace(plain, selectors=selectors)))
    if not fits or fits[0].gaps or fits[0].reading.inventions:
        fits.append(_refined(recordings, plain))
    return min(fits, key=lambda each: (each.gaps, len(each.reading.inventions)))


def _refined(recordings: Mapping[int, Recording], setting: Setting) -> Fit:
    def under(reading: Reading) -> Fit:
        read = {number: reading.of(each) for number, each in recordings.items()}
        return Fit(reading, read, learn(read, reading.setting))

    best = under(Reading(setting=setting))
    for _ in range(_ROUNDS):
        shorter = (under(reading) for reading in _without_detours(best))
        better = next((each for each in shorter if each.gaps < best.gaps), None)
        reading = None if better else _with_inputs(best) or _with_count(best)
        if not (better or reading):
            break
        best = better or under(reading or best.reading)
    return best


def _without_detours(current: Fit) -> Iterator[Reading]:
    learned = current.learned
    suspects = [each.following for fork in learned.forks for each in fork.visits if each.following]
    suspects += [visit for hole in learned.holes for visit in hole.visits if not visit.ok]
    used = {each.step for each in learned.machine.sources() if isinstance(each, Earlier)}
    found = set()
    for label, outcome, ok, safe in {
        (v.label, s.outcome, s.ok, s.safe) for v, s in sends(suspects)
    }:
        alike = [each for each in learned.states if each.label == label]
        refused = recordings_of(each for each in alike if each.outcome == outcome)
        needless = safe and label not in used and len(recordings_of(alike)) < len(learned.traces)
        if needless if ok else len(refused) == 1 < len(learned.traces):
            found.add((label, outcome))
    choices = [{each} for each in sorted(found)] + [found] * (len(found) > 1)
    return (
        structs.replace(current.reading, detours=current.reading.detours | each) for each in choices
    )


def _with_inputs(current: Fit) -> Reading | None:
    reading, setting = current.reading, current.reading.setting
    made = invent(
        current.learned.holes,
        reading.inventions,
        current.recordings.values(),
        setting.selectors,
        setting.places,
    )
    return (
        None
        if tuple(made) == reading.inventions
        else structs.replace(reading, inventions=tuple(made))
    )


def _with_count(current: Fit) -> Reading | None:
    reading, setting = current.reading, current.reading.setting
    visits: list[Visit] = [visit for fork in current.learned.forks for visit in fork.visits]
    again = [
        v.label for v, step in sends(visits) if v.choice == v.label and step.ok and not step.safe
    ]
    label = next((each for each in again if each not in setting.counted), None)
    if label is None:
        return None
    counts = Counter(visit.recording for visit in current.learned.states if visit.label == label)
    inputs = {number: each.inputs for number, each in current.recordings.items()}
    paths = (path for each in inputs.values() for path, _ in values.fields(each))
    given = (p for p in paths if all(values.at(inputs[n], p) == counts[n] for n in inputs))
    path, inventions = next(given, None), reading.inventions
    if path is None:
        name = names.unused(
            f"{step_name(label)}Count", {key for each in inputs.values() for key in each}
        )
        path, inventions = (
            f"/{name}",
            (*inventions, Invention(name=name, label=label, shape="count")),
        )
    setting = structs.replace(setting, counted={**setting.counted, label: path})
    return structs.replace(reading, setting=setting, inventions=inventions)
