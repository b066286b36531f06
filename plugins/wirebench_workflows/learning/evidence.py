"""Weighs a fact that fits every case: is it likely the cause of a choice, or a fit by chance?"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from math import comb

from msgspec import Struct

from wirebench_workflows import names
from wirebench_workflows.learning import facts
from wirebench_workflows.learning.facts import MAX_WORDS, Case, Tier
from wirebench_workflows.learning.indexes import Indexes, holds
from wirebench_workflows.learning.ranking import names_of, origin
from wirebench_workflows.learning.traces import Trace, branch_label
from wirebench_workflows.machine import Source, values
from wirebench_workflows.machine.checks import Among, Band, Has
from wirebench_workflows.machine.composed import Pick
from wirebench_workflows.machine.computed import Call, Count, Text
from wirebench_workflows.machine.stored import (
    Element,
    Field,
    Input,
    Item,
    StepField,
    StepReply,
    Stored,
)

AMPLE = 70
"""The odds against a fit by chance that an unlikely fact needs: four cases against four."""
WEAK = -2
"""The relevance of a fact that may well fit by chance. It counts only where no other fits."""


class Hints(Struct, frozen=True, kw_only=True):
    """What is known about a choice besides its cases. It ranks the facts that fit equally well."""

    indexes: Indexes
    subject: frozenset[str] = frozenset()
    """The words for a filter's elements."""
    rows: Stored | None = None
    """The list that a filter's elements are from."""
    is_inner: bool = False
    """The filter is part of a fact or a value, so it tests no further list."""
    latest: Stored | None = None
    """The source of the reply or the loop item that has just become known."""
    needs: Mapping[object, Sequence[Stored]] = {}
    """The sources that each choice's request reads."""
    filters: Sequence[Source] = ()
    """The parts of lists that the task uses. It may do something else if one is empty."""
    data_inputs: frozenset[str] = frozenset()
    """The paths of inputs that a mandatory step sends, so that they are unlikely to be switches."""


def odds(cases: Sequence[Case]) -> int:
    """In how many ways the commonest choice could have fallen among the cases."""
    return comb(len(cases), max(Counter(case.choice for case in cases).values()))


def relevance_of(
    source: Source, choice: object, tier: Tier, cases: Sequence[Case], hints: Hints
) -> int | None:
    """How likely a fact that fits is to be the cause; None if it may well fit by chance.

    2 for a state in the latest reply, an input that is a switch, or a relation with a value of the
    task. 1 if the choice uses the fact or is named like it. -1 for an input that is sent as data,
    and for a timestamp, which moves with whatever else happened to its record.
    """
    field, is_ample = origin(source), odds(cases) >= AMPLE
    if not isinstance(field, Field):
        return 0
    # A document that only some cases have would just show which steps were made.
    stored = [part for part in source.parts() if isinstance(part, Field)]
    if any(part.root(memory) is values.ABSENT for part in stored for memory, _ in cases):
        return None
    if isinstance(field, Item) and any(_is_of_other_round(part, field, cases) for part in stored):
        return None
    if tier == Tier.RELATION:
        return _relation_relevance(source, stored[-1], cases, hints)
    if field is source and not _is_enumeration(field, cases, tier):
        return None
    if isinstance(source, Among | Has):
        # A constant must recur, and "not this one" covers new values only among many others.
        recordings = {id(memory.inputs) for memory, _ in cases if source.read(memory)}
        read = facts.readings(field, cases)
        is_weak = len(set(map(repr, read))) < 4 or names.is_state_field(field.path) or not is_ample
        is_weak |= any(type(part) is Call for part in source.inner()) and not all(read)
        if len(recordings) < 2 or (tier >= Tier.EARLIER and is_weak):
            is_given = isinstance(field, Input) or field.at("") == hints.latest
            return WEAK if len(recordings) > 1 and type(source) is Has and is_given else None
    if isinstance(field, Input) and tier != Tier.FITTED:
        return -1 if field.path in hints.data_inputs else 2
    if tier == Tier.LATEST and field is source and names.is_state_field(field.path):
        return 2
    if isinstance(source, Band) and values.is_timestamp(source.low):
        return -1
    return int(tier != Tier.FITTED and is_related(field, choice, hints))


def is_framed(fact: Source) -> bool:
    return isinstance(fact, Among | Has) and any(type(part) is Text for part in fact.inner())


def is_related(field: Source, choice: object, hints: Hints) -> bool:
    """Whether a choice uses a field or is named like it, or the field leads to a next page."""
    if not isinstance(field, Field):
        return False
    name = names.key_words(field.path)
    needed = any(
        type(need) is type(field) and f"{need.path}/".startswith(f"{field.path}/")
        for need in hints.needs.get(choice, ())
    )
    operation = "" if str(choice).startswith(branch_label("")) else str(choice).partition("/")[2]
    return bool(
        needed
        or name & names.words(operation)
        or (name & names.PAGING and type(field) is StepReply)
    )


