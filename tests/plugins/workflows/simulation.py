"""Runs the workflow verbs on services that live in the test, registered as a plugin's targets.

A shape is a service, and the task that a careful agent would do on it. Two services with one seed
answer alike, so a driver is right only if it sends exactly what the task sends.
"""

import random
from dataclasses import dataclass, field

from wirebench_core.model.targets import Reply, Target
from wirebench_core.toolbox import jsontext


class Shape:
    """Each `on_<operation>` answers with a body, or with `(status, body[, headers])`."""

    safe = frozenset()
    made_up = frozenset()
    """Arguments that differ from run to run."""
    names_inputs = True

    def __init__(self, seed):
        self.random = random.Random(f"service {seed}")
        self.log = []

    def send(self, command):
        arguments = command.arguments
        kept = {key: value for key, value in arguments.items() if key not in self.made_up}
        self.log.append((command.operation, kept))
        answer = getattr(self, f"on_{command.operation}")(**arguments)
        status, body, headers = (*answer, {})[:3] if type(answer) is tuple else (200, answer, {})
        return Reply(
            status=str(status), ok=status < 400, body=jsontext.plain(body), headers=headers
        )

    def close(self):
        pass

    def new_id(self, prefix):
        return f"{prefix}-{self.random.randrange(16**6):06x}"

    def chance(self, share):
        return self.random.random() < share


@dataclass
class Score:
    reached: int = 0
    escalated: list = field(default_factory=list)
    wrong: list = field(default_factory=list)


class Simulation:
    def __init__(self, bench, shape, name="task"):
        self.bench, self.shape, self.name = bench, shape, name
        self.service = None
        self.target = Target(
            name="service", description="", connect=lambda _: self.service, safe=shape.safe
        )

    def inputs(self, seed, size):
        return jsontext.plain(self.shape.inputs(random.Random(f"inputs {seed}"), size))

    def record(self, seed, size=3):
        self.service = self.shape(seed)
        inputs = self.inputs(seed, size)
        self.shape.task(self.step, inputs)
        named = inputs if self.shape.names_inputs else None
        return self.done(inputs=named)

    def step(self, operation, **arguments):
        typed = {"target": "service", "command": operation, "arguments": arguments}
        return self.bench.invoke("workflow step", {"protocol": self.name, **typed})

    def done(self, **arguments):
        return self.bench.invoke("workflow record-done", {"protocol": self.name, **arguments})

    def invoke(self, command, /, **arguments):
        return self.bench.invoke(f"workflow {command}", {"protocol": self.name, **arguments})

    def learn(self, seeds=range(5)):
        for seed in seeds:
            self.record(seed)
        return self.invoke("compile")

    def expected(self, seed, inputs):
        """What the task itself sends."""
        self.service = self.shape(seed)
        self.shape.task(self.step, inputs)
        self.done(discard=True)
        return self.service.log

    def run(self, seed, inputs, **options):
        self.service = self.shape(seed)
        return self.invoke("run", inputs=inputs, **options)

    def score(self, seeds, size=6):
        score = Score()
        for seed in seeds:
            inputs = self.inputs(seed, size)
            expected = self.expected(seed, inputs)
            ran = self.run(seed, inputs)
            sent = self.service.log
            if sent != (expected if ran["reachedGoal"] else expected[: len(sent)]):
                score.wrong.append((seed, sent, expected))
            elif ran["reachedGoal"]:
                score.reached += 1
            else:
                score.escalated.append(ran["reason"])
        return score
