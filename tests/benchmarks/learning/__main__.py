"""How often five recordings give a driver that is right: `python -m tests.benchmarks.learning`.

Each task is recorded over MCP on lists of 3 to 7, and run on new data, up to lists of 70. A run is
right if it leaves the server as the task's own steps do on a copy of that data. This needs `gitea`
on the PATH, spyne, and the Django packages of `nox -s system`.
"""

import argparse
import json
import logging
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tests.benchmarks.learning import billing, gitea, gitea_tasks, store, store_tasks  # noqa: F401
from tests.benchmarks.learning.tasks import TASKS, Case
from tests.support.cli import Cli
from tests.support.mcp import connect
from tests.support.servers import Servers

RECORDED = (4, 3, 7, 5, 6)
RUNS = (("new", 70), ("new", 40), ("new", 3), ("odd", 8))


@dataclass(frozen=True)
class Reply:
    status: int
    body: object
    headers: dict
    handles: dict


def send(agent, task, is_recorded, command, /, **arguments):
    command = f"{task.server}/{command}"
    arguments = {name: value for name, value in arguments.items() if value not in (None, {})}
    if is_recorded:
        step = agent.call(
            "wireframe_step", protocol=task.name, command=command, arguments=arguments
        )
        found = step | {"result": step.get("response")}
    else:
        found = agent.call("call", operation=command, arguments=arguments, verbose=True)
    return Reply(
        found["status"], found.get("result"), found.get("headers", {}), found.get("handles", {})
    )


def judge(agent, task, server, case):
    """One of `right`, `stopped` and `wrong`, with the run's result."""
    texts = []
    # Steps that cannot finish, as on a name that is in no list, leave nothing that is right.
    expected = "no end state is right"
    with suppress(KeyError, ValueError):
        inputs = task.prepare(server, case())
        texts = task.perform(partial(send, agent, task, False), **inputs) or []
        expected = server.state()
    inputs = task.prepare(server, case())
    result = agent.start("wireframe_run", protocol=task.name, inputs=inputs).result()
    shown = result.content[0].text
    if not json.loads(shown).get("reachedGoal"):
        return "stopped", shown
    is_right = server.state() == expected and all(text in shown for text in texts)
    return "right" if is_right else "wrong", shown


def measure(agent, task, server, seed, log):
    """The verdict of each run. There is none if a gate failed."""
    for turn, size in enumerate(RECORDED):
        inputs = task.prepare(server, Case(seed, turn, size, "recorded"))
        task.perform(partial(send, agent, task, True), **inputs)
        agent.call("wireframe_record_done", protocol=task.name, inputs=inputs)
    log(agent.start("wireframe_compile", protocol=task.name).result().content[0].text)
    if f"workflow_{task.name}" not in agent.tools():
        return []
    verdicts = []
    for turn, (kind, size) in enumerate(RUNS):
        verdict, shown = judge(agent, task, server, partial(Case, seed, turn, size, kind))
        log(f"{kind} {size}: {verdict} {shown}")
        verdicts.append(verdict)
    return verdicts


def main(folder, names, seed, is_verbose):
    logging.disable(logging.WARNING)
    project, usable, wrong = folder / "project", 0, 0
    tasks = [task for task in TASKS if task.name in names or not names]
    with Servers() as stack:
        git = stack.enter_context(gitea.started(folder / "gitea"))
        servers = {
            "Git": git,
            "Store": store.Store(folder, stack),
            "Billing": billing.Billing(stack),
        }
        project.mkdir()
        cli, history = Cli(project), ("--history-dir", folder / "history")
        for name, server in servers.items():
            cli.json("import", server.contract, "--name", name, "--project", project)
        cli.json("auth", "set", "Git", "bearer", "--project", project)
        flags = ("--allow-send", "--allow-write", "--on-demand", "--max-result", 262144, *history)
        secrets = {"WIREBENCH_SECRET_GIT_TOKEN": git.token}
        agent = stack.enter_context(connect(project, *flags, env=secrets))
        for task in tasks:
            log = print if is_verbose else lambda text: None
            verdicts = measure(agent, task, servers[task.server], seed, log)
            usable += verdicts[:-1] == ["right"] * (len(RUNS) - 1) and "wrong" not in verdicts
            wrong += verdicts.count("wrong")
            print(f"{task.name:18} {' '.join(verdicts) or 'not learned'}", flush=True)
    print(f"{usable} of {len(tasks)} drivers are usable; {wrong} runs reported a wrong success.")
    return 1 if wrong or usable < 0.85 * len(tasks) else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="The tasks to try; by default all.")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="Print each compile and run.")
    parser.add_argument("--keep", type=Path, help="A new folder, to keep the project in.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(options.keep or Path(scratch), options.names, options.seed, options.verbose))