def _is_of_other_round(reply: Field, item: Item, cases: Sequence[Case]) -> bool:
    """Whether a reply comes once a round, and in some case is left from an earlier item."""
    if not isinstance(reply, StepField) or reply.nth == "all":
        return False
    rounds = ((m.history[m.moved_at[item.loop] :], reply.root(m)) for m, _ in cases)
    is_repeated = any(len(memory.requests[reply.step]) > 1 for memory, _ in cases)
    return is_repeated and "*" not in reply.path and not all(own in new for new, own in rounds)


def _relation_relevance(
    source: Source, other: Field, cases: Sequence[Case], hints: Hints
) -> int | None:
    weak = WEAK if isinstance(other, Input | Item | Element) or hints.rows else None
    if isinstance(source, Among | Has):
        read = [(source.of.read(memory), source.read(memory)) for memory, _ in cases]
        met = [value for value, holds in read if holds]
        if type(source.of) is Input and all(holds or values.is_empty(v) for v, holds in read):
            return None  # An echo, which only tells whether the value was given.
        is_time = any(map(values.is_timestamp, met))
        is_given = Input in (type(other), type(source.of))
        if (is_time or names.is_state_field(other.path)) and not is_given:
            return None  # Two records often have the same state or time.
        is_word = (
            len(met) > 1
            and all(map(names.is_plain, values.scalars(met)))
            and met.count(met[0]) == len(met)
        )
        if (
            is_word
            and not is_given
            and not names.is_key(other.path)
            and "name" not in names.key_words(other.path)
        ):
            return None  # Or the same word, which then says as much on its own.
        if is_framed(source):
            return 0  # It is as likely as the plain test that it narrows, if that fits too.
        (own, around), (others, beyond) = names_of(source.of), names_of(list(source.inner())[1])
        # Values meet by chance too: small numbers often, and others now and then.
        is_rare = any(names.is_distinctive(each) for v in met for each in values.scalars(v))
        others |= beyond if is_rare or "id" in others else set()
        if ((own - {"id"} or around | hints.subject) & others) - {"id", "result"}:
            return 2
        if is_rare:
            return 2 if len(met) > 1 else 0
        if len(set(map(repr, met))) < 2:
            return None
        return 2 if odds(cases) >= AMPLE**2 else weak
    is_bound = isinstance(other, Input) and other.path not in hints.data_inputs
    if is_bound or isinstance(source, Pick):
        return 2  # An input that no request sends is there to be compared with.
    left = getattr(source, "of", None)
    if (isinstance(left, Count) and not isinstance(other, Input)) or names.paging_role(
        getattr(left, "path", "")
    ) == "page":
        if not isinstance(other, StepField) or not names.paging_role(other.path):
            return None
        return 3 if any(len(m.requests[other.step]) > 1 for m, _ in cases) else None
    if isinstance(other, Input | Item) and names.words(other.path) & {"quantity", "amount"}:
        return 0 if odds(cases) > 10 else weak
    # Against a field that never varied, it is only a test against a constant.
    is_fixed = any(len({repr(side.read(m)) for m, _ in cases}) == 1 for side in source.inner())
    is_time = values.is_timestamp(other.read(cases[0].memory))
    if is_fixed or odds(cases) < AMPLE:
        return None if is_fixed else weak
    return -(is_time or odds(cases) < AMPLE**2)


def _is_enumeration(source: Field, cases: Sequence[Case], tier: Tier) -> bool:
    """Whether a field repeats a few words, as names and other data do not."""
    read = [values.or_null(source.read(memory)) for memory, _ in cases]
    if names.is_state_field(source.path):
        words = (names.is_plain(value) and " " not in value for value in filter(None, read))
        return all(words) or (len(set(read)) * 2 <= len(read) and len(set(read)) < 5)
    occasions = {(id(source.root(c.memory)), value) for c, value in zip(cases, read, strict=True)}
    counts = Counter(value for _, value in occasions if value is not None)
    # If every word leads to the same choice, only the field's presence matters.
    choices = {case.choice for case, value in zip(cases, read, strict=True) if value}
    if (
        not 1 < len(counts) <= MAX_WORDS
        or len(choices) == 1
        or any(map(values.is_timestamp, counts))
    ):
        return False
    if tier == Tier.FITTED:
        return not all(map(names.is_plain, counts)) and len(counts) * 3 <= counts.total()
    spare = tier <= Tier.TASK
    return all(map(names.is_plain, counts)) and len(counts) * 2 <= counts.total() + spare


def data_inputs(traces: Sequence[Trace], mandatory: Collection[str]) -> frozenset[str]:
    """The paths of the inputs that a mandatory step sends in every recording that fills them."""
    is_sent: dict[str, bool] = {}
    for trace in traces:
        sent = [f for v in trace if v.label in mandatory for f in values.fields(v.arguments)]
        for path, value in values.fields(trace[0].after.inputs):
            found = (at.endswith(path) if value is True else holds(own, value) for at, own in sent)
            if not values.is_empty(value):
                is_sent[path] = is_sent.get(path, True) and any(found)
    return frozenset(filter(is_sent.get, is_sent))
