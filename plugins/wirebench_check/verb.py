"""The `check` command and tool."""

from typing import Annotated, Any, Self

from msgspec import Meta, structs

from wirebench_core.model.base import Record
from wirebench_core.model.verb import Input, about, verb
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.toolbox.tables import counted
from wirebench_core.verbs.responses import EnvironmentName
from wirebench_core.workbench import Workbench
from wirebench_runner import options
from wirebench_runner.results import Report

MAX_CASES = 10_000


class CheckOptions(Input, frozen=True, kw_only=True):
    selectors: Annotated[
        tuple[str, ...],
        about(
            "A container, CONTAINER/TAG, an operation, or a glob over tool names. Default: all.",
            positional=True,
            metavar="SELECTOR",
        ),
    ] = ()
    environment: EnvironmentName = None
    writes: Annotated[
        bool, about("Also send operations that may change data, as every SOAP operation may.")
    ] = False
    seed: Annotated[int | None, about("Repeat the cases of an earlier check.", metavar="N")] = None
    max_cases: Annotated[
        int, Meta(ge=1, le=MAX_CASES), about("The most cases for one operation.", metavar="N")
    ] = 200
    delay: options.Delay = 0
    timeout: options.Timeout = None
    jobs: options.Jobs = 1
    reporter: options.Reporters = ()
    quiet: options.Quiet = False
    verbose: options.Verbose = False
    no_color: options.NoColor = False

    @property
    def bail(self) -> bool:
        return False


class Finding(Record, frozen=True, kw_only=True):
    kind: str
    operation: str
    case: str
    message: str
    arguments: JsonObject
    """The smallest that showed it."""
    history_id: str | None = None
    also_in: list[str] = []
    """The other operations whose replies have the same fault."""


class Checked(Report, frozen=True, kw_only=True):
    """A report whose rows are operations."""

    row_noun = "operation"
    skips_are_news = True

    findings: list[Finding]
    cases: int
    never_succeeded: list[str]
    left_out: int
    """How many operations were not sent, for want of `--writes`."""
    left_behind: dict[str, int] = {}
    """By kind, the records that the check created, and kept for a finding or could not delete."""

    @classmethod
    def of(cls, report: Report, **own: Any) -> Self:
        return cls(**structs.asdict(report), **own)

    def remarks(self) -> list[str]:
        said = [f"{counted(len(self.findings), 'finding')} in {counted(self.cases, 'case')}"]
        if self.never_succeeded:
            unchecked = counted(len(self.never_succeeded), "operation")
            said[0] += f", but not all was checked: {unchecked} never had a success"
        if self.left_out:
            left_out = counted(self.left_out, "operation")
            said.append(f"Left out: {left_out} that may change data. Pass --writes to send them")
        if self.left_behind:
            kinds = ", ".join(f"{kind} ({count:,})" for kind, count in self.left_behind.items())
            said.append(f"Created, and not deleted: {kinds}")
        return said


@verb(
    "check",
    tool="check",
    gate="send",
    reads_requests=False,
    example="wirebench check Shop -e local --writes",
)
def check(bench: Workbench, arguments: CheckOptions) -> Checked:
    """Test a service against its contract, with valid and invalid cases made from the contract.

    Finds crashes, replies that depart from it, invalid requests that are accepted, lost records and
    missing auth. `save` turns a finding's historyId into a test. Exits with 1 for a finding.
    """
    from wirebench_check.session import run_check

    return run_check(bench, arguments)
