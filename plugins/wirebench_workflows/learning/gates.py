"""The three gates that a machine must pass to become a driver, and what to do when one fails."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from decimal import ROUND_DOWN, ROUND_UP, Decimal

from msgspec import Struct

from wirebench_workflows.learning import safety
from wirebench_workflows.learning.assembly import Fork
from wirebench_workflows.learning.holdout import Holdout, Learner, Tally
from wirebench_workflows.learning.learner import Learned
from wirebench_workflows.learning.order import Order
from wirebench_workflows.learning.replay import Miss, replay
from wirebench_workflows.learning.traces import Choice, End
from wirebench_workflows.machine.driver import Machine
from wirebench_workflows.recording import Recording

_PLACES = Decimal("0.0001")
_MOST_LISTED = 10


class Verdict(Struct, frozen=True, kw_only=True):
    coverage: Decimal
    unsafe_rate: Decimal
    ambiguous: bool
    failed: list[str]
    advice: list[str]
    seen_once: list[str]


def judge(
    whole: Learned,
    recordings: Mapping[int, Recording],
    learner: Learner,
    coverage_gate: Decimal,
    tally: Tally,
) -> Verdict:
    """`whole` is what `learner` makes of `recordings`; `tally` holds replays of further ones."""
    unfit = [(n, miss) for n, each in recordings.items() if (miss := replay(whole.machine, each))]
    if len(recordings) > 1:
        Holdout(recordings, whole).replay(learner, tally)
    # Branches that were seen once are excused only while most of the steps are not among them.
    judged = tally.rebuilt + tally.missed + max(0, tally.excused - tally.rebuilt)
    coverage = _share(tally.rebuilt, judged, ROUND_DOWN)
    shortcuts = list(safety.shortcuts(whole.machine, Order(whole.traces)))
    rules = sum(1 for state in whole.machine.states.values() for _ in state.rules())
    unsafe_rate = _share(len(shortcuts) + tally.wrong_writes, rules + tally.writes, ROUND_UP)

    advice = {
        "ambiguity": [*map(_about_fork, whole.forks), *_untold_rules(whole.machine)],
        "unsafe": [
            f"The machine allows {_shown(each.choice)} without {', '.join(each.skipped)}, which no "
            "recording does. Record the task again from its first step."
            for each in shortcuts
        ],
        "coverage": [
            f"Nothing explains {hole.path} of {hole.label}. Name its value in `inputs`."
            for hole in whole.holes
        ],
    }
    advice["unsafe"] += [_about_miss(n, miss) for n, miss in tally.misses if _is_wrong_write(miss)]
    if len(recordings) < 2:
        advice["coverage"].append(
            "One recording cannot be checked. Record the task with other inputs."
        )
    elif coverage < coverage_gate or unfit:
        advice["coverage"] += [_about_miss(*each) for each in unfit or tally.misses] or [
            "The recordings have too little in common. Record each way through the task twice."
        ]
    rare: dict[tuple[int, str], str] = {}
    for n, miss in tally.seen_once:
        rare.setdefault((n, miss.message), f"Recording {n}, step {miss.step}: {_rare(miss)}")
    return Verdict(
        coverage=coverage,
        unsafe_rate=unsafe_rate,
        ambiguous=bool(advice["ambiguity"]),
        failed=[gate for gate, lines in advice.items() if lines],
        advice=list(dict.fromkeys(line for lines in advice.values() for line in lines))[
            :_MOST_LISTED
        ],
        seen_once=list(rare.values())[:_MOST_LISTED],
    )


def _share(part: int, whole: int, rounding: str) -> Decimal:
    return (Decimal(part) / max(whole, 1)).quantize(_PLACES, rounding).normalize()


def _is_wrong_write(miss: Miss) -> bool:
    return miss.move is not None and not miss.move.action.safe


def _shown(choice: Choice) -> str:
    return f"the end ('{choice.goal}')" if isinstance(choice, End) else choice


def _rare(miss: Miss) -> str:
    return (
        f"without this recording, {miss.message[0].lower()}{miss.message[1:]}"
        if miss.code.startswith("wrong")
        else miss.message
    )


def _about_miss(number: int, miss: Miss) -> str:
    return (
        f"Recording {number}, step {miss.step}: {miss.message} Record another run like it with "
        "different values, or leave it out with `exclude`."
    )


def _about_fork(fork: Fork) -> str:
    ways = defaultdict(list)
    for visit in fork.visits:
        ways[_shown(visit.choice)].append(visit.recording)
    listed = " or ".join(
        f"{way} (recording {', '.join(map(str, sorted(set(numbers))[:_MOST_LISTED]))})"
        for way, numbers in ways.items()
    )
    return (
        f"After '{fork.state}' comes {listed}, and no input or reply tells which. Record each way "
        "again with what decides it named in `inputs`, or leave one out with `exclude`."
    )


def _untold_rules(machine: Machine) -> Iterator[str]:
    for name, state in machine.states.items():
        if any(not rule.when for outcome in state.outcomes.values() for rule in outcome.next[:-1]):
            yield f"Several steps may follow '{name}', and no condition tells which. Record each."
