"""What a chore is, and the data of one recording or run."""

from collections.abc import Callable
from dataclasses import dataclass

from tests.benchmarks.learning.tasks import Case

MARKS = " é & 50% #1+"
"""Put into the texts of a `marks` case."""


class Trial(Case):
    """`kind` is `recorded`, `new`, or the name of an awkward case."""

    def __init__(self, seed, turn, size, kind):
        super().__init__(seed, turn, 0 if kind == "empty" else size, kind)
        self.kind = kind

    def marked(self, text):
        return text + MARKS if self.kind == "marks" else text

    def when(self, kind, awkward, plain):
        return awkward if self.kind == kind else plain


@dataclass(frozen=True)
class Chore:
    name: str
    server: str
    prepare: Callable
    """`(server, case)`: fills the server, and returns the inputs."""
    perform: Callable
    """`(do, **inputs)`: does the chore as an agent would, to record it."""
    intend: Callable
    """`(state, **inputs)`: edits a copy of the server's data into the right end state.

    It raises `LookupError` if none is right. A report returns the texts that it must show.
    """
    awkward: tuple


CHORES = []


def chore(server, prepare, intend, *awkward):
    def add(perform):
        CHORES.append(Chore(perform.__name__, server, prepare, perform, intend, awkward))
        return perform

    return add
