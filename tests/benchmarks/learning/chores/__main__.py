"""Chores chosen without sight of the learner: `python -m tests.benchmarks.learning.chores`.

There are six sets of twenty, and `--set` picks one. A model that had read only the manual chose
each set, and fixed its list before any ran.

A chore is recorded five times over MCP, on lists of 3 to 7. Its driver then runs on new lists of 5
and 70, and on three awkward cases. The server's data is read without Wirebench, and compared with
an end state that is worked out from the data before the run. A driver is usable if both plain runs
are right.

This needs `gitea` and `jupyter-server` on the PATH, spyne, and the Django packages of
`nox -s system`.
"""

import argparse
import inspect
import json
import logging
import sys
import tempfile
from functools import partial
from pathlib import Path

from tests.benchmarks.learning.__main__ import RECORDED, send
from tests.benchmarks.learning.chores import (
    agency,
    backlog_chores,
    bank,
    carrier,
    course_chores,
    depot,
    file_chores,
    fleet_chores,
    folder_chores,
    forge,
    hosting,
    insurer,
    issue_chores,
    ledger,
    maintainer_chores,
    notebooks,
    office,
    office_chores,
    org_chores,
    pipeline_chores,
    release_chores,
    repo_chores,
    sales,
    settings_chores,
    share_chores,
    shop,
    sprint_chores,
    staff,
    team_chores,
    triage_chores,
    wholesale,
    workspace_chores,
)
from tests.benchmarks.learning.chores.chore import CHORES, Trial
from tests.support.cli import Cli
from tests.support.mcp import connect
from tests.support.servers import Servers

PLAIN = (("new", 5), ("new", 70))
AWKWARD_SIZE = 6
SERVERS = {
    "Git": forge.Forge,
    "Office": office.Office,
    "Jupyter": notebooks.Jupyter,
    "Depot": depot.Depot,
    "Agency": agency.Agency,
    "Carrier": carrier.Carrier,
    "Shop": shop.Shop,
    "Bank": bank.Bank,
    "Staff": staff.Staff,
    "Ledger": ledger.Ledger,
    "Sales": sales.Sales,
    "Wholesale": wholesale.Wholesale,
    "Hosting": hosting.Hosting,
    "Insurer": insurer.Insurer,
}
SETS = {
    1: (depot, notebooks, office_chores, org_chores, repo_chores),
    2: (agency, carrier, file_chores, issue_chores, pipeline_chores),
    3: (bank, fleet_chores, shop, sprint_chores, workspace_chores),
    4: (course_chores, ledger, release_chores, staff, team_chores),
    5: (folder_chores, maintainer_chores, sales, triage_chores, wholesale),
    6: (backlog_chores, hosting, insurer, settings_chores, share_chores),
}


def intended(chore, server, inputs):
    """The right end state, or `None` if there is none, and the texts that a report must show."""
    state = server.state()
    try:
        return state, chore.intend(state, **inputs) or []
    except LookupError:
        return None, []


def record(agent, chore, server, case):
    inputs = chore.prepare(server, case)
    expected, _ = intended(chore, server, inputs)
    chore.perform(partial(send, agent, chore, True), **inputs)
    found = server.state()
    assert found == expected, f"A recording of {chore.name} left {found}, not {expected}"
    agent.call("wireframe_record_done", protocol=chore.name, inputs=inputs)


def judge(agent, chore, server, case):
    """One of `right`, `stopped` and `wrong`, with what the run said."""
    inputs = chore.prepare(server, case)
    expected, texts = intended(chore, server, inputs)
    result = agent.start("wireframe_run", protocol=chore.name, inputs=inputs).result()
    shown = result.content[0].text
    if not json.loads(shown).get("reachedGoal"):
        return "stopped", shown
    found, lacking = server.state(), [text for text in texts if text not in shown]
    if found == expected and not lacking:
        return "right", shown
    return "wrong", f"{shown}\n{inputs=}\n{expected=}\n{found=}\n{lacking=}"


def measure(agent, chore, server, seed, log):
    """The verdict of each run, by its case. There is none if a gate failed."""
    for turn, size in enumerate(RECORDED):
        record(agent, chore, server, Trial(seed, turn, size, "recorded"))
    log(agent.start("wireframe_compile", protocol=chore.name).result().content[0].text)
    if f"workflow_{chore.name}" not in agent.tools():
        return {}
    verdicts = {}
    for turn, (kind, size) in enumerate([*PLAIN, *((k, AWKWARD_SIZE) for k in chore.awkward)]):
        label = str(size) if kind == "new" else kind
        verdicts[label], shown = judge(agent, chore, server, Trial(seed, turn, size, kind))
        log(f"{label}: {verdicts[label]} {shown}")
    return verdicts


def start(folder, stack, names):
    """The servers of these names, and an agent whose project has their contracts."""
    project, servers, secrets = folder / "project", {}, {}
    project.mkdir(parents=True)
    cli = Cli(project)
    for name in names:
        server = servers[name] = SERVERS[name](folder / name, stack)
        cli.json("import", *server.source, "--name", name, "--project", project)
        if server.token:
            cli.json("auth", "set", name, "bearer", "--project", project)
            secrets[f"WIREBENCH_SECRET_{name.upper()}_TOKEN"] = server.token
    flags = ("--allow-send", "--allow-write", "--on-demand", "--max-result", 262144)
    history = ("--history-dir", folder / "history")
    return servers, stack.enter_context(connect(project, *flags, *history, env=secrets))


def chosen(number, names):
    chores = [each for each in CHORES if inspect.getmodule(each.perform) in SETS[number]]
    return [each for each in chores if not names or {each.name, each.server} & set(names)]


def main(folder, chores, seed, is_verbose):
    logging.disable(logging.WARNING)
    log = print if is_verbose else lambda text: None
    usable, runs = 0, []
    with Servers() as stack:
        servers, agent = start(folder, stack, sorted({each.server for each in chores}))
        for chore in chores:
            verdicts = measure(agent, chore, servers[chore.server], seed, log)
            usable += all(verdicts.get(str(size)) == "right" for _, size in PLAIN)
            runs += verdicts.values()
            line = "  ".join(f"{label}:{verdict}" for label, verdict in verdicts.items())
            print(f"{chore.name:20} {line or 'not learned'}", flush=True)
    wrong = runs.count("wrong")
    print(f"{usable} of {len(chores)} drivers are usable.")
    print(f"{wrong} of {len(runs)} runs reported a wrong success.")
    return 1 if wrong or usable < 0.85 * len(chores) else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="The chores or servers to try; by default all.")
    parser.add_argument("--set", type=int, choices=SETS, default=1)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="Print each compile and run.")
    parser.add_argument("--keep", type=Path, help="A new folder, to keep the project in.")
    options = parser.parse_args()
    chores = chosen(options.set, options.names)
    if not chores:
        parser.error(f"Set {options.set} has no chore or server of these names.")
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(options.keep or Path(scratch), chores, options.seed, options.verbose))
