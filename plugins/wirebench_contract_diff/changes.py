"""The result of `diff-contract`."""

from typing import Literal, NamedTuple

from wirebench_core.model.base import Record
from wirebench_core.model.verb import Result

Severity = Literal["breaking", "compatible"]

RENAMED = "operation-renamed"
"""The kind of change that leaves messages as they are, but not the operation's key."""


class ContractChange(Record, frozen=True, kw_only=True):
    kind: str
    severity: Severity
    operation: str
    """The operation's key."""
    location: str
    """Such as `request.body.tags[]`, `response.200.id`, `endpoint` or `operation`."""
    message: str
    clients: str | None = None
    """Where a protocol has several sorts of client: those that it breaks, `binary` or `JSON`."""


class Classified(NamedTuple):
    """A change in one operation, classified as breaking or not."""

    kind: str
    is_breaking: bool
    location: str
    message: str
    clients: str = ""

    def of(self, operation: str) -> ContractChange:
        return ContractChange(
            kind=self.kind,
            severity="breaking" if self.is_breaking else "compatible",
            operation=operation,
            location=self.location,
            message=self.message,
            clients=self.clients or None,
        )


class Summary(Record, frozen=True, kw_only=True):
    breaking: int
    compatible: int


class Affected(Record, frozen=True, kw_only=True):
    """What in the project calls a broken operation. A rename affects all but requests."""

    requests: list[str]
    sequences: list[str]
    workflows: list[str]


class ContractDiff(Result, frozen=True, kw_only=True):
    changes: list[ContractChange]
    summary: Summary
    """It counts every change, also when `changes` is cut."""
    affected: Affected | None = None
    truncated: bool | None = None

    def render(self) -> str:
        from wirebench_contract_diff.reports import as_text

        return as_text(self)


class FailingDiff(ContractDiff, frozen=True, kw_only=True):
    """A comparison with changes of the sort that `--fail-on` names."""

    def exit_code(self) -> int:
        return 1
