"""Explains a longer string as fixed text with values in it."""

import re
from collections.abc import Callable, Iterator, Sequence

from wirebench_workflows import names
from wirebench_workflows.learning import candidates
from wirebench_workflows.learning.candidates import Sample, distinct, representatives
from wirebench_workflows.learning.indexes import Indexes, holds, occurrences
from wirebench_workflows.machine import Source, values
from wirebench_workflows.machine.computed import Text
from wirebench_workflows.machine.stored import Element, Input, Item, StepFailure, StepRequest

_ID = re.compile(r"(?<![\w-])(?=[\w-]*\d)[\w-]{3,}")
_MAX_IDS = 8

_Offsets = tuple[int, ...]
"""How much of each sample's string is explained."""


def embedded(samples: Sequence[Sample], indexes: Indexes) -> list[Source]:
    """The sources whose value occurs somewhere in every sample."""
    proposed: list[Source] = []
    for text, memory, _ in representatives(samples):
        parts = {key for _, index in indexes.roots(memory) for key in index.scalars if key in text}
        for part in sorted(parts):
            if next(occurrences(part, text), None) is not None:
                proposed += candidates.direct(part, memory, indexes)
        for part in [text, *_ID.findall(text)[:_MAX_IDS], *re.findall(r"\d+", text)[:_MAX_IDS]]:
            proposed += candidates.derived("", part, memory, indexes)
    return [
        candidates.narrowed(source, samples)
        for source in distinct(proposed)
        if not isinstance(source, StepRequest)
        and all(holds(value, source.read(memory)) for value, memory, _ in samples)
    ]


def template(
    samples: Sequence[Sample], indexes: Indexes, order: Callable[[list[Source]], list[Source]]
) -> Text | None:
    """Find one sequence of fixed text and sources that spells every sample."""
    if not all(isinstance(sample.value, str) for sample in samples):
        return None
    usable, seen_once = [], len({sample.visit.recording for sample in samples}) == 1
    for source in order(embedded(samples, indexes)):
        texts = [str(values.text_of(source.read(sample.memory))) for sample in samples]
        if texts == [sample.value for sample in samples]:
            continue  # A message that quotes the whole string is no part of it.
        # A value that never varied is fixed text, unless it was given, offered, or seen only once.
        is_passed_on = isinstance(source, Input | StepFailure) or (
            seen_once and not names.is_plain(texts[0])
        )
        is_own = seen_once and isinstance(source, Input | Item | Element)
        if len(set(texts)) > 1 or is_own or (is_passed_on and names.is_distinctive(texts[0])):
            usable.append((source, texts))
    usable.sort(key=lambda pair: -sum(map(len, pair[1])))
    pieces = _spell([sample.value for sample in samples], usable) if usable else None
    if pieces is None or all(isinstance(piece, str) for piece in pieces):
        return None
    return Text(pieces=tuple(pieces))


def _spell(texts: list[str], usable: list[tuple[Source, list[str]]]) -> list[str | Source] | None:
    """Search depth-first for pieces that spell all the texts, trying sources in the given order."""

    def steps(offsets: _Offsets) -> Iterator[tuple[str | Source, _Offsets]]:
        for source, parts in usable:
            if all(map(str.startswith, texts, parts, offsets)) and offsets[0] in occurrences(
                parts[0], texts[0]
            ):
                yield source, tuple(at + len(part) for at, part in zip(offsets, parts, strict=True))
        letters = {text[at : at + 1] for text, at in zip(texts, offsets, strict=True)}
        if len(letters) == 1 and "" not in letters:
            yield letters.pop(), tuple(at + 1 for at in offsets)

    end = tuple(map(len, texts))
    stack: list[tuple[_Offsets, list[str | Source]]] = [((0,) * len(texts), [])]
    tried = set()
    while stack:
        offsets, pieces = stack.pop()
        if offsets == end:
            return pieces
        for piece, after in reversed([*steps(offsets)]) if offsets not in tried else ():
            is_text = pieces and isinstance(piece, str) and isinstance(pieces[-1], str)
            stack.append(
                (after, [*pieces[:-1], f"{pieces[-1]}{piece}"] if is_text else [*pieces, piece])
            )
        tried.add(offsets)
    return None
