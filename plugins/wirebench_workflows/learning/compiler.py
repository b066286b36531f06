"""Learns a machine from any number of recordings, and checks it against the three gates."""

from collections.abc import Mapping
from decimal import ROUND_DOWN, ROUND_UP, Decimal
from functools import partial

from msgspec import Struct

from wirebench_workflows.learning.indexes import Indexes
from wirebench_workflows.learning.inferred_inputs import InferredInput
from wirebench_workflows.learning.interpretations import Fit, fit
from wirebench_workflows.learning.learner import Learned, learn
from wirebench_workflows.learning.order import Order
from wirebench_workflows.learning.replay import Learner, Miss, Tally, hold_out, replay
from wirebench_workflows.learning.traces import (
    Choice,
    End,
    Visit,
    branch_label,
    grouped,
    recordings_of,
)
from wirebench_workflows.recording import Recording

_FIRST_CORE = 8
_MAX_CORE = 24
"""The core stops growing here if something is unexplained, as more would not explain it."""
_PRECISION = Decimal("0.0001")
_MAX_LISTED = 10


class Verdict(Struct, frozen=True, kw_only=True):
    """The figures of the three gates, which of them failed, and what to do about it."""

    coverage: Decimal
    unsafe_rate: Decimal
    ambiguous: bool
    failed: list[str]
    advice: list[str]
    seen_once: list[str]


class Compiled(Struct, frozen=True):
    fit: Fit
    verdict: Verdict

    @property
    def inferred_inputs(self) -> dict[str, InferredInput]:
        return {inferred.name: inferred for inferred in self.fit.interpretation.inferred_inputs}

    @property
    def passed(self) -> bool:
        return not self.verdict.failed


def compile_recordings(recordings: Mapping[int, Recording], coverage_gate: Decimal) -> Compiled:
    fitted, tally = fit_all(recordings)
    learner = partial(learn, options=fitted.interpretation)
    verdict = check_gates(fitted.learned, fitted.recordings, learner, coverage_gate, tally)
    return Compiled(fitted, verdict)


def fit_all(recordings: Mapping[int, Recording]) -> tuple[Fit, Tally]:
    """Learn from a core of the recordings, which grows until the machine rebuilds the others.

    The others have no part in the machine, so their replays, which are returned too, are their
    holdout test.
    """
    indexes = Indexes()
    core = set(list(recordings)[:_FIRST_CORE])
    while True:
        fitted = fit({number: recordings[number] for number in sorted(core)}, indexes)
        tally = Tally()
        for number in (number for number in recordings if number not in core):
            recording = fitted.interpretation.apply(recordings[number])
            tally.add(number, recording.steps, 0, replay(fitted.learned.machine, recording))
        if not tally.misses or (fitted.learned.unexplained and len(core) >= _MAX_CORE):
            return fitted, tally
        core.update(number for number, _ in tally.misses[: len(core) // 2])


def check_gates(
    whole: Learned,
    recordings: Mapping[int, Recording],
    learner: Learner,
    coverage_gate: Decimal,
    tally: Tally,
) -> Verdict:
    """Check the gates for `whole`, which `learner` made from `recordings`.

    `tally` holds the replays of any further recordings.
    """
    unfit = [(n, miss) for n in recordings if (miss := replay(whole.machine, recordings[n]))]
    if whole.unexplained and unfit:  # It fails already, and with fewer recordings it would too.
        for number, recording in recordings.items():
            tally.add(number, recording.steps, 0, dict(unfit).get(number))
    elif len(recordings) > 1:
        hold_out(recordings, whole, learner, tally)
    # Steps on branches seen once are excused only up to the number of steps that were rebuilt.
    counted = tally.rebuilt + tally.missed + max(0, tally.excused - tally.rebuilt)
    coverage = _share(tally.rebuilt, counted, ROUND_DOWN)
    unsafe = list(Order(whole.traces).shortcuts(whole.machine))
    rules = len(whole.machine.rules())
    unsafe_rate = _share(len(unsafe) + tally.wrong_writes, rules + tally.writes, ROUND_UP)

    advice = {
        "ambiguity": [
            *(_about_choice(whole.states[own[0]], own) for own in whole.unexplained_choices),
            *(
                f"Several steps may follow '{name}', and no condition tells which. Record each."
                for name, state in whole.machine.states.items()
                if any(not rule.when for each in state.outcomes.values() for rule in each.next[:-1])
            ),
        ],
        "unsafe": [
            f"The machine allows {_shown(choice)} without {skipped}, which no "
            "recording does. Record the task again from its first step."
            for choice, skipped in unsafe
        ],
        "coverage": [
            f"Nothing explains {argument.path} of {argument.label}. Name in `inputs` its value, or "
            "what it was chosen by, and record lists with more items, both taken and skipped."
            for argument in whole.unexplained_arguments
        ],
    }
    advice["unsafe"] += [_about_miss(n, miss) for n, miss in tally.misses if miss.is_wrong_write]
    if len(recordings) < 2:
        advice["coverage"].append(
            "One recording cannot be checked. Record the task with other inputs."
        )
    elif coverage < coverage_gate or unfit:
        advice["coverage"] += [_about_miss(*pair) for pair in unfit or tally.misses] or [
            "The recordings have too little in common. Record each way through the task twice."
        ]
    rare = {f"Without recording {n}: {miss.message}": None for n, miss in tally.seen_once}
    all_advice = dict.fromkeys(line for lines in advice.values() for line in lines)
    return Verdict(
        coverage=coverage,
        unsafe_rate=unsafe_rate,
        ambiguous=bool(advice["ambiguity"]),
        failed=[gate for gate, lines in advice.items() if lines],
        advice=list(all_advice)[:_MAX_LISTED],
        seen_once=list(rare)[:_MAX_LISTED],
    )


def _share(part: int, whole: int, rounding: str) -> Decimal:
    return (Decimal(part) / max(whole, 1)).quantize(_PRECISION, rounding).normalize()


def _shown(choice: Choice) -> str:
    return (
        f"the end ('{choice.goal}')"
        if isinstance(choice, End)
        else choice.removeprefix(branch_label(""))
    )


def _about_miss(number: int, miss: Miss) -> str:
    return (
        f"Recording {number}, step {miss.step}: {miss.message} Record another run like it with "
        "different values, or leave it out with `exclude`."
    )


def _about_choice(state: str, visits: list[Visit]) -> str:
    ways = grouped(visits, lambda visit: _shown(visit.choice))
    listed = " or ".join(
        f"{way} (recording {', '.join(map(str, sorted(recordings_of(visits))[:_MAX_LISTED]))})"
        for way, visits in ways.items()
    )
    return (
        f"At '{state}' comes {listed}, and no input or reply tells which. Record each way "
        "again with what decides it named in `inputs`, or leave one out with `exclude`."
    )
