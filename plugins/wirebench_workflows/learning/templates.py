"""Explains a longer text as fixed words with values in it."""

import re
from collections.abc import Iterator, Sequence

from wirebench_workflows import names
from wirebench_workflows.learning import candidates, edits
from wirebench_workflows.learning.indexes import Indexes, holds, occurrences, shared_start
from wirebench_workflows.learning.ranking import Argument, agreed, origin
from wirebench_workflows.learning.samples import (
    PART,
    Sample,
    Search,
    distinct,
    explains,
    narrowed,
    representatives,
)
from wirebench_workflows.learning.traces import grouped
from wirebench_workflows.machine import Source, values
from wirebench_workflows.machine.computed import Joined, Text, call
from wirebench_workflows.machine.stored import Element, Input, Item, StepFailure, StepRequest

_ID = re.compile(r"(?<![\w-])(?=[\w-]*\d)[\w-]{3,}")
_MAX_IDS = 8
_MAX_GAPS = 40
_DELIMITERS = {",": ',"\n', ";": ';"\n', "\t": "\t\n", "|": "|\n", '"': '"\\\n'}
"""By a mark that ends a field, those that a value beside it would have to escape."""
_WORDS = (
    r"[0-9]{4}-[0-9]{2}-[0-9]{2}",
    r"-?[0-9]+(\.[0-9]+)?",
    r"\w+",
    r"[\w.@-]*\w",
    r"\[.\]",
    r"[^\s,]+(, [^\s,.]+)*",
)
_LINES = (r"((\W).*\n?(\2.*\n?)*)?", r"(.+\n)*", r"(?s).*", r"(.*\n)*(?=.+\n?\Z)")
"""What may be worked out within a text. The latter start a line, and may be empty."""

_Offsets = tuple[int, ...]
"""How much of each sample's text is explained."""
_Piece = tuple[str | Source, Sequence[str]]
"""Fixed text or a source, with what it gives in each sample."""


def template(
    argument: Argument, search: Search, *, is_thorough: bool, has_gaps: bool = False
) -> Source | None:
    """One sequence of fixed text and sources that spells every sample.

    A thorough search tries edited texts too. A gap is a part that is worked out on its own.
    """
    samples, texts = argument.samples, [sample.value for sample in argument.samples]
    usable = _copied(argument, search.indexes)
    usable += _edited(argument, search.indexes) if is_thorough else []
    tries = iter(range(_MAX_GAPS))
    usable.sort(key=lambda piece: -sum(map(len, piece[1])))

    def steps(offsets: _Offsets) -> Iterator[_Piece]:
        rests = [text[at:] for text, at in zip(texts, offsets, strict=True)]
        done = texts[0][: offsets[0]]
        if has_gaps and done[-1:] in "\n" and len({rest.count("\n") for rest in rests}) > 1:
            yield from worked_out(_matches(_LINES, rests))
        for source, parts in usable:
            is_next = all(map(str.startswith, rests, parts))
            if is_next and (not parts[0] or offsets[0] in occurrences(parts[0], texts[0])):
                yield source, parts
        if shared_start(letters := [rest[:1] for rest in rests]):
            yield letters[0], letters
        if has_gaps and not done[-1:].isalnum():
            yield from worked_out(_words(rests))

    def worked_out(gaps: list[list[str]]) -> Iterator[_Piece]:
        for parts, _ in zip(gaps, tries, strict=False):
            own = [s._replace(value=part) for s, part in zip(samples, parts, strict=True)]
            if parts != texts and (found := _spelled(argument.path + PART, own, search)):
                yield found, parts

    start, end = (0,) * len(texts), tuple(map(len, texts))
    stack, tried = [(start, steps(start), list[str | Source]())], set()
    while stack and stack[-1][0] != end:
        offsets, options, pieces = stack[-1]
        if (step := next(options, None)) is None:
            stack.pop()
        elif (after := tuple(map(sum, zip(offsets, map(len, step[1]), strict=True)))) not in tried:
            tried.add(after)
            is_text = pieces and isinstance(step[0], str) and isinstance(pieces[-1], str)
            longer = [*pieces[:-1], f"{pieces[-1]}{step[0]}"] if is_text else [*pieces, step[0]]
            stack.append((after, steps(after), longer))
    if not stack or all(isinstance(piece, str) for piece in stack[-1][2]):
        return None
    return Text(pieces=tuple(_delimited(stack[-1][2], samples)))


def joined(path: str, samples: Sequence[Sample], search: Search) -> Source | None:
    """A text with a line, or a part, for each item of a list."""
    for separator in ["", *(it for it in candidates.SEPARATORS if it != " " or "*" not in path)]:
        lists: list[list[str]]
        if separator:
            lists = [sample.value.split(separator) if sample.value else [] for sample in samples]
        else:
            lists = [re.findall(r".*\n", sample.value) for sample in samples]
        own = [sample._replace(value=items) for sample, items in zip(samples, lists, strict=True)]
        is_whole = all(
            separator.join(o.value) == s.value for o, s in zip(own, samples, strict=True)
        )
        if is_whole and len({*map(len, lists)}) > 1 and (items := search.whole(path, own)):
            return Joined(of=items, separator=separator)
    return None


