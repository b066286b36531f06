"""Mutate a contract, and let its codecs say whether an old client would break."""

from collections import Counter
from dataclasses import dataclass, field
from random import Random

from tests.plugins.contract_diff.wire_property.messages import meaning
from wirebench_contract_diff.affected import compare_in_project

MESSAGES = 8


def harmless(edit):
    """Marks an edit that leaves every old message as it was."""
    edit.is_harmless = True
    return edit


def adds(edit):
    """Marks an edit that adds to a message. A client is expected to skip what is new to it."""
    edit.adds = True
    return edit


@dataclass
class Tally:
    mutations: int = 0
    broken: Counter = field(default_factory=Counter)
    """By edit, the mutations for which the codecs showed a break."""
    harmless: int = 0
    unproven: list = field(default_factory=list)
    """Called breaking, though no message showed it, and the edit is not marked harmless."""
    misses: list = field(default_factory=list)
    false_alarms: list = field(default_factory=list)

    def __str__(self):
        return (
            f"{self.mutations} mutations: {self.broken.total()} shown to break, "
            f"{len(self.misses)} missed; {self.harmless} harmless, "
            f"{len(self.false_alarms)} false alarms; "
            f"{len(self.unproven)} called breaking without proof"
        )


def run(bench, subjects, count, seed):
    """A subject is one operation of a contract: its document, its edits and its codec."""
    tally, chance, written = Tally(), Random(seed), {}
    while tally.mutations < count:
        subject = chance.choice(subjects)
        edit = chance.choice(subject.edits)
        old, new = subject.original, subject.mutated(edit, chance)
        if new is None:
            continue
        tally.mutations += 1
        if subject not in written:
            written[subject] = _written(subject, old, "request", chance)
        witness = _misread(subject, written[subject], new, "request")
        if witness is None and not getattr(edit, "adds", False):
            witness = _misread(subject, _written(subject, new, "response", chance), old, "response")
        diff = compare_in_project(bench, [], old, new)
        case = f"{subject.name}, {edit.__name__}, mutation {tally.mutations}"
        if witness:
            tally.broken[edit.__name__] += 1
            tally.misses += [f"{case}: {witness}"] * (not diff.summary.breaking)
        elif getattr(edit, "is_harmless", False):
            tally.harmless += 1
            tally.false_alarms += [f"{case}: {diff.changes[0]}"] if diff.summary.breaking else []
        else:
            tally.unproven += [f"{case}: {diff.changes[0]}"] if diff.summary.breaking else []
    return tally


def _written(subject, contract, direction, chance):
    """Messages that a contract allows, each with how its own codec reads it."""
    messages = subject.write(contract, direction, chance, MESSAGES)
    read = ((message, subject.read(contract, direction, message)) for message in messages)
    return [(message, meaning(value)) for message, value in read if value is not None]


def _misread(subject, written, contract, direction):
    for message, meant in written:
        value = subject.read(contract, direction, message)
        if value is None or meaning(value) != meant:
            return f"the {direction} {meant} is read as {value}"[:1500]
    return None
