"""A server's memory should be flat over 100,000 calls."""

import itertools

from tests.benchmarks import inputs, report
from tests.benchmarks.agents import StdioAgent
from tests.benchmarks.lab import mocking
from tests.benchmarks.load import load_on
from tests.benchmarks.measuring import memory_of

HEADINGS = ("Server", "Calls", "Memory after a tenth", "At the end", "Must")
MAX_GROWTH = 1.1
AT_ONCE = 10


def mcp_memory(lab):
    rest = lab.file("shop.json", inputs.openapi(lab.url))
    project = lab.project(Rest=rest, Soap=lab.file("shop.wsdl", inputs.wsdl(lab.url)))
    ids = itertools.count()
    with StdioAgent(lab.command("mcp", "--project", project, "--allow-send")) as agent:

        def some_calls():
            agent.call("rest_fast", {"path": {"id": next(ids)}}, inputs.LAST_NAME, AT_ONCE)
            agent.call("soap_go", {"id": next(ids)}, "Customer 2", AT_ONCE)
            return 2 * AT_ONCE

        yield _row(lab, "`mcp`, REST and SOAP calls", agent.server, some_calls)


def mock_memory(lab):
    project = lab.project(Shop=lab.file("shop.json", inputs.openapi(lab.url)))
    with mocking(lab.command("mock", project)) as (server, url):
        one_second = load_on(lab, url, seconds=1)
        yield _row(lab, "`mock`", server, lambda: round(1 / one_second().seconds))


BENCHMARKS = (mcp_memory, mock_memory)


def _row(lab, title, server, some_calls):
    """`some_calls` makes a batch of calls, and says how many."""
    calls = 30_000 if lab.quick else 100_000
    made, held = 0, []
    for mark in (calls // 10, calls):
        while made < mark:
            made += some_calls()
        held.append(memory_of(server.pid))
    verdict = report.verdict(f"{MAX_GROWTH}x", held[1] <= held[0] * MAX_GROWTH)
    return (title, f"{made:,}", *map(report.size, held), verdict)