def _copied(argument: Argument, indexes: Indexes) -> list[_Piece]:
    """The sources whose value stands somewhere in every sample."""
    samples, proposed, usable = argument.samples, list[Source](), list[_Piece]()
    for text, memory, _ in representatives(samples):
        parts = {key for _, index in indexes.roots(memory) for key in index.scalars if key in text}
        for part in sorted(parts):
            if next(occurrences(part, text), None) is not None:
                proposed += candidates.direct(part, memory, indexes)
        for part in [text, *_ID.findall(text)[:_MAX_IDS], *re.findall(r"\d+", text)[:_MAX_IDS]]:
            proposed += candidates.derived("", part, memory, indexes)
    held = (
        narrowed(source, samples)
        for source in distinct(proposed)
        if not isinstance(source, StepRequest)
        and all(_stands_in(value, source.read(memory)) for value, memory, _ in samples)
    )
    seen_once = argument.recordings == 1
    for source in argument.ordered(list(held)):
        texts = _texts(source, samples)
        if texts == [sample.value for sample in samples]:
            continue  # A message that quotes the whole string is no part of it.
        # A value that never varied is fixed text, unless it was given, offered, or seen only once.
        is_passed_on = isinstance(source, Input | StepFailure) or (
            seen_once and not names.is_plain(texts[0])
        )
        is_own = seen_once and isinstance(source, Input | Item | Element)
        if len(set(texts)) > 1 or is_own or (is_passed_on and names.is_distinctive(texts[0])):
            usable.append((source, texts))
    return usable


def _stands_in(text: str, value: object) -> bool:
    return value == "" or holds(text, value)


def _edited(argument: Argument, indexes: Indexes) -> list[_Piece]:
    """The edits that stand in every sample. Those of one document that give the same are rivals."""
    samples = argument.samples
    examples = representatives(samples)
    proposed = distinct(
        s for text, memory, _ in examples for s in edits.parts(text, memory, indexes)
    )
    held = [s for s in proposed if all(holds(text, s.read(memory)) for text, memory, _ in samples)]
    held = sorted(argument.ordered(held), key=lambda source: sum(1 for _ in source.parts()))
    return [
        (agreed(best, sorted(rivals, key=lambda other: origin(other) != origin(best))), texts)
        for texts, (best, *others) in grouped(held, lambda s: tuple(_texts(s, samples))).items()
        for rivals in [[each for each in others if type(origin(each)) is type(origin(best))]]
        if len(set(texts)) > 1
    ]


def _texts(source: Source, samples: Sequence[Sample]) -> list[str]:
    return [str(values.text_of(source.read(sample.memory))) for sample in samples]


def _matches(patterns: Sequence[str], rests: list[str]) -> list[list[str]]:
    matches = ([re.match(pattern, rest) for rest in rests] for pattern in patterns)
    found = (tuple(match[0] for match in each if match) for each in matches if all(each))
    return [list(parts) for parts in dict.fromkeys(found) if len({*parts}) > 1]


def _words(rests: list[str]) -> list[list[str]]:
    """The starts of the remaining texts that may be one value, if their next words differ."""
    lines = [rest.partition("\n")[0] for rest in rests]
    if len({line.replace("[ ]", "[]").partition(" ")[0] for line in lines}) < 2:
        return []
    tail = re.sub(r"^\w+", "", lines[0][::-1][: shared_start([line[::-1] for line in lines])][::-1])
    return _matches([*_WORDS, rf".*(?={re.escape(tail)}(\n|\Z))"], rests)


def _spelled(path: str, samples: Sequence[Sample], search: Search) -> Source | None:
    """The source of one part of a text, spelled as it was there."""
    width, places = len(samples[0].value), len(samples[0].value.partition(".")[2])
    is_padded = all(len(sample.value) == width and sample.value.isdecimal() for sample in samples)
    if is_padded and any(sample.value[0] == "0" for sample in samples):
        number = search.whole(path, [s._replace(value=int(s.value)) for s in samples])
        return number and call("padded", number, width)
    source = search.whole(path, samples)
    forms = (source, call("round", source, places)) if source else ()
    return next((form for form in forms if explains(Text(pieces=(form,)), samples)), None)


def _delimited(pieces: list[str | Source], samples: Sequence[Sample]) -> Iterator[str | Source]:
    """A value must keep clear of the marks that end it, and its last line must end, as recorded."""
    fixed = ["", *(piece if isinstance(piece, str) else "" for piece in pieces), ""]
    for at, piece in enumerate(pieces):
        if isinstance(piece, str):
            yield piece
            continue
        texts, after = _texts(piece, samples), fixed[at + 2]
        beside = fixed[at][-1:] + ("" if after.startswith((", ", "; ")) else after[:1])
        marks = {mark for each in beside for mark in _DELIMITERS.get(each, "")} - {*"".join(texts)}
        if marks:
            yield call("lacking", piece, "".join(sorted(marks)))
        elif pieces[at + 1 :] and type(piece) is not Joined and {t[-1:] for t in texts} == {"\n"}:
            yield call("wholeLines", piece)
        else:
            yield piece
