"""Large contracts: importing them beside other loaders, and using them beside small ones."""

import json
import sys
from contextlib import ExitStack

from tests.benchmarks import report
from tests.benchmarks.lab import BANK_CODES, GITHUB, PETSTORE, VSPHERE, WORKDAY, mocking
from tests.benchmarks.measuring import MEGABYTE, process
from tests.benchmarks.versus.mcp_servers import FASTMCP
from tests.benchmarks.versus.rows import limit_row, row

ZEEP = "import sys, zeep; print(len(dir(zeep.Client(sys.argv[1]).service)) > 200)"
PAIRS = {
    "WSDL": ((WORKDAY, "Get_Customers"), (BANK_CODES, "getBank")),
    "OpenAPI": ((GITHUB, "POST /repos/{owner}/{repo}/issues"), (PETSTORE, "POST /pets")),
}


def openapi_import(lab):
    contract = lab.corpus / GITHUB
    loading = (lab.peers.python("fastmcp"), "-c", f"{FASTMCP}print(server)", contract, lab.url)
    ours, theirs = lab.in_turn(
        5, import_of(lab, contract, 767), lambda: process(*loading).showing("FastMCP")
    )
    job = "`import` of GitHub's OpenAPI, requests written"
    yield row(job, ours.seconds, "FastMCP's load", theirs.seconds, must=3, aim=5)


def wsdl_imports(lab):
    for name, entry, operations in (
        ("Workday's 4.1", WORKDAY, 236),
        ("vSphere's 3.4", VSPHERE, 920),
    ):
        contract = lab.corpus / entry
        ours, theirs = lab.in_turn(5, import_of(lab, contract, operations), _zeep_load(contract))
        job = f"`import` of {name} MB WSDL, requests written"
        yield row(job, ours.seconds, "zeep's load", theirs.seconds, must=0.7, aim=2)
        memory = ours.peak_bytes
        yield limit_row("The same, peak memory", memory, must=400 * MEGABYTE, show=report.size)


def cold_commands(lab):
    for kind, pair in PAIRS.items():
        with ExitStack() as mocks:
            large, small = (_commands(lab, mocks, *each) for each in pair)
            for name in large:
                ours, theirs = lab.in_turn(9, large[name], small[name])
                job = f"Cold `{name}`, 4 MB {kind}"
                yield row(job, ours.seconds, "a 5 KB one", theirs.seconds, must=0.8, aim=1)


def import_of(lab, contract, operations):
    """A job that imports into a new project, with an empty cache."""

    def job():
        project = lab.folder()
        cost = lab.wirebench("import", contract, "--project", project, empty_cache=True)
        assert len(list(project.rglob("*.request.yaml"))) == operations
        return cost

    return job


def _zeep_load(contract):
    return lambda: process(sys.executable, "-c", ZEEP, contract).showing("True")


def _commands(lab, mocks, entry, operation):
    """`generate`, and a `call` that the contract's mock answers."""
    project = lab.project(Service=lab.corpus / entry)
    _, url = mocks.enter_context(mocking(lab.command("mock", project)))
    lab.wirebench("env", "set", "mock", "--endpoint", f"Service={url}", "--project", project)
    shared = (f"Service/{operation}", "--project", project, "--json")

    def generate():
        return lab.wirebench("generate", *shared).showing(lambda sample: sample["body"])

    arguments = json.dumps(json.loads(generate().output)["arguments"])

    def call():
        done = lab.wirebench("call", *shared, "-e", "mock", "--args", arguments)
        return done.showing(lambda called: called["ok"] and "result" in called)

    return {"call": call, "generate": generate}
