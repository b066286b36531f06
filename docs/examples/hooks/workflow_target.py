"""A target, `counter`, whose commands a workflow can record and run."""

from wirebench_core.hookspecs import hookimpl
from wirebench_core.model.targets import Reply, Target


class Counter:
    count = 0

    def send(self, command):
        self.count += 1
        return Reply(status="counted", ok=True, body={"count": self.count})

    def close(self):
        pass


@hookimpl
def wirebench_targets():
    about = {"description": "Counts its commands.", "commands": ("count",), "sandbox": True}
    return [Target(name="counter", connect=lambda environment: Counter(), **about)]
