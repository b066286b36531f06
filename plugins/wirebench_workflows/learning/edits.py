"""Proposes texts that are made from a known one: cut, in another case, counted up, or moved on."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import chain, permutations, product

from wirebench_core.toolbox.jsontext import Json
from wirebench_workflows.learning import candidates
from wirebench_workflows.learning.indexes import Indexes, shared_start
from wirebench_workflows.learning.samples import PART, Sample, Search, explains, given
from wirebench_workflows.machine import Source, functions, values, views
from wirebench_workflows.machine.computed import Text, call
from wirebench_workflows.machine.memory import Memory

_WORD = re.compile(r"[^\W_]+")
_MARK = re.compile(r"\n\n|[^\w\s] |\W|_")
_STARTS = (1, 7, 8, 10, 12)
"""How long an initial, a month, a day or a short hash is."""
_TOKENS = (r"\w+|\W", r"[\w.-]+|\W", r".+|\n")


def whole(value: Json, memory: Memory, indexes: Indexes) -> Iterator[Source]:
    """A whole text in another case, or with one text of the task in the place of another."""
    given = [(at, text) for text, keys in indexes.keys(memory).items() for at in keys if text]
    for field, text in _texts(memory, indexes) if isinstance(value, str) else ():
        if text != value:
            yield from (
                call(n, field) for n, edit in functions.EDITS.items() if edit(text) == value
            )
            for (old, was), (new, now) in permutations(given, 2):
                if was != text and text.replace(was, now) == value:
                    yield from (call(name, field, old, new) for name in ("replace", "replaceFirst"))


def parts(value: str, memory: Memory, indexes: Indexes) -> Iterator[Source]:
    """The edits of known texts that stand somewhere in a longer one."""
    words = set(_WORD.findall(value.lower()))
    for field, text in chain(_texts(memory, indexes), candidates.extremes(memory, indexes)):
        if not isinstance(text, str) or "://" in text[:8]:
            continue
        calls: list[tuple[Json, ...]] = [("bumped", nth) for nth in (-1, -2, -3)]
        if text[:7] in value or not words.isdisjoint(_WORD.findall(text.lower())):
            calls += product(functions.CUTS, dict.fromkeys(_MARK.findall(text)))
            calls += (("start", length) for length in _STARTS)
        made = (
            (call(name, field, given), functions.result(name, [text, given]))
            for name, given in calls
        )
        for source, part in [
            (field, text),
            *(pair for pair in made if pair[1] and pair[1] != text),
        ]:
            yield from [source] * (source is not field and part in value)
            for name, edit in functions.EDITS.items():
                if (edited := edit(part)) and edited != part and edited in value:
                    yield call(name, source)


def encoded(path: str, samples: Sequence[Sample], search: Search) -> list[Source]:
    """Base64 or JSON, where what it holds can be explained."""
    for view in ("(base64)", "(json)"):
        held = [sample._replace(value=views.read(sample.value, view)) for sample in samples]
        suits = any(view in dict(views.of(sample.value)) for sample in samples)
        if suits and held == given(held) and (inner := search.whole(path, held)):
            if view == "(base64)":
                return [call("base64", inner)]
            styles = product((0, -1, 1, 2, 4), ("json", "asciiJson"))
            forms: list[Source] = [call(name, inner, indent) for indent, name in styles]
            forms += [Text(pieces=(form, "\n")) for form in forms]
            return [form for form in forms if explains(form, samples)]
    return []


def changed(path: str, samples: Sequence[Sample], search: Search) -> Iterator[Source]:
    """A known text with one part replaced, or a known day moved on, by what can be explained."""
    memory = samples[0].memory
    known = chain(_texts(memory, search.indexes), candidates.extremes(memory, search.indexes))
    for field, _ in known:
        olds = [field.read(sample.memory) for sample in samples]
        if not all(isinstance(old, str) for old in olds):
            continue
        days = [s._replace(value=_days(old, s.value)) for old, s in zip(olds, samples, strict=True)]
        if days == given(days):
            count = search.whole(path + PART, days)
            for day in (
                [field, call("start", field, 10)][: 1 + (len(olds[0]) > 10)] if count else ()
            ):
                yield call("daysLater", day, count)
            continue
        pairs = [(old, s) for old, s in zip(olds, samples, strict=True) if old != s.value]
        for pattern in _TOKENS if len(pairs) > 1 and PART not in path else ():
            swaps = [_swap(old, sample.value, pattern) for old, sample in pairs]
            sides = (
                [s._replace(value=swap[side]) for (_, s), swap in zip(pairs, swaps, strict=True)]
                for side in (0, 1)
            )
            found = (search.whole(path + PART, side) for side in sides)
            if all(swaps) and (was := next(found)) and (now := next(found)):
                yield from (call(name, field, was, now) for name in ("replace", "replaceFirst"))
                break


def _texts(memory: Memory, indexes: Indexes) -> Iterator[tuple[Source, str]]:
    return (pair for pair in candidates.own_fields(memory, indexes) if isinstance(pair[1], str))


def _days(old: str, new: str) -> Json:
    if not (values.is_date(old) and values.is_date(new)):
        return values.ABSENT
    return (date.fromisoformat(new[:10]) - date.fromisoformat(old[:10])).days


def _swap(old: str, new: str, pattern: str) -> tuple[str, ...]:
    """The part of a text that was replaced, and its replacement; nothing if that is not all."""
    was, now = re.findall(pattern, old), re.findall(pattern, new)
    start = shared_start([was, now])
    end = shared_start([was[start:][::-1], now[start:][::-1]])
    first = "".join(was[start:][:1]), "".join(now[start:][:1])
    span = "".join(was[start : len(was) - end]), "".join(now[start : len(now) - end])
    for part, other in (
        (first, span) if _WORD.search("".join(was[:start] + was[len(was) - end :])) else ()
    ):
        if part and new in (old.replace(part, other), old.replace(part, other, 1)):
            return part, other
    return ()
