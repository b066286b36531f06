"""What a task is, and what its functions are given."""

import random
from collections.abc import Callable
from dataclasses import dataclass

WORDS = """amber birch cedar delta ember fjord grove heron indigo juniper kelp lotus maple nectar
onyx pearl quartz raven sable tulip umber violet willow xenon yarrow zephyr""".split()  # noqa: SIM905


class Case(random.Random):
    """The data of one recording or run. The same arguments give the same data.

    `turn` counts the recordings, so that a task can vary them as the manual asks. An `odd` case
    has something that no recording had: a run may stop on it, but must not go wrong.
    """

    def __init__(self, seed, turn, size, kind):
        super().__init__(f"{seed} {kind} {turn}")
        self.turn, self.size = turn, size
        self.is_recorded, self.is_odd = kind == "recorded", kind == "odd"

    def names(self, count=None):
        count = self.size if count is None else count
        numbers = self.sample(range(100, 1000), count)
        return [f"{self.choice(WORDS)}{number}" for number in numbers]

    def name(self):
        return self.names(1)[0]

    def text(self):
        return " ".join(self.sample(WORDS, self.randint(2, 4)))

    def spread(self, *values):
        """`size` values in a random order, each about as often."""
        chosen = [values[(self.turn + n) % len(values)] for n in range(self.size)]
        return self.sample(chosen, len(chosen))


@dataclass(frozen=True)
class Task:
    name: str
    server: str
    prepare: Callable
    """`(server, case)`: fills the server, and returns the task's inputs."""
    perform: Callable
    """`(do, **inputs)`: does the task as an agent would. A report returns the texts it found."""


TASKS = []


def task(server, prepare):
    def add(perform):
        TASKS.append(Task(perform.__name__, server, prepare, perform))
        return perform

    return add
