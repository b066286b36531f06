"""Learns a machine from any number of recordings, and takes it through the gates.

A large set is learned from a core, which grows until the machine rebuilds all the others. Those
others have no say in the machine, so their replay is their leave-one-out test.
"""

from collections.abc import Mapping
from decimal import Decimal
from functools import partial
from itertools import pairwise

from msgspec import Struct

from wirebench_workflows.learning.fitting import Fit, fit
from wirebench_workflows.learning.gates import Verdict, judge
from wirebench_workflows.learning.holdout import Tally
from wirebench_workflows.learning.learner import learn
from wirebench_workflows.learning.places import Places
from wirebench_workflows.learning.replay import replay
from wirebench_workflows.recording import Recording

_FIRST_CORE = 6
_LEARNED_WHOLE = 8
_CORE_FOR_A_GAP = 24
"""More recordings than this will not explain what this many leave unexplained."""


class Compiled(Struct, frozen=True):
    fit: Fit
    verdict: Verdict

    @property
    def passed(self) -> bool:
        return not self.verdict.failed


def compile_recordings(recordings: Mapping[int, Recording], coverage_gate: Decimal) -> Compiled:
    fitted, tally = fit_all(recordings)
    learner = partial(learn, setting=fitted.reading.setting)
    return Compiled(fitted, judge(fitted.learned, fitted.recordings, learner, coverage_gate, tally))


def fit_all(recordings: Mapping[int, Recording]) -> tuple[Fit, Tally]:
    """The fit of the core, and the replay of the rest."""
    places = Places()
    core = _most_varied(recordings)
    while True:
        fitted = fit({number: recordings[number] for number in sorted(core)}, places)
        tally = Tally()
        for number in (each for each in recordings if each not in core):
            recording = fitted.reading.of(recordings[number])
            tally.add(number, recording, 0, replay(fitted.learned.machine, recording))
        if not tally.misses or (fitted.gaps and len(core) >= _CORE_FOR_A_GAP):
            return fitted, tally
        core.update(number for number, _ in tally.misses[: len(core) // 2])


def _most_varied(recordings: Mapping[int, Recording]) -> set[int]:
    """Recordings that between them show each succession of steps, and each input."""
    if len(recordings) <= _LEARNED_WHOLE:
        return set(recordings)
    traits = {
        number: {each.goal, *each.inputs, *pairwise((s.operation, s.outcome) for s in each.steps)}
        for number, each in recordings.items()
    }
    shown: set[object] = set()
    core: set[int] = set()
    while len(core) < _FIRST_CORE or any(each - shown for each in traits.values()):
        if len(core) >= _CORE_FOR_A_GAP or not traits:
            break
        number = max(traits, key=lambda each: len(traits[each] - shown))
        shown |= traits.pop(number)
        core.add(number)
    return core
