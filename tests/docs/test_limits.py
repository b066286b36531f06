"""The table of limits says what the code does."""

import re
from pkgutil import resolve_name

import pytest

from tests.docs.references import DOCS

UNITS = {"KiB": 2**10, "Ki": 2**10, "MiB": 2**20, "GiB": 2**30}
CORE = "wirebench_core."
CONSTANTS = {
    "A contract document, project file, data file or attachment": CORE + "limits:FILE_BYTES",
    "Documents of one contract": CORE + "contracts.fetching:DOCUMENTS",
    "All documents of one contract": CORE + "contracts.fetching:TOTAL_BYTES",
    "Nesting of YAML, arguments and SOAP results": CORE + "limits:NESTING",
    "Depth of request folders": CORE + "model.containers:FOLDER_DEPTH",
    "Nesting of properties": CORE + "sending.placeholders:DEPTH",
    "A response": CORE + "limits:RESPONSE_BYTES",
    "Redirects": CORE + "toolbox.http.redirects:MAX_REDIRECTS",
    "A message that is validated, queried or compared": CORE + "limits:MESSAGE_BYTES",
    "Problems of one validation": CORE + "limits:PROBLEMS",
    "Changes from a golden": CORE + "redaction.findings:BASELINE_CHANGES",
    "Time for a query or a regular expression": CORE + "limits:EXPRESSION_SECONDS",
    "Memory of a query's worker, on Linux": CORE + "toolbox.query.worker:MEMORY_BYTES",
    "Computing, for one script": "wirebench_scripts.sandbox:COMPUTE_SECONDS",
    "One script with its timers and requests": "wirebench_scripts.sandbox:TOTAL_SECONDS",
    "Memory of a script": "wirebench_scripts.sandbox:MEMORY_BYTES",
    "Jumps back by `setNextRequest`, in one iteration": "wirebench_scripts.flow:MAX_JUMPS_BACK",
    "Nesting of `bru.runRequest`": "wirebench_scripts.bruno.session:MAX_DEPTH",
    "Fetched tokens that are remembered": CORE + "redaction.secrets:KEPT",
    "Tools that are listed": CORE + "limits:TOOLS",
    "An image in a result": CORE + "verbs.brevity:IMAGE_BYTES",
    "Time to answer `--ask`": "wirebench_mcp.calls:ANSWER_SECONDS",
    "A tool's name": CORE + "toolbox.identifiers:TOOL_NAME_LENGTH",
    "A whole result or error, of any tool": CORE + "limits:RESULT_CHARACTERS",
    "Handles that are kept": CORE + "redaction.handles:KEPT",
    "Life of a handle": CORE + "redaction.handles:SECONDS",
    "Calls at once": "wirebench_mcp.server:CALLS_AT_ONCE",
    "Sessions over HTTP": "wirebench_mcp.sessions:MAX_SESSIONS",
    "`--jobs`": "wirebench_runner.options:MAX_JOBS",
    "`--retry`": "wirebench_runner.options:MAX_RETRIES",
    "Steps in one list of a sequence": "wirebench_runner.sequences.files:MAX_STEPS",
    "Steps with those in loops and used sequences": "wirebench_runner.sequences.loading:MAX_SIZE",
    "Nesting of loops and used sequences": "wirebench_runner.sequences.loading:MAX_NESTING",
    "Items of a loop": "wirebench_runner.sequences.runs:MAX_ITEMS",
    "A step's `timeoutMs`": "wirebench_runner.sequences.files:MAX_WAIT_MS",
    "Step runs in one run of a sequence": "wirebench_runner.sequences.runs:MAX_TOTAL_RUNS",
    "Parts of a multipart response": "wirebench_soap.attachments.mime:MAX_PARTS",
    "Alternatives of a policy": "wirebench_soap.wsdl.policies:MAX_ALTERNATIVES",
    "Events in a result": "wirebench_rest.replies:EVENTS",
    "Branches of a `oneOf` among which overlap is looked for": (
        "wirebench_rest.openapi.contradictions:_BRANCHES_COMPARED"
    ),
    "A value in a change": CORE + "toolbox.diff.showing:SHOWN_UNITS",
    "Changes listed for one operation": "wirebench_contract_diff.contracts:LISTED",
    "Steps to compare which fields of an object go together": (
        "wirebench_contract_diff.presence:NODES"
    ),
    "Steps to compare the orders of an element's children": "wirebench_contract_diff.orders:STEPS",
    "Pairs of a `oneOf`'s branches that are tried for overlap": (
        "wirebench_contract_diff.overlaps:TRIALS"
    ),
    "Pairs of schemas that may differ": "wirebench_contract_diff.graph:PAIRS",
    "`delayMs`": "wirebench_mock.files:LONGEST_DELAY_MS",
    "Records of a stateful mock": "wirebench_mock.store:MAX_RECORDS",
    "Size of those records": "wirebench_mock.store:MAX_BYTES",
    "Ways tried to part a path among its variables": "wirebench_rest.mocking.routes:READINGS",
    "A recorded body": "wirebench_mock.recorder:MAX_BODY_BYTES",
    "All bodies of one recording": "wirebench_mock.recorder:MAX_TOTAL_BYTES",
    "Recorded responses of one operation": "wirebench_mock.recordings:MAX_RESPONSES",
    "Steps in a recording": "wirebench_workflows.recorder:MAX_STEPS",
}


def documented(what):
    page = (DOCS / "security.md").read_text("utf-8")
    ((number, unit),) = re.findall(rf"\| {re.escape(what)} \| ([\d,]+) (\w*)", page)
    return int(number.replace(",", "")) * UNITS.get(unit, 1)


@pytest.mark.parametrize("what", CONSTANTS)
def test_a_documented_limit_is_the_one_in_force(what):
    assert documented(what) == resolve_name(CONSTANTS[what])


def test_the_documented_deadline_is_the_one_in_force():
    assert documented("Time for a send") * 1000 == resolve_name(CORE + "limits:TIMEOUT_MS")
