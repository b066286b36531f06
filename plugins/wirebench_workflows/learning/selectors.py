"""Finds operations that do several things, told apart by one argument, such as an RPC's method."""

from collections import defaultdict
from collections.abc import Iterable

from wirebench_workflows import names
from wirebench_workflows.learning.places import Places
from wirebench_workflows.learning.traces import Selectors
from wirebench_workflows.machine import values
from wirebench_workflows.recording import Recording, Step

_MOST_KINDS = 24


def selectors_of(recordings: Iterable[Recording], places: Places) -> Selectors:
    steps: dict[str, list[tuple[Recording, int]]] = defaultdict(list)
    for recording in recordings:
        for index, step in enumerate(recording.steps):
            steps[step.ref].append((recording, index))
    found = {}
    for ref, uses in steps.items():
        first: Step = uses[0][0].steps[uses[0][1]]
        paths = (path for path, _ in values.fields(first.arguments))
        if path := next((path for path in paths if _selects(path, uses, places)), None):
            found[ref] = path
    return found


def _selects(path: str, uses: list[tuple[Recording, int]], places: Places) -> bool:
    """Its few words come again and again, from neither the inputs nor the service."""
    words = [values.at(recording.steps[index].arguments, path) for recording, index in uses]
    if not all(map(names.is_plain, words)):
        return False
    if not 1 < len(set(words)) <= min(_MOST_KINDS, (len(words) + 1) // 2):
        return False
    pairs = {(id(recording), word) for (recording, _), word in zip(uses, words, strict=True)}
    varies_within = len(pairs) > len({key for key, _ in pairs})
    if not varies_within and not uses[0][0].inputs:
        return False
    return not all(_has_source(word, *use, places) for word, use in zip(words, uses, strict=True))


def _has_source(word: str, recording: Recording, index: int, places: Places) -> bool:
    inputs = places.index(recording.inputs)
    keyed = any(
        path and isinstance(each, dict) and word in each for path, each in inputs.collections
    )
    replies = (places.index(step.reply) for step in recording.steps[:index])
    return keyed or word in inputs.scalars or any(word in reply.scalars for reply in replies)
