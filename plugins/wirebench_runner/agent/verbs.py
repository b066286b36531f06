"""The tools `run` and `write_sequence`, and the verb behind each `sequence_<name>`."""

from typing import Annotated

from wirebench_core.model.base import Record
from wirebench_core.model.findings import Failure
from wirebench_core.model.verb import Input, Result, about, verb
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.workbench import Workbench
from wirebench_runner.results import Verdict

_Environment = Annotated[str | None, about("Needed if the project has any.")]


class Miss(Record, frozen=True, kw_only=True):
    """A request or a step that did not pass."""

    item: str
    outcome: Verdict
    status: int | None = None
    history_id: str | None = None
    at: str | None = None
    """Its file, and for a step the line."""
    error: Failure | None = None
    checks: list[JsonObject] = []


class Brief(Result, frozen=True, kw_only=True):
    outcome: Verdict
    totals: dict[str, int]
    notes: list[str] = []
    outputs: JsonObject = {}
    handles: dict[str, str] = {}
    not_passed: list[Miss] = []
    skipped: dict[str, list[str]] = {}
    """The first few items, by the reason."""


class SuiteInput(Input, frozen=True, kw_only=True):
    items: Annotated[
        tuple[str, ...], about("Containers, folders, requests, or sequences/NAME. Default: all.")
    ] = ()
    tags: Annotated[tuple[str, ...], about("Keep only what has one of these.")] = ()
    environment: _Environment = None
    baseline: Annotated[bool, about("Compare each response with its golden.")] = False
    update_baseline: Annotated[bool, about("Write the goldens that differ or are missing.")] = False
    bail: Annotated[bool, about("Stop once something does not pass.")] = False


@verb(
    "run-suite",
    tool="run",
    terminal=False,
    gate="send",
    example='bench.invoke("run-suite", {"items": ["Shop"]})',
)
def run_suite(bench: Workbench, arguments: SuiteInput) -> Brief:
    """Run saved requests and sequences as tests. Gives totals, and what did not pass.

    `query` reads a reply by its historyId.
    """
    from wirebench_runner.agent import running

    return running.suite(bench, arguments)


class SequenceInput(Input, frozen=True, kw_only=True):
    sequence: Annotated[str, about("Its name, or its file.")]
    inputs: Annotated[JsonObject, about("A value for each input.")] = {}
    environment: _Environment = None


@verb(
    "run-sequence",
    terminal=False,
    gate="send",
    example='bench.invoke("run-sequence", {"sequence": "Retire", "inputs": {"shelf": "B4"}})',
)
def run_sequence(bench: Workbench, arguments: SequenceInput) -> Brief:
    """Run one sequence with inputs, and give its outputs."""
    from wirebench_runner.agent import running

    return running.sequence(bench, arguments)


_FORMAT = """YAML, such as:
inputs: {shelf: {type: string}}  # JSON Schemas
steps:
- call: Shop/listBooks  # or request: SAVED, or use: SEQUENCE with: {...}
  arguments: {query: {shelf: "${shelf}"}}  # as for `call`; ${$guid} is random
  pages: true  # or poll: until: ASSERTION
  assertions: [{type: status, equals: 200}]
  transfers: [{name: books, from: body, expression: "$.items[*]", all: true}]
- each: books
  as: b
  steps:
  - call: Shop/retire
    if: {type: match, expression: $.b.loans, equals: 0}
    arguments: {path: {id: "${b.id}"}}
finally: []  # steps that always run
outputs: {seen: "${books}"}"""


class WriteInput(Input, frozen=True, kw_only=True):
    name: Annotated[str, about("The sequence's name.")]
    text: Annotated[str, about(_FORMAT)]
    replace: Annotated[bool, about("Replace the one of this name.")] = False


class Written(Result, frozen=True, kw_only=True):
    item: str
    file: str
    tool: str | None = None
    secrets: list[str] = []
    """The variables that a person must set before it runs."""


@verb(
    "write-sequence",
    tool="write_sequence",
    terminal=False,
    gate="write",
    example='bench.invoke("write-sequence", {"name": "Ping", "text": "steps: [{call: ping}]"})',
)
def write_sequence(bench: Workbench, arguments: WriteInput) -> Written:
    """Check and store a sequence of calls for `run`. One with inputs becomes a tool.

    Nothing is sent.
    """
    from wirebench_runner.agent.writing import write

    return write(bench, arguments)
