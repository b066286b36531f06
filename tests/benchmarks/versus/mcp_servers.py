"""`mcp` beside FastMCP, ivotoby's server and legacy2mcp."""

import json
from functools import partial

from tests.benchmarks import inputs, report, suites
from tests.benchmarks.agents import StdioAgent, start_of
from tests.benchmarks.inputs import LAST_NAME
from tests.benchmarks.lab import GITHUB
from tests.benchmarks.measuring import repeated
from tests.benchmarks.versus.rows import limit_row, row

FASTMCP = """
import json, sys, httpx2
from fastmcp import FastMCP
with open(sys.argv[1]) as file:
    server = FastMCP.from_openapi(json.load(file), client=httpx2.AsyncClient(base_url=sys.argv[2]))
"""
ROUNDS = 30
CALLS_IN_A_ROUND = 30


def small_start(lab):
    contract = _shop(lab)
    ours, theirs, node = lab.in_turn(
        7,
        start_of(_ours(lab, contract), lambda agent: "shop_branch19" in agent.tools),
        start_of(_fastmcp(lab, contract), lambda agent: len(agent.tools) == 20),
        start_of(_ivotoby(lab, contract), lambda agent: len(agent.tools) == 20),
    )
    job = "MCP, spawn to `tools/list`, 20 operations"
    yield row(job, ours.seconds, "FastMCP", theirs.seconds, must=1.7, aim=2.5)
    yield row("The same", ours.seconds, "ivotoby", node.seconds)


def large_start(lab):
    contract = lab.corpus / GITHUB
    command = _ours(lab, contract, "--on-demand")
    ours, theirs = lab.in_turn(
        3,
        start_of(command, lambda agent: "call" in agent.tools),
        start_of(_fastmcp(lab, contract), lambda agent: len(agent.tools) == 767),
    )
    job = "The same, GitHub's 767 operations, `--on-demand`"
    yield row(job, ours.seconds, "FastMCP", theirs.seconds, must=5, aim=8)
    with StdioAgent(command) as agent:
        agent.call("operations", {}, lambda found: found["total"] == 767)
        yield limit_row("Its list of tools", len(agent.listing), must=30_000, show=report.size)


def rest_calls(lab):
    contract = _shop(lab)
    with (
        StdioAgent(_ours(lab, contract)) as wirebench,
        StdioAgent(_fastmcp(lab, contract)) as fastmcp,
        StdioAgent(_ivotoby(lab, contract)) as ivotoby,
    ):
        ours, theirs, node = lab.in_turn(
            ROUNDS,
            _calls(wirebench, "shop_fast", {"path": {"id": 1}}),
            _calls(fastmcp, "fast", {"id": 1}),
            _calls(ivotoby, "fast", {"id": 1}),
        )
        yield row("MCP REST call", ours.seconds, "FastMCP", theirs.seconds, must=2, aim=3)
        yield row("The same", ours.seconds, "ivotoby, which checks nothing", node.seconds, aim=1)

        ours, theirs = lab.in_turn(
            ROUNDS,
            partial(wirebench.call, "shop_slow", {"path": {"id": 1}}, LAST_NAME, at_once=20),
            partial(fastmcp.call, "slow", {"id": 1}, LAST_NAME, at_once=20),
        )
        yield row(
            "20 calls at once, 20 ms service", ours.seconds, "FastMCP", theirs.seconds, must=1
        )
        yield limit_row("The same", ours.seconds, aim=0.025)


def soap_calls(lab):
    yield _soap_row(lab, "MCP SOAP call", "kilobyte")
    yield _soap_row(lab, "The same, a reply of one record", "short")


def sends(lab):
    def server(requests):
        project = lab.folder(suites.ours(lab.url, requests))
        return StdioAgent(lab.command("mcp", "--project", project, "--allow-send"))

    with server(10_000) as large, server(100) as small:
        jobs = (_calls(agent, "send", {"item": "Request 7"}) for agent in (large, small))
        ours, usual = lab.in_turn(ROUNDS, *jobs)
    job = "MCP `send`, a project of 10,000 requests"
    yield row(job, ours.seconds, "One of 100", usual.seconds, must=0.5, aim=1)


def _soap_row(lab, job, route):
    contract = lab.file("shop.wsdl", inputs.wsdl(lab.url, route))
    last_name = f"Customer {inputs.SOAP_REPLIES[route] - 1}"
    settings = {"wsdl_url": str(contract), "allow_write_operations": True}
    configuration = {
        "server": {"name": "shop"},
        "adapters": [{"id": "shop", "type": "soap", "config": settings}],
    }
    file = lab.file("legacy2mcp.yaml", json.dumps(configuration))
    peer = [lab.peers.python("legacy2mcp", "legacy2mcp"), "run", "--config", file]
    with StdioAgent(_ours(lab, contract)) as wirebench, StdioAgent(peer) as legacy2mcp:
        ours, theirs = lab.in_turn(
            ROUNDS,
            _calls(wirebench, "shop_go", {"id": 1}, last_name),
            _calls(legacy2mcp, "shop_Go", {"id": 1}, last_name),
        )
    return row(job, ours.seconds, "legacy2mcp", theirs.seconds, must=2.5, aim=4)


def _calls(agent, tool, arguments, expected=LAST_NAME):
    return repeated(partial(agent.call, tool, arguments, expected), CALLS_IN_A_ROUND)


def _shop(lab):
    return lab.file("shop.json", inputs.openapi(lab.url))


def _ours(lab, contract, *flags):
    return lab.command("mcp", "--project", lab.project(Shop=contract), "--allow-send", *flags)


def _fastmcp(lab, contract):
    return [lab.peers.python("fastmcp"), "-c", f"{FASTMCP}server.run()", contract, lab.url]


def _ivotoby(lab, contract):
    program = lab.peers.node("openapi-mcp-server")
    return [program, "--api-base-url", lab.url, "--openapi-spec", contract]
