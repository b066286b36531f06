"""What a run found. The JSON of `Report` is the JSON report, and all in it is redacted."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar, Literal, Self

from wirebench_core.errors import UsageError
from wirebench_core.model.base import Record
from wirebench_core.model.findings import AssertionResult, Baseline, Change, Failure, Outcome
from wirebench_core.model.verb import Result
from wirebench_core.toolbox.jsontext import JsonObject

if TYPE_CHECKING:
    from wirebench_core.checking.goldens import Update

Verdict = Outcome | Literal["skipped"]

FORMAT_VERSION = 1
INTERRUPTED = 130
ALL_SKIPPED = Failure(
    code="empty-selection",
    message="Nothing was sent: no step that sends was reached. Check each `if` and `each`.",
)


class ReportedMessage(Record, frozen=True, kw_only=True):
    """A request has `method` and `url`; a response has `status` and `status_text`."""

    method: str | None = None
    url: str | None = None
    status: int | None = None
    status_text: str | None = None
    headers: dict[str, str]
    body: str
    body_truncated: bool = False


class ReportedExchange(Record, frozen=True, kw_only=True):
    request: ReportedMessage
    response: ReportedMessage


class StepPlace(Record, frozen=True, kw_only=True):
    id: str
    name: str
    step: int
    """From 1."""
    step_id: str = ""
    request: str = ""
    """The item path of the request that the step sends."""
    golden: str = ""
    """The step's own golden, if it was compared with one."""


class Comparison(Record, frozen=True, kw_only=True):
    """How a response compares with that of the second environment, which is the `expected` one."""

    status: Literal["matched", "differs", "not-compared"]
    reason: str | None = None
    """Why it was not compared, or only as text."""
    changes: tuple[Change, ...] = ()
    ignored: int = 0
    truncated: bool = False
    warnings: tuple[str, ...] = ()


class Row(Record, frozen=True, kw_only=True):
    """One request, or one step of a sequence."""

    path: str
    group: str
    name: str
    protocol: str
    outcome: Verdict
    status: int | None = None
    """Absent if no response came."""
    duration_ms: float | None = None
    unasserted: bool
    """It checks nothing."""
    assertions: Sequence[AssertionResult]
    baseline: "Baseline | Update | None" = None
    """How it compares with its golden, or what `--update-baseline` wrote."""
    against: Comparison | None = None
    error: Failure | None = None
    exchange: ReportedExchange | None = None
    """Set if it got a response and did not pass."""
    reason: str | None = None
    """Why it was skipped."""
    attempts: int = 1
    retried: bool = False
    """It is an earlier attempt of a step that was sent again."""
    iteration: int | None = None
    """From 1."""
    data_row: str | None = None
    """The name of its row of data."""
    sequence: StepPlace | None = None
    transfers: dict[str, str] | None = None
    outputs: JsonObject | None = None
    """A sequence's, on its last row."""
    notes: tuple[str, ...] = ()
    kept_send: int | None = None
    """Its place among `rows.kept_sends`, while those are kept. It is in no report."""

    @property
    def went_wrong(self) -> bool:
        return self.outcome in ("failed", "errored")

    @property
    def title(self) -> str:
        """Its name within its group, told apart from other steps and iterations."""
        title = f"{self.sequence.step}. {self.name}" if self.sequence else self.name
        if self.retried:
            title += f" (attempt {self.attempts})"
        if self.iteration:
            title += f" [{self.iteration}]"
        return f"{title} {self.data_row}" if self.data_row else title


class Summary(Record, frozen=True, kw_only=True):
    total: int
    passed: int
    failed: int
    errored: int
    skipped: int
    duration_ms: float

    @classmethod
    def of(cls, rows: Sequence[Row], duration_ms: float) -> Self:
        counts = Counter(row.outcome for row in rows)
        return cls(
            total=len(rows),
            passed=counts["passed"],
            failed=counts["failed"],
            errored=counts["errored"],
            skipped=counts["skipped"],
            duration_ms=round(duration_ms, 1),
        )


class Tool(Record, frozen=True, kw_only=True):
    name: str
    version: str


class Shard(Record, frozen=True, kw_only=True):
    number: int
    of: int
    suite: str
    """A digest of what all the shards run together."""


class Against(Record, frozen=True, kw_only=True):
    environment: str
    matched: int
    differs: int
    not_compared: int

    @classmethod
    def of(cls, environment: str, rows: Sequence[Row]) -> Self:
        counts = Counter(row.against and row.against.status for row in rows if not row.retried)
        matched, differs = counts["matched"], counts["differs"]
        others = counts.total() - matched - differs
        return cls(environment=environment, matched=matched, differs=differs, not_compared=others)


class Share(Record, frozen=True, kw_only=True):
    met: int
    total: int


class OperationCoverage(Record, frozen=True, kw_only=True):
    operation: str
    """Its ref."""
    responses: int
    met: list[str]
    """Of its declared outcomes, such as `200`, `4XX` or `fault:NoStock`."""
    missed: list[str]
    undeclared: list[str]
    """The outcomes that came, and that the contract lacks."""


class Coverage(Record, frozen=True, kw_only=True):
    operations: Share
    outcomes: Share
    by_operation: list[OperationCoverage]
    unmatched: list[str]
    """The item paths of the requests that were sent, and call no operation of a contract."""


class Report(Result, frozen=True, kw_only=True):
    row_noun: ClassVar[str] = "request"
    skips_are_news: ClassVar[bool] = False
    """Whether even -q names the rows that were skipped, as nobody asked for that."""

    format_version: int
    tool: Tool
    started_at: str
    environment: str | None = None
    seed: int | None = None
    """Set if a random value was made."""
    shard: Shard | None = None
    summary: Summary
    requests: list[Row]
    against: Against | None = None
    coverage: Coverage | None = None
    interrupted: bool = False
    error: Failure | None = None
    """Set if there was nothing to send, or if nothing was compared."""
    warnings: tuple[str, ...] = ()

    def render(self) -> str:
        """Nothing: the cli reporter printed each result as it came."""
        return ""

    def exit_code(self) -> int:
        if self.interrupted:
            return INTERRUPTED
        if self.error and self.error.code == "empty-selection":
            return UsageError.exit_code
        if self.error or self.summary.errored:
            return 3
        return 1 if self.summary.failed else 0

    def remarks(self) -> list[str]:
        """Sentences that follow the totals."""
        return []

    def groups(self) -> dict[str, list[Row]]:
        """The rows of each folder, operation or sequence, in project order."""
        groups: dict[str, list[Row]] = {}
        for row in self.requests:
            groups.setdefault(row.group, []).append(row)
        return groups
